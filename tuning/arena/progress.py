"""The progress bar. It goes to standard error, and becomes an occasional plain line when piped."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

from rich import progress
from rich.console import Console

from ck_engine.background import in_background, wait

Result = TypeVar("Result")

_DRAWN_SECONDS = 0.2
_FIRST_PLAIN_SECONDS = 0.5
_PLAIN_SECONDS = 10.0


class Progress:
    """Without a `total`, it shows only how long the phase has taken."""

    def __init__(
        self, label: str, total: int | None = None, unit: str = "games", show: bool = True
    ) -> None:
        self.label, self.total = label, total
        self.describe: Callable[[], str] | None = None  # more to say, such as the score so far
        self._unit, self._show = unit, show
        self._done = self._skipped = 0
        self._is_counting = True
        self._started = time.monotonic()
        console = Console(stderr=True)
        self._in_notebook = console.is_jupyter
        drawn = console.is_terminal and not console.is_jupyter
        self._line: Any = None  # a notebook's display handle
        self._due = self._started + (_DRAWN_SECONDS if drawn else _FIRST_PLAIN_SECONDS)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=console,
            transient=True,
            auto_refresh=False,
            disable=not (show and drawn),
        )
        self._task = self._bar.add_task(label, total=total, status="")

    def __enter__(self) -> "Progress":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._line:
            self._line.update({"text/plain": ""}, raw=True)

    def wait_for(self, work: Callable[[], Result]) -> Result:
        """Do `work` in another thread, while this one keeps the line alive and hears Ctrl-C.

        Ctrl-C abandons the work, so it must leave no file half written.
        """
        future = in_background(work)
        wait([future], tick=lambda: self.advance(0))
        return future.result()

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Another thread keeps the line alive, since users' code must run in this one."""
        done = threading.Event()
        ticker = in_background(lambda: wait([Future()], stop=done, tick=lambda: self.advance(0)))
        try:
            yield
        finally:
            done.set()
            ticker.result()

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Work inside is no part of the total."""
        self._is_counting = False
        yield
        self._is_counting = True

    def skip(self, count: int) -> None:
        """Count work that was done earlier, without flattering the rate."""
        self._skipped += count if self._is_counting else 0

    def advance(self, count: int = 1) -> None:
        """Count work. With zero, it only shows that the program is alive."""
        self._done += count if self._is_counting else 0
        now = time.monotonic()
        if not self._show or now < self._due:
            return
        status = self._status(now - self._started)
        if self._in_notebook:
            self._due = now + _FIRST_PLAIN_SECONDS
            self._line = _line_of_cell()
            self._line.update({"text/plain": f"{self.label}: {status}"}, raw=True)
        elif self._bar.disable:
            self._due = now + _PLAIN_SECONDS
            with suppress(OSError):  # a closed pipe is no reason to lose the work
                print(f"{self.label}: {status}", file=sys.stderr, flush=True)
        else:
            self._due = now + _DRAWN_SECONDS
            self._bar.update(
                self._task,
                description=self.label,
                total=self.total,
                completed=self._done + self._skipped,
                status=status,
                refresh=True,
            )

    def _status(self, seconds: float) -> str:
        if self.total is None:
            return f"{seconds:.0f} s"
        completed, rate = self._done + self._skipped, self._done / seconds
        parts = [f"{completed:,}/{self.total:,} {self._unit}"]
        if rate:
            left = round(max(self.total - completed, 0) / rate)
            parts.append(f"{rate:,.{0 if rate >= 10 else 1}f} {self._unit}/s")
            parts.append(f"{left // 60}:{left % 60:02} left")
        if self.describe and (description := self.describe()):
            parts.append(description)
        return ", ".join(parts)


def _line_of_cell() -> Any:
    """All the phases of a notebook's cell share one line, so that none leaves a gap behind."""
    from IPython import get_ipython

    return _new_line(getattr(get_ipython(), "execution_count", 0))


@lru_cache(maxsize=1)
def _new_line(cell: int) -> Any:
    from IPython.display import display

    return display({"text/plain": ""}, raw=True, display_id=True)
