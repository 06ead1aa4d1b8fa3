"""The progress bar. It goes to standard error, and becomes an occasional plain line when piped."""

import importlib.util
import sys
import time
from types import TracebackType

from rich import progress
from rich.console import Console

_DRAWN_SECONDS = 0.2
_PLAIN_SECONDS = 10.0


class Progress:
    def __init__(self, label: str, total: int, unit: str = "games", show: bool = True) -> None:
        self.label, self.total = label, total
        self._unit, self._show = unit, show
        self._done = self._skipped = 0
        self._started = self._printed = time.monotonic()
        console = Console(stderr=True)
        drawn = (
            bool(importlib.util.find_spec("ipywidgets"))
            if console.is_jupyter
            else console.is_terminal
        )
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=console,
            transient=True,
            auto_refresh=False,  # a thread of its own would write into other notebook cells
            disable=not (show and drawn),
        )
        self._task = self._bar.add_task(label, total=total, status="")

    def __enter__(self) -> "Progress":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def skip(self, count: int) -> None:
        """Count work that was done earlier, without flattering the rate."""
        self._skipped += count

    def advance(self, count: int = 1) -> None:
        self._done += count
        now, completed = time.monotonic(), self._done + self._skipped
        rate = self._done / max(now - self._started, 1e-6)
        left = round(max(self.total - completed, 0) / max(rate, 1e-9))
        status = (
            f"{completed:,}/{self.total:,} {self._unit}, {rate:,.{0 if rate >= 10 else 1}f} "
            f"{self._unit}/s, {left // 60}:{left % 60:02} left"
        )
        self._bar.update(
            self._task, description=self.label, total=self.total, completed=completed, status=status
        )
        if not self._bar.disable and now - self._printed >= _DRAWN_SECONDS:
            self._bar.refresh()
            self._printed = now
        elif self._show and now - self._printed >= _PLAIN_SECONDS:
            print(f"{self.label}: {status}", file=sys.stderr, flush=True)
            self._printed = now
