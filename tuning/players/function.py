"""A Python function from a position to a move, as a player."""

import ctypes
import operator
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.background import in_background, wait
from ck_engine.errors import quoted
from ck_engine.players import Mover, Player, Reply
from tuning.players.callables import identity_of
from tuning.players.clock import Allowance, TimeControl
from tuning.players.portable import Portable
from tuning.players.referee import CRASH, ForfeitError, Seat
from tuning.players.user_code import name_of

MoveFunction = Callable[[Position], Move | str]

_USUAL_CONTROL = TimeControl(time=60.0, margin=1.0)


@dataclass(frozen=True)
class FunctionPlayer(Player):
    code: Portable

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        control = _USUAL_CONTROL.with_time(self.limit.time or _USUAL_CONTROL.time)
        yield _FunctionSeat(self.code.function, control)

    def __str__(self) -> str:
        return super().__str__() if self.limit else self.name

    def _definition(self) -> object:
        return identity_of(self.code.function)


def function_player(function: MoveFunction, limit: Limit) -> FunctionPlayer:
    return FunctionPlayer(name_of(function), Limit(time=limit.time), Portable(function))


def interrupt(thread: int) -> None:
    """A thread cannot be killed, but it can be made to raise at its next line of Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))


class _FunctionSeat(Seat):
    """Calls the function in another thread, so that the game goes on if it never returns."""

    def __init__(self, function: MoveFunction, control: TimeControl) -> None:
        super().__init__(control)
        self._function, self._startup = function, control.startup
        self._busy_thread: int | None = None
        self._last_words = ""

    def prepare(self, position: Position, stop: threading.Event) -> float:
        startup, self._startup = self._startup, 0.0
        return startup

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        answer = in_background(lambda: self._call(position))
        if not wait([answer], deadline, stop):
            raise TimeoutError
        if error := answer.exception():
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._last_words = f"{quoted(error, 200)} in {frame.name}, line {frame.lineno}"
            raise ForfeitError(CRASH, f"raised {type(error).__name__}")
        return Reply(_as_move(answer.result(), position))

    def dismiss(self) -> str:
        if thread := self._busy_thread:
            interrupt(thread)
        return self._last_words

    def _call(self, position: Position) -> object:
        self._busy_thread = threading.get_ident()
        try:
            return self._function(position)
        finally:
            self._busy_thread = None


def _as_move(answer: object, position: Position) -> Move:
    if isinstance(answer, str) and (move := position.play(answer).last_move):
        return move
    if isinstance(answer, Move):
        with suppress(TypeError):
            row = None if answer.row is None else operator.index(answer.row)
            return Move(operator.index(answer.column), row, bool(answer.neutral))
    example = str(position.legal_moves()[0])
    raise InputError(f"it returned {repr(answer)[:60]}, not a Move or its text, like {example!r}")
