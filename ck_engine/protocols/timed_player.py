"""The player behind every protocol: one that answers in time, even while its kernel is loading."""

import importlib
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from ck_engine.background import in_background
from ck_engine.errors import InputError
from ck_engine.evaluation.presets import PRESETS, preset
from ck_engine.evaluation.weights import Weights
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game, lines_through
from ck_engine.players.parsing import Spec, built_in_name, built_in_player, own_game
from ck_engine.players.player import Player, Reply, SearchPlayer
from ck_engine.protocols.nearest import distance
from ck_engine.protocols.streams import FALLBACK_NOTICE
from ck_engine.search.limits import Limit

# The search keeps a margin of its own. These are for the pipe, for a new process, whose age is
# known only roughly, and for a thread that holds the GIL while it loads.
_ANSWER_MARGIN = 0.01
_FIRST_ANSWER_MARGIN = 0.05
_LOADING_MARGIN = 0.25
_UNLIMITED_SECONDS = 5.0
_LONGEST_SECONDS = 1e6  # a longer wait would overflow on Windows
_NO_LIMIT = Limit()


class TimedPlayer:
    """Plays any game that a request names, with the one of `specs` that suits that game.

    `started` is the `time.monotonic()` at which the process was launched. Notices go to standard
    error, and also to `log` if that is given.
    """

    def __init__(
        self, specs: list[Spec], seed: int, started: float, log: TextIO | None = None
    ) -> None:
        self._specs = [(spec, own_game(spec)) for spec in specs]
        self._seed, self._log = seed, log
        self._started, self._listening = started, time.monotonic()
        self._has_answered = False
        self._game: Game | None = None
        self._own_limit = Limit()
        self._seat = ExitStack()
        self._search: Future[Callable[[Position, Limit], Reply]] = Future()
        in_background(lambda: importlib.import_module("ck_engine.search.searcher"))

    def prepare(self, game: Game, seconds: float) -> None:
        """Get ready for `game`. Returns within `seconds` of the request, ready or not."""
        due = self._due(time.monotonic(), seconds)
        self._load(game)
        wait([self._search], max(due - time.monotonic(), 0))

    def move(
        self, position: Position, seconds: float | None, asked: float, cap: Limit = _NO_LIMIT
    ) -> Reply:
        """A move within `seconds` of `asked`, the `time.monotonic()` at which its request was read.

        `cap` is a depth and a number of nodes that the controller allows.
        """
        if position.is_over:
            raise InputError("the game is already over")
        self._load(position.game)
        if seconds is None:
            search = self._search.result()
            left = None if self._own_limit else _UNLIMITED_SECONDS
        else:
            due = self._due(asked, min(seconds, _LONGEST_SECONDS))
            try:
                search = self._search.result(max(due - time.monotonic() - _LOADING_MARGIN, 0))
            except TimeoutError:
                self._announce(FALLBACK_NOTICE, sys.__stderr__)
                return Reply(quick_move(position), is_fallback=True)
            left = max(due - time.monotonic(), 0.002)
        own = self._own_limit
        limit = Limit(
            min(filter(None, [own.depth, cap.depth]), default=None),
            min(filter(None, [own.nodes, cap.nodes]), default=None),
            min(filter(None, [own.time, left]), default=None),
        )
        return search(position, limit)

    def _due(self, asked: float, seconds: float) -> float:
        if self._has_answered:
            return asked + seconds - _ANSWER_MARGIN
        self._has_answered = True
        # A first request that was already waiting may be as old as the process. Time spent
        # waiting for one shows that it was not.
        waited = asked - self._listening
        age = max(self._listening - self._started - waited, 0.0)
        return asked - age + seconds - _FIRST_ANSWER_MARGIN

    def _load(self, game: Game) -> None:
        if game == self._game:
            return
        spec, (first, _) = self._choose(game), self._specs[0]
        player = built_in_player(spec, game, Limit())
        if built_in_name(spec.name) and not built_in_name(first.name):
            notice = f"ck-engine's weights were not made for {game}, so {player.name} plays it"
            self._announce(notice, sys.stderr)
        self._seat.close()
        self._game, self._own_limit = game, spec.limit
        self._search = in_background(lambda: self._start(player, game))

    def _choose(self, game: Game) -> Spec:
        """The nearest weights, and the earlier of equals. No player after a built-in counts."""
        fitting = []
        for spec, own in self._specs:
            if own is None or own.rules == game.rules:
                fitting.append(spec)
                if own == game or built_in_name(spec.name):
                    break
        if len(fitting) <= 1:
            return fitting[0] if fitting else self._specs[0][0]
        return min(fitting, key=lambda spec: distance(_weights_of(spec, game), game))

    def _start(self, player: Player, game: Game) -> Callable[[Position, Limit], Reply]:
        if not isinstance(player, SearchPlayer):
            mover = self._seat.enter_context(player.start(game, self._seed))
            return lambda position, limit: mover(position, limit.time, threading.Event())
        from ck_engine.search.searcher import Searcher

        # A player's own mover has a fixed depth and nodes, which a controller may change.
        searcher = Searcher(game, player.weights, player.switches)
        return lambda position, limit: Reply.of(searcher.search(position, limit, seed=self._seed))

    def _announce(self, notice: str, errors: TextIO | None) -> None:
        for stream in filter(None, [errors, self._log]):
            print(notice, file=stream, flush=True)


def report(reply: Reply) -> str:
    """What the search found, as every protocol and every exported engine words it."""
    score = "" if reply.score is None else f", score {reply.score}"
    return f"depth {reply.depth}{score}, nodes {reply.nodes}"


def _weights_of(spec: Spec, game: Game) -> Weights:
    name = built_in_name(spec.name)
    if name is None:
        return Weights.load(Path(spec.name).expanduser())
    return preset(name, game) if name in PRESETS else Weights(game)


def quick_move(position: Position) -> Move:
    """Win, else block, else avoid giving a win away, else take the square on the most lines."""
    game, me = position.game, position.turn
    threats, through = position.hot_squares(1 - me), lines_through(game)

    def merit(move: Move) -> tuple[int, bool, bool, int]:
        square, winner = position.square_of(move), position.play(move).winner
        under_threat = game.gravity and (square + 1) % game.height > 0 and square + 1 in threats
        result = 0 if winner is None else 1 if winner == me else -1
        return result, square in threats, not under_threat, len(through[square])

    return max(position.legal_moves(), key=merit)
