"""A Python function from a position to a move, as a player."""

import operator
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.errors import quoted
from ck_engine.players import Mover, Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.code import Code
from tuning.players.referee import CRASH, ForfeitError, Seat
from tuning.players.rival import PythonPlayer
from tuning.players.timeout import Overdue, Timeout
from tuning.players.user_code import name_of

MoveFunction = Callable[[Position], Move | str]

_USUAL_CONTROL = TimeControl(time=60.0, margin=1.0)


@dataclass(frozen=True)
class FunctionPlayer(PythonPlayer):
    keeps_state = True

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        control = _USUAL_CONTROL.with_time(self.limit.time or _USUAL_CONTROL.time)
        yield _FunctionSeat(self.code, control)

    def __str__(self) -> str:
        return super().__str__() if self.limit else self.name

    def _definition(self) -> object:
        return None


def function_player(function: MoveFunction, limit: Limit) -> FunctionPlayer:
    return FunctionPlayer(name_of(function), Limit(time=limit.time), Code(function))


class _FunctionSeat(Seat):
    def __init__(self, code: Code, control: TimeControl) -> None:
        super().__init__(control)
        self._code, self._function = code, code.function
        self._startup, self._last_words = control.startup, ""

    def prepare(self, position: Position, stop: threading.Event) -> float:
        startup, self._startup = self._startup, 0.0
        return startup

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        try:
            with self._code.entered(), Timeout(deadline - time.monotonic()):
                answer = self._function(position)
        except Overdue:
            raise TimeoutError from None
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._last_words = f"{quoted(error, 200)} in {frame.name}, line {frame.lineno}"
            raise ForfeitError(CRASH, f"raised {type(error).__name__}") from None
        return Reply(_as_move(answer, position))

    def dismiss(self) -> str:
        return self._last_words


def _as_move(answer: object, position: Position) -> Move:
    if isinstance(answer, str) and (move := position.play(answer).last_move):
        return move
    if isinstance(answer, Move):
        with suppress(TypeError):
            row = None if answer.row is None else operator.index(answer.row)
            return Move(operator.index(answer.column), row, bool(answer.neutral))
    example = str(position.legal_moves()[0])
    raise InputError(f"it returned {repr(answer)[:60]}, not a Move or its text, like {example!r}")
