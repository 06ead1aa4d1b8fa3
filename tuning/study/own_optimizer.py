"""A user's function as an optimizer: it spends an objective's budget and returns a point."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ck_engine import InputError
from tuning.optimizers.budget import Budget, BudgetSpent
from tuning.optimizers.settings import UsersSettings
from tuning.players.user_code import definition_of, failure, place, running_at
from tuning.study.objective import Objective

Function = Callable[[Objective], Any]


class _Hung(BaseException):
    """Not an Exception, which the user's code might catch."""


def optimize(budget: Budget, settings: dict[str, Any], function: Function) -> None:
    file, line = definition_of(function)
    with Objective(budget) as objective:  # so that a thread that is left over plays no more games
        try:
            with _watched(objective, UsersSettings(**settings).patience, file):
                result = function(objective)
        except BudgetSpent:
            result = None
        except _Hung as hung:
            raise InputError(str(hung)) from None
        except (Exception, SystemExit) as error:
            raise objective._failure or failure(error, file, line) from None
        if objective._failure:  # which the function caught
            raise objective._failure
        try:
            if result is not None:
                objective.recommend(getattr(result, "x", result))  # SciPy's results have an x
        except InputError as error:
            raise InputError(f"{place(file, line)}: the optimizer's result: {error}") from None


@contextmanager
def _watched(objective: Objective, seconds: float, file: str) -> Iterator[None]:
    """Interrupt a function that stops asking for games. Only Unix has the timer for that."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def look(_: int, frame: FrameType | None) -> None:
        if time.monotonic() - objective._idle_since > seconds:
            raise _Hung(
                f"{running_at(frame, file)}: the optimizer has asked for no games in "
                f"{seconds:g} s; if it needs that long, raise `patience` in the study"
            )

    handler = signal.signal(signal.SIGALRM, look)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds / 10, seconds / 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
