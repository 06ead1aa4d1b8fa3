"""One self-contained HTML page about a run."""

import base64
import io
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from ck_engine.evaluation import is_defensive
from ck_engine.text import write_text
from tuning.report import plots
from tuning.study.folder import REPORT_NAME, STUDY_NAME, portable_toml
from tuning.study.run import Run

_LARGEST_WEIGHTS = 25


class Picture(NamedTuple):
    caption: str
    source: str


def write_report(run: Run | str | Path, path: str | Path | None = None) -> Path:
    """Write the page, by default to report.html in the run's folder, and return its path.

    >>> from tuning import Study, tune
    >>> write_report(tune(Study(games=1000, confirmation_games=200), "runs/example")).name
    'report.html'
    """
    run = Run(run.path if isinstance(run, Run) else run)
    weights, study = run.weights, run.study
    meanings = {
        it.name: it.meaning for game in weights.games for it in weights.feature_set(game).base
    }
    largest = sorted(
        (item for item in weights.nonzero().items() if not is_defensive(item[0])),
        key=lambda item: -abs(item[1]),
    )
    template = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    ).from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    page = template.render(
        run=run,
        study=study,
        pictures=list(_pictures(run)),
        ablations=[
            (
                _picture(title, plots.ablation, table, (6.8, 1.2 + 0.27 * min(len(table), 40))),
                table.sort_values("elo").to_dict("records"),
            )
            for title, table in run.ablations().items()
        ],
        weights=[(name, value, meanings[name]) for name, value in largest[:_LARGEST_WEIGHTS]],
        weight_count=len(largest),
        defense=weights.defense,
        command=shlex.join(
            ["ck", "tune", f"./{run.name}/{STUDY_NAME}", "--out", f"./{run.name}-again"]
        ),
        study_file=portable_toml(study),
    )
    path = Path(path or run.path / REPORT_NAME)
    write_text(path, page)
    return path


def _pictures(run: Run) -> Iterator[Picture]:
    if len(run.learning_curve()):
        caption = (
            "Strength during tuning. Checkpoints use selection openings, whose length may differ "
            "from the held-out ones."
        )
        yield _picture(caption, plots.learning_curve, run)
    yield _picture(
        "Weights during tuning, with the largest named.", plots.weight_history, run, (8.5, 3.8)
    )
    if "gap" in run.weights.families:
        caption = (
            "The learned space-gap curve: the paths and gap families together. Other families "
            "add to a line's value too."
        )
        yield _picture(caption, plots.gap_curve, run.weights)
    if "odd_even" in run.weights.families:
        yield _picture(
            "The value of the only hot square on the board, by its row and its owner.",
            plots.hot_squares,
            run.weights,
        )


def _picture(
    caption: str, draw: Callable[..., Any], subject: object, size: tuple[float, float] = (6.8, 3.8)
) -> Picture:
    figure, image = Figure(size, layout="constrained"), io.BytesIO()
    draw(subject, figure.subplots())
    figure.savefig(image, format="png", dpi=130)
    return Picture(caption, "data:image/png;base64," + base64.b64encode(image.getvalue()).decode())
