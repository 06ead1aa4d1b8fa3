"""The player `solver`."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from ck_engine.evaluation.presets import preset
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.players.player import Mover, Player, Reply
from ck_engine.search.limits import Limit
from ck_engine.search.results import Score, Solution

USUAL_SECONDS = 60.0
_SHARE_FOR_SOLVING = 0.8
_LONGEST_GUESS_SECONDS = 1.0
_OPPOSITE = {"win": "loss", "draw": "draw", "loss": "win"}
_VALUES = {"win": 1e9, "draw": 0.0, "loss": -1e9}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SolverPlayer(Player):
    """The quickest win or the longest defense, or with `vary` any move that keeps the outcome.

    Where time is too short to solve a position, `champion` chooses the move.
    """

    vary: bool = False

    @property
    def is_seeded(self) -> bool:
        return self.vary

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        from ck_engine.search.searcher import Searcher
        from ck_engine.search.solver import Solver

        solver, searcher = Solver(game), Searcher(game, preset("champion", game))

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            allowed = self._limit_within(seconds).time or USUAL_SECONDS
            due = time.monotonic() + _SHARE_FOR_SOLVING * allowed

            def solve(position: Position) -> Solution:
                return solver.solve(position, max(due - time.monotonic(), 1e-6), stop=stop)

            found = solve(position)
            if found.move is None:
                _warn_once(str(self), game)
                rest = min((1 - _SHARE_FOR_SOLVING) * allowed, _LONGEST_GUESS_SECONDS)
                return Reply.of(searcher.search(position, Limit(time=rest), stop=stop))
            others = position.legal_moves() if self.vary else []
            random.Random(f"{seed} {position.board}").shuffle(others)
            for other in others:
                if other == found.move:
                    break
                reply = solve(position.play(other))
                if reply.plies is None:
                    break
                if _OPPOSITE[reply.outcome] == found.outcome:
                    return _reply(Solution(found.outcome, reply.plies + 1, other, found.nodes))
            return _reply(found)

        yield move

    def __str__(self) -> str:
        return f"{self.name} ({self.limit}{', vary on' * self.vary})"


def _reply(found: Solution) -> Reply:
    assert found.move
    assert found.plies
    score = Score(_VALUES[found.outcome], None if found.outcome == "draw" else found.plies)
    return Reply(found.move, found.nodes, found.plies, score)


@cache
def _warn_once(name: str, game: Game) -> None:
    words = "%s could not solve a position of %s in time. champion chooses such moves."
    log.warning(words, name, game)
