"""One self-contained HTML page about a run, while it goes on and when it is done."""

import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ck_engine.evaluation import (
    EXAMPLES,
    STATISTICAL_TERMS,
    game_terms,
    terms_in,
    tuple_board,
    tuple_meaning,
)
from ck_engine.text import command_line, write_text
from tuning.analysis.weight_tables import count_of, tuple_table, weight_table
from tuning.ownership import write_files
from tuning.report.paths import weight_paths
from tuning.study.folder import REPORT_NAME, STUDY_NAME
from tuning.study.own_engine import value_text
from tuning.study.run import Run
from tuning.study.watching import DRAWN_SECONDS, curve_chart, stages
from tuning.table import Table
from tuning.table.chart import Series, line_chart, template
from tuning.table.formats import as_html

_WEIGHTS_DRAWN, _WEIGHTS_LISTED, _TUPLES_SHOWN, _PATHS_SHOWN = 25, 10, 18, 7


def write_report(
    run: Run | str | Path, path: str | Path | None = None, *, force: bool = False
) -> Path:
    """Write the page, by default to report.html in the run's folder, and return its path.

    That page belongs to the run, and is always replaced. Elsewhere, `force` is as in `write_table`.

    >>> from tuning import Study, tune
    >>> write_report(tune(Study(games=1000, confirmation_games=200), "runs/example")).name
    'report.html'
    """
    from tuning.report.pictures import analyses  # Matplotlib would delay a study's start

    run = Run(run.path if isinstance(run, Run) else run)  # afresh, with any later ablations
    again = ["ck", "tune", f"./{run.name}/{STUDY_NAME}", "--out", f"./{run.name}-again"]
    study_file = run.path / STUDY_NAME
    details = {
        "matches": _matches(run),
        "analyses": list(analyses(run.ablations().values())),
        "command": command_line(again),
        "study_file": study_file.read_text("utf-8", "replace") if study_file.exists() else "",
        **(_about_weights(run) if run.parameters is None else _about_parameters(run)),
    }
    page = _render(run, run.verdict, details=details)
    path = Path(path or run.path / REPORT_NAME)
    if path.resolve() == (run.path / REPORT_NAME).resolve():
        write_text(path, page)
    else:
        write_files({path: page}, force)
    return path


class LivePage:
    """The page of a run that is being tuned. An error in this context is shown on it."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def __enter__(self) -> "LivePage":
        return self

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        # A refused study takes its folder back, and a full disk has an error of its own.
        with suppress(OSError, ValueError):
            if self._folder and error_type:
                run = Run(self._folder)
                cause = "." if isinstance(error, KeyboardInterrupt) else f", by an error: {error}"
                stopped = f"Stopped after {run.games:,} games{cause.removesuffix('.')}."
                stopped += " The same command resumes the run."
                headline = run.verdict if run.is_finished else stopped
                write_text(run.path / REPORT_NAME, _render(run, headline))

    def write(self, run: Run) -> None:
        self._folder = run.path
        page = _render(run, _progress(run), is_live=True)
        # Windows cannot replace a file while a browser reads it. The next write will do.
        with suppress(PermissionError):
            write_text(run.path / REPORT_NAME, page)


def _progress(run: Run) -> str:
    budget = run.study.games
    if run.games >= budget:
        return "Tuning is over. The result is being checked and confirmed."
    played, history = f"Tuning: {run.games:,} of {budget:,} games are played.", run.history()
    if history.empty:
        return played
    stage = stages(run)[-1]
    pace = history.seconds[history.games > stage.start].sum() / max(stage.end - stage.start, 1)
    seconds = round(pace * (budget - run.games))
    left = f"{seconds} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
    return f"{played} About {left} left, at the speed of this stage ({stage.name})."


def _render(
    run: Run,
    headline: str,
    is_live: bool = False,
    details: dict[str, Any] | None = None,
) -> str:
    terms = STATISTICAL_TERMS | (game_terms(run.game) if run.journal.has_weights else {})
    return template(Path(__file__).with_name("page.html.jinja")).render(
        run=run,
        headline=headline,
        curve=len(run.learning_curve()) and curve_chart([run]),
        paths=_paths_chart(run),
        details=details,
        is_live=is_live,
        reload=(is_live or not run.is_finished)
        and {"written": time.time(), "seconds": DRAWN_SECONDS},
        new_terms=partial(_take_terms, terms),
        examples=EXAMPLES,
        as_html=as_html,
        tuple_board=tuple_board,
        tuple_meaning=tuple_meaning,
    )


def _take_terms(unexplained: dict[str, str], html: str) -> dict[str, str]:
    """The terms that this part of the page is the first to use."""
    used = terms_in(re.sub("<[^>]*>", " ", html), unexplained)
    return {term: unexplained.pop(term) for term in used}


def _paths_chart(run: Run) -> Markup | None:
    paths, named, meaning = weight_paths(run, _PATHS_SHOWN)
    if len(paths) < 2 or not named:
        return None
    series = [Series(name, paths.index, paths[name], has_dots=False) for name in named]
    return line_chart(series, "Tuning games", meaning, stages(run), run.study.games)


def _matches(run: Run) -> Table:
    rows = [
        {
            "game": match.game,
            "match": text,
            **match.row(),
            "distinct": match.distinct_games,
            "openings": match.openings,
        }
        for text, match in run.described_matches()
    ]
    return Table(rows)


def _about_weights(run: Run) -> dict[str, Any]:
    from tuning.report.pictures import weight_pictures

    weights = run.weights.for_game(run.weights.game)
    table = weight_table(run).head(_WEIGHTS_DRAWN)
    return {
        "pictures": list(weight_pictures(run.weights, table)),
        "count": count_of(run.weights),
        "defense": run.weights.defense,
        "weights": table.head(_WEIGHTS_LISTED),
        "tuples": tuple_table(weights, _TUPLES_SHOWN).records() if weights.tuples else [],
    }


def _about_parameters(run: Run) -> dict[str, Any]:
    tuned = run.parameters or {}
    rows = [
        (one.name, one.start, tuned[one.name], one.nearest(one.min), one.nearest(one.max))
        for one in run.declared
    ]
    table = Table(rows, columns=["parameter", "start", "tuned", "min", "max"], dtype=object)
    table = table.set_index("parameter").map(value_text).reset_index()
    table["importance"] = table.parameter.map(run.importances()).map("{:.0%}".format)
    table.notes = [
        "Importance is a parameter's share of what a fit to the tuning games explains. It is a "
        "rough guide; tuning.sweep measures a parameter."
    ]
    return {"parameters": table}
