"""The one limit on the time of users' Python, whether it is being loaded, scoring or moving.

The code runs in the main thread, where Ctrl-C and a debugger reach it, and a signal interrupts it.
Python lets no signal interrupt another thread, so code there is found late only when it ends.
"""

import _thread
import signal
import threading
import time
import traceback
from functools import cache
from types import FrameType

HANG_SECONDS = 20.0
_LOOK_SECONDS = 0.05
_SIGNAL = getattr(signal, "SIGURG", signal.SIGABRT)  # one that programs have no other use for

_running: list["Timeout"] = []  # the innermost is last


class Overdue(BaseException):
    """The time is up. This is no Exception, since the user's code might catch that."""


class Timeout:
    """The code inside gets Overdue once `seconds` have passed `since` a time that it may renew."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = HANG_SECONDS if seconds is None else seconds
        self.since = time.monotonic()

    def __enter__(self) -> "Timeout":
        if threading.current_thread() is threading.main_thread():
            _begin_watching()
            _running.append(self)
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if self in _running:
            del _running[_running.index(self) :]
        if self.is_overdue and not error_type:
            raise Overdue

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() - self.since > self.seconds


@cache
def _begin_watching() -> None:
    signal.signal(_SIGNAL, _interrupt)
    threading.Thread(target=_watch, args=[threading.get_ident()], daemon=True).start()


def _watch(main_thread: int) -> None:
    while True:
        time.sleep(_LOOK_SECONDS)
        if _is_overdue() and hasattr(signal, "pthread_kill"):
            signal.pthread_kill(main_thread, _SIGNAL)
        elif _is_overdue():
            _thread.interrupt_main(_SIGNAL)


def _is_overdue() -> bool:
    return any(one.is_overdue for one in _running[-1:])


def _interrupt(_: int, frame: FrameType | None) -> None:
    if _is_overdue():
        modules = {caller.f_globals.get("__name__") for caller, _ in traceback.walk_stack(frame)}
        if modules.isdisjoint(("pdb", "_pydevd_bundle.pydevd_frame", "pydevd")):
            raise Overdue
        for timeout in _running:  # a person is at a debugger's prompt
            timeout.seconds = float("inf")
