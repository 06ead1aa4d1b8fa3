"""Plays what optimizers ask for, on a study's games and openings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ck_engine.game import NO_MOVE
from ck_engine.players import Player
from tuning.arena.duel import Duel, Played
from tuning.arena.openings import MAX_OPENINGS, SELECTION, TUNING, book
from tuning.arena.workers import Workers
from tuning.optimizers.base import Outcome, Request
from tuning.optimizers.tunable import Tunable
from tuning.progress import Progress
from tuning.study.plan import Plan

# At least this many, so that even a small study leaves the shortest openings unseen.
_FEWEST_OPENINGS = 1000


class Venue:
    """The games and openings that every request of a leg is played on."""

    def __init__(self, plan: Plan, tunable: Tunable[Any], budget: int, seed: int) -> None:
        self.games, self.tunable, self.seed = plan.games, tunable, seed
        self.books = {}
        for part, wanted in ((TUNING, budget // 2), (SELECTION, budget // 50)):
            count = min(max(wanted // len(self.games), _FEWEST_OPENINGS), MAX_OPENINGS)
            self.books[part] = [
                book(game, part, count, seed, plan.study.openings, progress=False)
                for game in self.games
            ]

    def play(
        self, requests: Sequence[Request], workers: Workers, bar: Progress | None
    ) -> tuple[list[Outcome], list[Played]]:
        """The outcome of each request, and the duels' own results."""
        duels = [self._duels(request) for request in requests]
        # Game by game, since a thread keeps the tables of only a few.
        queue = sorted(
            (duel for group in duels for duel in group.values()), key=lambda duel: str(duel.game)
        )
        played = workers.play(queue, bar)
        results, outcomes = dict(zip(map(id, queue), played, strict=True)), []
        for request, group in zip(requests, duels, strict=True):
            points = np.zeros((request.openings, 1 + request.paired), np.int8)
            moves = (
                None
                if request.paired
                else np.full(
                    (request.openings, max(game.area for game in self.games)), NO_MOVE, np.uint16
                )
            )
            for offset, duel in group.items():
                result = results[id(duel)]
                points[offset :: len(self.games)] = result.points.reshape(-1, 1 + request.paired)
                if moves is not None:
                    moves[offset :: len(self.games), : duel.game.area] = result.moves
            outcomes.append(Outcome(points.ravel(), moves))
        return outcomes, played

    def _duels(self, request: Request) -> dict[int, Duel]:
        """A duel for each game, by the place of its first opening in the request."""
        a, b, duels = self._player(request.candidate), self._player(request.opponent), {}
        for offset in range(min(len(self.games), request.openings)):
            numbers = np.arange(
                request.first + offset, request.first + request.openings, len(self.games)
            )
            which = (request.first + offset) % len(self.games)
            openings = self.books[request.part][which].moves
            rows = openings[numbers // len(self.games) % len(openings)]
            duels[offset] = Duel(
                self.games[which],
                a,
                b,
                rows,
                (self.seed << 32) + request.first + offset,
                request.paired,
            )
        return duels

    def _player(self, side: Any) -> Player:
        return side if isinstance(side, Player) else self.tunable.player(side)
