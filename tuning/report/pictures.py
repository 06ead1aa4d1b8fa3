"""The plots of a finished run's page, as images inside it."""

import base64
import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ck_engine import Weights
from tuning.report import drawing, plots
from tuning.table import INTERACTIONS, SHARES, Table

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


def analysis(table: Table) -> tuple[Picture, Table]:
    """An ablation's picture, and its largest rows."""
    is_shares = table.kind == SHARES
    draw: Callable[..., Any]
    draw, size = plots.shares if is_shares else plots.ablation, drawing.forest_size(len(table))
    if table.kind == INTERACTIONS:
        draw, size = plots.interactions, drawing.HEAT_MAP_SIZE
    largest = table.loc[table.elo.abs().nlargest(_ROWS_SHOWN).index]
    rows = largest.sort_values("elo", ascending=not is_shares)
    return _picture(table.title, draw, table, size), rows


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
