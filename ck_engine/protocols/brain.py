"""What the protocols share: a player that answers in time, even while its kernel is loading."""

import importlib
import sys
import threading
import time
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import NamedTuple

from ck_engine.background import in_background
from ck_engine.errors import InputError
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game, lines_through
from ck_engine.players.parsing import Spec, built_in_player, own_game
from ck_engine.players.player import Mover, Reply
from ck_engine.protocols.streams import FALLBACK_NOTICE
from ck_engine.search.limits import Limit

# The search keeps a margin of its own. These are for the pipe, for a new process, whose age is
# known only roughly, and for a thread that holds the GIL while it loads.
_ANSWER_MARGIN = 0.01
_FIRST_ANSWER_MARGIN = 0.05
_LOADING_MARGIN = 0.25
_UNLIMITED_SECONDS = 5.0


class Answer(NamedTuple):
    reply: Reply
    is_fallback: bool = False

    @property
    def move(self) -> Move:
        return self.reply.move


class Brain:
    """Plays any game that a request names, with the first of `specs` that fits its rules.

    `started` is the `time.monotonic()` at which the process was launched.
    """

    def __init__(self, specs: list[Spec], seed: int, started: float) -> None:
        self._rules = [(spec, own_game(spec)) for spec in specs]
        self._seed = seed
        self._started, self._listening = started, time.monotonic()
        self._has_answered = False
        self._game: Game | None = None
        self._seat = ExitStack()
        self._mover: Future[Mover] = Future()
        in_background(lambda: importlib.import_module("ck_engine.search.searcher"))

    def prepare(self, game: Game, seconds: float) -> None:
        """Get ready for `game`. Returns within `seconds` of the request, ready or not."""
        due = self._due(time.monotonic(), seconds)
        self._load(game)
        wait([self._mover], max(due - time.monotonic(), 0))

    def move(self, position: Position, seconds: float | None, asked: float) -> Answer:
        """A move within `seconds` of the `time.monotonic()` at which its request was read."""
        if position.is_over:
            raise InputError("the game is already over")
        self._load(position.game)
        if seconds is None:
            unlimited = None if self._spec(position.game).limit else _UNLIMITED_SECONDS
            return Answer(self._mover.result()(position, unlimited, threading.Event()))
        due = self._due(asked, seconds)
        try:
            mover = self._mover.result(max(due - time.monotonic() - _LOADING_MARGIN, 0))
        except TimeoutError:
            print(FALLBACK_NOTICE, file=sys.__stderr__, flush=True)
            return Answer(Reply(quick_move(position)), is_fallback=True)
        return Answer(mover(position, max(due - time.monotonic(), 0.002), threading.Event()))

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
        if game != self._game:
            player = built_in_player(self._spec(game), game, Limit())
            self._seat.close()
            self._game = game
            self._mover = in_background(
                lambda: self._seat.enter_context(player.start(game, self._seed))
            )

    def _spec(self, game: Game) -> Spec:
        fitting = (spec for spec, own in self._rules if own is None or own.rules == game.rules)
        return next(fitting, self._rules[0][0])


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
