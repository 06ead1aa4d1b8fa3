"""One self-contained HTML page about a run."""

import base64
import io
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from ck_engine.evaluation import tuple_board, tuple_meaning
from ck_engine.text import write_text
from tuning.analysis.weight_tables import count_of, tuple_table, weight_table
from tuning.report import drawing, plots
from tuning.study.folder import REPORT_NAME, STUDY_NAME
from tuning.study.own_engine import value_text
from tuning.study.prepare import portable_toml
from tuning.study.run import Run
from tuning.table import Table, as_html

_WEIGHTS_SHOWN, _TUPLES_SHOWN, _ROWS_SHOWN = 25, 18, 200
_WIDE = (8.5, 3.8)


class Picture(NamedTuple):
    caption: str
    source: str


def write_report(run: Run | str | Path, path: str | Path | None = None) -> Path:
    """Write the page, by default to report.html in the run's folder, and return its path.

    >>> from tuning import Study, tune
    >>> write_report(tune(Study(games=1000, confirmation_games=200), "runs/example")).name
    'report.html'
    """
    run = Run(run.path if isinstance(run, Run) else run)  # afresh, with any later ablations
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        helper.__name__: helper for helper in (as_html, tuple_board, tuple_meaning)
    }
    template = Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    again = ["ck", "tune", f"./{run.name}/{STUDY_NAME}", "--out", f"./{run.name}-again"]
    page = environment.from_string(template).render(
        run=run,
        study=run.study,
        matches=_matches(run),
        curve=_learning_curve(run),
        analyses=[_analysis(table) for table in run.ablations().values()],
        command=shlex.join(again),
        study_file=portable_toml(run.study),
        about=_about_weights(run) if run.parameters is None else _about_parameters(run),
    )
    path = Path(path or run.path / REPORT_NAME)
    write_text(path, page)
    return path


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


def _learning_curve(run: Run) -> Picture | None:
    if run.learning_curve().empty:
        return None
    caption = (
        "Strength during tuning. The band covers the matches, and not how another seed would "
        "fare. Checkpoints use selection openings, whose length may differ from the held-out ones."
    )
    return _picture(caption, plots.learning_curve, run)


def _about_weights(run: Run) -> dict[str, Any]:
    weights = run.weights.for_game(run.weights.game)
    table = weight_table(run)
    return {
        "pictures": list(_weight_pictures(run, table)),
        "count": count_of(run.weights),
        "defense": run.weights.defense,
        "weights": table.head(_WEIGHTS_SHOWN),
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
    caption = "Each parameter's path during tuning, across its range."
    return {
        "pictures": [_picture(caption, plots.weight_history, run, _WIDE)],
        "parameters": table,
    }


def _weight_pictures(run: Run, table: Table) -> Iterator[Picture]:
    if len(history := run.weight_history()) > 1 and history.any(axis=None):
        caption = "Weights during tuning, with the largest named."
        yield _picture(caption, plots.weight_history, run, _WIDE)
    if "gap" in run.weights.families:
        caption = (
            "The total effect of a gap: what one more such line adds to the score of a typical "
            "position, through all the families together."
        )
        yield _picture(caption, plots.gap_curve, run.weights)
    if "odd_even" in run.weights.families:
        caption = "The total effect of a column's lowest hot square, by its row and its owner."
        yield _picture(caption, plots.hot_squares, run.weights)
    if "weight_error" in table:
        size = drawing.forest_size(min(len(table), _WEIGHTS_SHOWN))
        caption = "The weights that move the score most. A hollow one could be zero."
        yield _picture(caption, plots.weights, table, size)


def _analysis(table: Table) -> tuple[Picture, Table]:
    is_loss = table.elo.sum() < 0
    draw: Callable[..., Any]
    draw, size = plots.ablation if is_loss else plots.shares, drawing.forest_size(len(table))
    if "families" in table.conditions:  # the rows are pairs of them
        draw, size = plots.interactions, drawing.HEAT_MAP_SIZE
    largest = table.loc[table.elo.abs().nlargest(_ROWS_SHOWN).index]
    return _picture(table.title, draw, table, size), largest.sort_values("elo", ascending=is_loss)


def _picture(
    caption: str,
    draw: Callable[..., Any],
    shown: object,
    size: tuple[float, float] = drawing.USUAL_SIZE,
) -> Picture:
    figure, image = Figure(size, layout="constrained"), io.BytesIO()
    draw(shown, figure.subplots())
    figure.savefig(image, format="png", dpi=130)
    return Picture(caption, "data:image/png;base64," + base64.b64encode(image.getvalue()).decode())
