"""A Python function from a position to a move, as a player."""

import ctypes
import operator
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.errors import quoted
from ck_engine.players import Mover, Player, Reply
from tuning.arena.clock import Allowance, TimeControl
from tuning.arena.referee import CrashError, Supervised

MoveFunction = Callable[[Position], Move | str]

_USUAL_SECONDS = 60.0
_MARGIN_SECONDS = 1.0
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class FunctionPlayer(Player):
    function: MoveFunction

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        control = TimeControl(self.limit.time or _USUAL_SECONDS, margin=_MARGIN_SECONDS)
        yield Supervised(_FunctionRival(self.function), control)

    def __str__(self) -> str:
        return super().__str__() if self.limit else self.name


def function_player(function: MoveFunction, limit: Limit) -> FunctionPlayer:
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    return FunctionPlayer(name, Limit(time=limit.time), function)


class _FunctionRival:
    """Calls the function in a thread of its own, so that the game goes on if it never returns."""

    def __init__(self, function: MoveFunction) -> None:
        self._function = function
        self._thread: threading.Thread | None = None
        self._last_words = ""

    def prepare(self, position: Position, stop: threading.Event) -> float:
        return 0.0

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        answer: Future[object] = Future()
        self._thread = threading.Thread(target=self._call, args=(position, answer), daemon=True)
        self._thread.start()
        while not wait([answer], _POLL_SECONDS).done:
            if stop.is_set() or time.monotonic() > deadline:
                raise TimeoutError
        self._thread.join()
        if error := answer.exception():
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._last_words = f"{quoted(error, 200)} in {frame.name}, line {frame.lineno}"
            raise CrashError(f"raised {type(error).__name__}")
        return Reply(_as_move(answer.result(), position))

    def dismiss(self) -> str:
        # A thread cannot be killed, but it can be made to raise at its next line of Python.
        if self._thread and self._thread.ident and self._thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident), ctypes.py_object(SystemExit)
            )
        return self._last_words

    def _call(self, position: Position, answer: Future[object]) -> None:
        try:
            answer.set_result(self._function(position))
        except BaseException as error:
            answer.set_exception(error)


def _as_move(answer: object, position: Position) -> Move:
    if isinstance(answer, str) and (move := position.play(answer).last_move):
        return move
    if isinstance(answer, Move):
        with suppress(TypeError):
            row = None if answer.row is None else operator.index(answer.row)
            return Move(operator.index(answer.column), row, bool(answer.neutral))
    example = str(position.legal_moves()[0])
    raise InputError(f"it returned {repr(answer)[:60]}, not a Move or its text, like {example!r}")
