"""What the protocols share: a player that answers in time, even while its kernel is loading."""

import importlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack

from ck_engine.errors import InputError
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game, lines_through
from ck_engine.players.parsing import Spec, built_in_player, own_game
from ck_engine.players.player import Mover
from ck_engine.search.limits import Limit

# For the pipe, the controller's own clock, and a thread that holds the GIL while it loads.
_SAFETY_SECONDS = 0.05
_LOADING_SAFETY_SECONDS = 0.25
_UNLIMITED_SECONDS = 5.0


class Brain:
    """Plays any game that a request names, with the first of `specs` that fits its rules."""

    def __init__(self, specs: list[Spec], seed: int, started: float) -> None:
        self._rules = [(spec, own_game(spec)) for spec in specs]
        self._seed = seed
        self._started, self._listening = started, time.monotonic()
        self._game: Game | None = None
        self._seat = ExitStack()
        self._mover: Future[Mover] = Future()
        _in_background(lambda: importlib.import_module("ck_engine.search.searcher"))

    def prepare(self, game: Game, patience: float = 0.0) -> None:
        """Get ready for `game`, waiting for that at most `patience` seconds."""
        if game != self._game:
            spec = self._spec(game)
            player = built_in_player(spec, game, Limit())
            self._seat.close()
            self._game, self._mover = (
                game,
                _in_background(lambda: self._seat.enter_context(player.start(game, self._seed))),
            )
        wait([self._mover], patience)

    def move(self, position: Position, seconds: float | None, asked: float) -> Move:
        """A move within `seconds` of the `time.monotonic()` at which its request was read."""
        if position.is_over:
            raise InputError("the game is already over")
        self.prepare(position.game)
        # A request that was already waiting may be as old as the process. Time spent waiting for
        # one shows that it was not.
        startup = max(self._listening - self._started - (asked - self._listening), 0.0)
        if seconds is None:
            unlimited = None if self._spec(position.game).limit else _UNLIMITED_SECONDS
            return self._mover.result()(position, unlimited, threading.Event()).move
        due = asked - startup + seconds * 0.98
        if not self._mover.done():
            try:
                self._mover.result(max(due - time.monotonic() - _LOADING_SAFETY_SECONDS, 0))
            except TimeoutError:
                return quick_move(position)
        left = due - time.monotonic()
        left = max(left - _SAFETY_SECONDS, left / 2, 0.002)
        return self._mover.result()(position, left, threading.Event()).move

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


def _in_background(work: Callable[[], object]) -> Future:
    """Unlike an executor's threads, this one never delays the end of the process."""
    future: Future[object] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
