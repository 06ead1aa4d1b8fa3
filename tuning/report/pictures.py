"""The plots of a finished run's page, as images inside it."""

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from ck_engine import Weights
from tuning.report import drawing, plots
from tuning.table import Table
from tuning.table.conditions import INTERACTIONS

_ROWS_SHOWN = 200


class Picture(NamedTuple):
    caption: str
    source: str


def weight_pictures(weights: Weights, table: Table) -> Iterator[Picture]:
    if "gap" in weights.families:
        caption = (
            "The total effect of a gap: what one more such line adds to the score of a typical "
            "position, through all the families together. The 2003 formula is there to compare."
        )
        yield _picture(caption, plots.gap_curve, weights)
    if "odd_even" in weights.families:
        caption = "The total effect of a column's lowest hot square, by its row and its owner."
        yield _picture(caption, plots.hot_squares, weights)
    if "weight_error" in table:
        caption = "The weights that move the score most. A hollow one could be zero."
        yield _picture(caption, plots.weights, table, drawing.forest_size(len(table)))


def analyses(tables: Iterable[Table]) -> Iterator[tuple[Picture, Table]]:
    """For each measure, a picture of all its boards and limits, and its largest rows."""
    by_measure: dict[str, list[Table]] = {}
    for table in tables:
        by_measure.setdefault(table.conditions["measure"], []).append(table)
    for measure, parts in by_measure.items():
        table = pd.concat(parts, ignore_index=True)
        table.title = ""  # the measure gives it
        draw: Callable[..., Any]
        draw, size = plots.ablation, drawing.forest_size(len(table))
        if measure == INTERACTIONS:
            draw, size = plots.interactions, drawing.HEAT_MAP_SIZE
        largest = table.elo.abs().rank(ascending=False, method="first") <= _ROWS_SHOWN
        yield _picture(table.title, draw, table, size), table[largest].in_order()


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
