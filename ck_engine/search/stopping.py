"""Stopping compiled code: on request, at a deadline, or on Ctrl-C."""

import threading
import time
from collections.abc import Callable

import numpy as np

from ck_engine.background import Result, in_background, wait
from ck_engine.search.structs import Struct


class Stop(threading.Event):
    """An event that kernels can see, by reading the flag at `address`."""

    def __init__(self) -> None:
        super().__init__()
        self._word = np.zeros(1, np.int64)
        self.address = self._word.ctypes.data

    def set(self) -> None:
        self._word[0] = 1
        super().set()

    def __reduce__(self) -> tuple[type["Stop"], tuple[()]]:
        """Another process gets a flag of its own."""
        return Stop, ()


def deadline_for(seconds: float | None) -> float | None:
    """When to stop so as to answer within `seconds`, even if a busy machine wakes threads late."""
    if seconds is None:
        return None
    return time.monotonic() + seconds - min(0.6 * seconds, 0.025 + 0.02 * seconds)


def run_until(
    struct: Struct,
    work: Callable[[], Result],
    deadline: float | None = None,
    request: threading.Event | None = None,
) -> Result:
    """Run `work` in a thread, so that this one is free to stop it and to receive Ctrl-C.

    Its kernels must watch the flag at the `stop_address` of `struct`.
    """
    stop = Stop()
    struct["stop_address"] = stop.address
    future = in_background(work)
    try:
        wait([future], deadline, request)
    finally:
        stop.set()
        wait([future])
    return future.result()
