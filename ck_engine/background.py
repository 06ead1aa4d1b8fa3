"""Work in another thread, so that this one can watch a clock or hear Ctrl-C."""

import math
import threading
import time
from collections.abc import Callable, Collection
from concurrent import futures
from concurrent.futures import Future
from typing import Any, TypeVar

_POLL_SECONDS = 0.01

Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's threads, this one never delays the end of the process."""
    future: Future[Result] = Future()
    threading.Thread(target=settle, args=(future, work), daemon=True).start()
    return future


def settle(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def wait(
    running: Collection[Future[Any]],
    deadline: float | None = None,
    stop: threading.Event | None = None,
    tick: Callable[[], object] | None = None,
) -> set[Future[Any]]:
    """The futures that are done, as soon as one is. The set is empty at `deadline` or `stop`.

    `deadline` is a `time.monotonic()`. `tick` is called about 100 times a second meanwhile. Unlike
    one long wait, this hears Ctrl-C on every system.
    """
    while not (stop and stop.is_set()):
        left = math.inf if deadline is None else max(deadline - time.monotonic(), 0)
        done = futures.wait(running, min(left, _POLL_SECONDS), futures.FIRST_COMPLETED).done
        if done or not left:
            return done
        if tick:
            tick()
    return set()
