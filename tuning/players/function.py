"""A Python function from a position to a move, as a player."""

import ctypes
import operator
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.errors import quoted
from ck_engine.players import Mover, Player, Reply
from tuning.players.callables import identity_of
from tuning.players.clock import Allowance, TimeControl
from tuning.players.referee import CrashError, Supervised

MoveFunction = Callable[[Position], Move | str]

_USUAL_CONTROL = TimeControl(time=60.0, margin=1.0)
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class FunctionPlayer(Player):
    function: MoveFunction

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        control = _USUAL_CONTROL.with_time(self.limit.time or _USUAL_CONTROL.time)
        with closing(_FunctionRival(self.function, control.startup)) as rival:
            yield Supervised(rival, control)

    def __str__(self) -> str:
        return super().__str__() if self.limit else self.name

    def _definition(self) -> object:
        return identity_of(self.function)


def function_player(function: MoveFunction, limit: Limit) -> FunctionPlayer:
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    return FunctionPlayer(name, Limit(time=limit.time), function)


class _FunctionRival:
    """Calls the function in a thread of its own, so that the game goes on if it never returns."""

    def __init__(self, function: MoveFunction, startup: float) -> None:
        self._function, self._startup = function, startup
        self._positions: SimpleQueue[Position | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[object, BaseException | None]] = SimpleQueue()
        self._is_overdue = False
        self._last_words = ""
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def prepare(self, position: Position, stop: threading.Event) -> float:
        if self._is_overdue:  # its late answer would be taken for the next one
            raise CrashError("was already interrupted in this game")
        startup, self._startup = self._startup, 0.0
        return startup

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        self._positions.put(position)
        answer, error = self._wait(deadline, stop)
        if error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._last_words = f"{quoted(error, 200)} in {frame.name}, line {frame.lineno}"
            raise CrashError(f"raised {type(error).__name__}")
        return Reply(_as_move(answer, position))

    def dismiss(self) -> str:
        # A thread cannot be killed, but it can be made to raise at its next line of Python.
        if self._is_overdue and self._thread.ident and self._thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident), ctypes.py_object(SystemExit)
            )
        return self._last_words

    def close(self) -> None:
        self._positions.put(None)

    def _wait(self, deadline: float, stop: threading.Event) -> tuple[object, BaseException | None]:
        while True:
            with suppress(Empty):
                return self._answers.get(timeout=_POLL_SECONDS)
            if stop.is_set() or time.monotonic() > deadline:
                self._is_overdue = True
                raise TimeoutError

    def _serve(self) -> None:
        with suppress(SystemExit):  # from `dismiss`, if the function returned just before
            while (position := self._positions.get()) is not None:
                try:
                    self._answers.put((self._function(position), None))
                except BaseException as error:
                    self._answers.put((None, error))


def _as_move(answer: object, position: Position) -> Move:
    if isinstance(answer, str) and (move := position.play(answer).last_move):
        return move
    if isinstance(answer, Move):
        with suppress(TypeError):
            row = None if answer.row is None else operator.index(answer.row)
            return Move(operator.index(answer.column), row, bool(answer.neutral))
    example = str(position.legal_moves()[0])
    raise InputError(f"it returned {repr(answer)[:60]}, not a Move or its text, like {example!r}")
