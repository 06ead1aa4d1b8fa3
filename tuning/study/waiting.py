"""Keeping a study's progress line alive, and Ctrl-C heard, during work that plays no games."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from ck_engine.background import in_background
from tuning.progress import Progress

Result = TypeVar("Result")

_POLL_SECONDS = 0.1


def wait_for(work: Callable[[], Result], bar: Progress) -> Result:
    """Do `work` in another thread. Ctrl-C abandons it, so it must leave no file half written."""
    future = in_background(work)
    while not wait([future], _POLL_SECONDS).done:
        bar.advance(0)
    return future.result()


class Heartbeat(Progress):
    """For games that a bar does not count: it only shows them to be going on."""

    def __init__(self, bar: Progress) -> None:
        super().__init__(bar.label, show=False)
        self._shown = bar

    def advance(self, count: int = 1) -> None:
        self._shown.advance(0)
