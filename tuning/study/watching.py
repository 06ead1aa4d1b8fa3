"""Following runs while they are tuned: the user's callback, and the curve as it grows."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from rich.console import Console

from tuning.journal.events import Event, Measured, Step
from tuning.journal.run import RunJournal
from tuning.study.run import Run
from tuning.table.chart import Series, Span, line_chart

Callback = Callable[[Run], object]

DRAWN_SECONDS = 2.0  # between drawings, at the least
_DRAWING_SHARE = 0.01  # of the time, at the most


class Halted(KeyboardInterrupt):
    """A callback asked to stop. The run ends as after Ctrl-C, but its caller goes on."""


class Watcher:
    """Is called whenever a run's journal has grown. With `progress`, a notebook shows the curves.

    `draw` is for any further picture of the run.
    """

    def __init__(
        self,
        callback: Callback | None,
        engine: Any,
        progress: bool,
        draw: Callable[[Run], object] | None = None,
    ) -> None:
        self._callback, self._engine, self._draw = callback, engine, draw
        self._in_notebook = progress and Console().is_jupyter
        self._display: Any = None
        self._runs: dict[Path, Run] = {}
        self._due = 0.0
        self.has_halted = False

    def __call__(self, journal: RunJournal, event: Event) -> None:
        if time.monotonic() >= self._due or not journal.current:
            started = time.thread_time()
            self.show(Run.of(journal, self._engine))
            cost = time.thread_time() - started
            self._due = time.monotonic() + max(DRAWN_SECONDS, cost / _DRAWING_SHARE)
        has_news = isinstance(event, Measured) or (isinstance(event, Step) and event.weights)
        answer = self._callback and has_news and self._callback(Run.of(journal, self._engine))
        if isinstance(answer, bool | np.bool_) and answer:
            self.has_halted = True
            raise Halted

    def show(self, run: Run) -> None:
        if self._draw and not run.is_finished:
            self._draw(run)
        if self._in_notebook and len(run.learning_curve()):
            from IPython.display import HTML, display

            self._runs[run.path] = run
            chart = HTML(curve_chart(list(self._runs.values())))
            if self._display:
                self._display.update(chart)
            else:
                self._display = display(chart, display_id=True)


def curve_chart(
    runs: Sequence[Run],
) -> Markup:
    """The learning curves. One run also shows its bands, its stages and its confirmation."""
    run, curves = runs[0], [run.learning_curve() for run in runs]
    spans = []
    if len(runs) > 1:
        series = [
            Series(f"{run.study.method}, seed {run.study.seed}", curve.tuning_games, curve.elo)
            for run, curve in zip(runs, curves, strict=True)
        ]
    else:
        curve, label = curves[0], "Checkpoints, with 95% interval"
        series = [Series(label, curve.tuning_games, curve.elo, curve.elo_low, curve.elo_high)]
        spans = stages(run)
        if run.is_finished and run.confirmations:
            final = run.confirmation.estimate
            point = [run.games], [final.value], [final.low], [final.high]
            series.append(Series("Confirmation", *point, has_line=False))
    return line_chart(series, "Tuning games", f"Elo over {run.baseline}", spans, run.study.games)


def stages(run: Run) -> list[Span]:
    """Each stage of the tuning so far, by the games played at its start and its end."""
    spans: list[Span] = []
    for step in run.journal.steps:
        if spans and spans[-1].name == step.stage:
            spans[-1] = spans[-1]._replace(end=step.games)
        else:
            spans.append(Span(step.stage, spans[-1].end if spans else 0, step.games))
    return spans
