"""What the plots share: their look, and the few kinds of mark that they are made of.

Colors are Okabe and Ito's, which color-blind readers can tell apart, and series also differ by
marker or dash.
"""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from tuning.chart import COLORS
from tuning.table import Table

GRAY = "#999999"
MOST_ROWS = 40
USUAL_SIZE, HEAT_MAP_SIZE = (6.4, 3.8), (6.8, 5.4)
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_MOST_NUMBERED = 16


def axes(ax: Axes | None, x: str, y: str, size: tuple[float, float] = USUAL_SIZE) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8")
    return ax


def styles() -> Iterator[dict[str, Any]]:
    """A color, marker and dash for each series in turn."""
    for color, marker, dash in zip(*map(itertools.cycle, (COLORS, _MARKERS, _DASHES)), strict=True):
        yield {"color": color, "marker": marker, "linestyle": dash}


def band(
    ax: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any
) -> None:
    """A line within its interval."""
    x, y, low, high = (np.asarray(line, float) for line in (x, y, low, high))
    ax.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
    ax.plot(x, y, markersize=5, **style)


def forest_size(rows: int) -> tuple[float, float]:
    return 6.8, 1.5 + 0.27 * min(rows, MOST_ROWS)


def forest(
    ax: Axes, names: Sequence[str], values: ArrayLike, low: ArrayLike, high: ArrayLike
) -> None:
    """A point and its interval for each name, from the top. It is hollow if zero lies within."""
    values, low, high = (np.asarray(line, float) for line in (values, low, high))
    rows, may_be_zero = np.arange(len(values)), (low <= 0) & (high >= 0)
    ax.axvline(0, color=GRAY, linewidth=1)
    ax.hlines(rows, low, high, color=COLORS[0])
    fills = np.where(may_be_zero, "white", COLORS[0])
    ax.scatter(values, rows, s=26, c=fills, edgecolors=COLORS[0], zorder=3)
    ax.set_yticks(rows, [plain(name) for name in names])
    ax.set_ylim(len(rows) - 0.4, -0.6)


def heat_map(
    ax: Axes,
    table: pd.DataFrame,
    limits: tuple[float, float],
    form: str,
    meaning: str,
    is_doubtful: ArrayLike = False,
) -> None:
    """Cells that are doubtful get a gray number and no color."""
    ax.grid(False)
    values = table.to_numpy(float)
    colored = np.where(np.asarray(is_doubtful), np.nan, values)
    image = ax.imshow(colored, cmap="PuOr", vmin=limits[0], vmax=limits[1])
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.85)
    ticks = range(0, len(table), len(table) // MOST_ROWS + 1)
    labels = [plain(table.index[tick]) for tick in ticks]
    size = "medium" if len(ticks) <= _MOST_NUMBERED else "xx-small"
    ax.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor", fontsize=size)
    ax.set_yticks(ticks, labels, fontsize=size)
    if len(table) > _MOST_NUMBERED:
        return
    for row, column in np.argwhere(~np.isnan(values)).tolist():
        value = values[row, column]
        is_dark = abs(value - sum(limits) / 2) > 0.3 * (limits[1] - limits[0])
        color = "white" if is_dark else "black"
        if np.isnan(colored[row, column]):
            color = GRAY
        ax.text(column, row, form.format(value), ha="center", va="center", size="small", c=color)


def count_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def legend(ax: Axes, **placement: Any) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", **placement)


def title(ax: Axes, table: pd.DataFrame) -> None:
    """The table's title, with the game and the limit that it was measured at."""
    if not isinstance(table, Table):
        return
    facts = table.conditions
    where = ", ".join(facts[name] for name in ("game", "limit") if name in facts)
    text = f"{table.title} ({where})" if where else table.title
    ax.set_title(plain(textwrap.fill(text, 55)), fontsize="medium")


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as math, and hide a label that starts with _."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
