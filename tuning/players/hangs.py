"""Noticing that a call of a user's function does not return.

A thread that is stuck cannot report it, so the work goes to another thread, which this one watches.
"""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from types import FrameType
from typing import TypeVar

from ck_engine.background import settle, wait
from tuning.players.function import interrupt

HANG_SECONDS = 20.0
_STOP_SECONDS = 0.2  # how long a call may hold up work that was told to stop

Result = TypeVar("Result")
Complaint = Callable[[FrameType | None], Exception]  # the error, given where the call is stuck


class Watched(threading.Thread):
    call: tuple[float, Complaint] | None = None  # the one that is under way, with its start


def current() -> Watched:
    thread = threading.current_thread()
    assert isinstance(thread, Watched)
    return thread


def watch(work: Callable[[], Result], stop: threading.Event) -> Result | None:
    """The result of `work`, which notes its calls in `current()`. None if one outlasts `stop`.

    A new thread costs as much as a shallow search, so a whole game may be watched as one.
    """
    if isinstance(threading.current_thread(), Watched):
        return work()
    done: Future[Result] = Future()
    thread = Watched(target=settle, args=(done, work), daemon=True)
    thread.start()
    assert thread.ident
    try:
        while not wait([done], time.monotonic() + _STOP_SECONDS):
            if call := thread.call:
                seconds = time.monotonic() - call[0]
                if seconds > HANG_SECONDS:
                    raise call[1](sys._current_frames().get(thread.ident))
                if seconds > _STOP_SECONDS and stop.is_set():
                    return None
        return done.result()
    finally:
        if not done.done():
            interrupt(thread.ident)
