"""What the plots share: their look, and the few kinds of mark that they are made of.

Colors are Okabe and Ito's, which color-blind readers can tell apart, and series also differ by
marker or dash, which gray print keeps. Text is fitted to the room that the axes have, down to one
column of a paper. Lengths are in points, except figures' sizes, which are in inches.
"""

import itertools
import math
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubplotParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from tuning.table import Table
from tuning.table.chart import COLORS

GRAY = "#999999"
MOST_ROWS = 40
COLUMN = 3.3  # the width of a paper's column, and of the figures that we make
USUAL_SIZE, HEAT_MAP_SIZE = (6.4, 3.8), (6.8, 5.4)  # on a page
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_NARROW, _NARROW_FONT, _SMALLEST_FONT = 4.5 * 72, 8, 6
_LINE = 1.25  # the height of a line of text, in font sizes
_NAMES_SHARE = 0.55  # the most of the width that rows' names may take


def axes(ax: Axes | None, x: str, y: str, size: tuple[float, float] = (COLUMN, 2.5)) -> Axes:
    # Publishers refuse the default Type 3 fonts. A figure has no setting of its own for that.
    matplotlib.rcParams.update({"pdf.fonttype": 42, "ps.fonttype": 42})
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, dpi=200, layout="constrained")[1]
    _keep_inside(ax)
    font, (width, height) = font_size(ax), _room(ax)
    ax.set_xlabel(_wrapped(x, width - 6 * font, font), size=font)
    ax.set_ylabel(_wrapped(y, height - 5 * font, font), size=font)
    ax.tick_params(labelsize=_small(ax))
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(_small(ax))
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8")
    return ax


def font_size(ax: Axes) -> float:
    usual = matplotlib.rcParams["font.size"]
    return min(usual, _NARROW_FONT) if _is_narrow(ax) else usual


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
    line(ax, x, y, **style)


def line(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    font = font_size(ax)
    ax.plot(x, y, markersize=0.45 * font, linewidth=0.15 * font, **style)


def forest_size(rows: int) -> tuple[float, float]:
    """On a page."""
    return 6.8, 1.5 + 0.27 * min(rows, MOST_ROWS)


def forest_axes(ax: Axes | None, rows: int) -> tuple[Axes, int]:
    """The axes, and how many of the rows they have room for."""
    ax = axes(ax, "", "", (COLUMN, 1.2 + 0.14 * min(rows, MOST_ROWS)))
    return ax, min(rows, MOST_ROWS, max(int(_height_of_rows(ax) / _LINE / _SMALLEST_FONT), 1))


def forest(
    ax: Axes, names: Sequence[str], values: ArrayLike, low: ArrayLike, high: ArrayLike, label: str
) -> None:
    """A point and its interval for each name, from the top. It is hollow if zero lies within."""
    values, low, high = (np.asarray(line, float) for line in (values, low, high))
    rows, may_be_zero = np.arange(len(values)), (low <= 0) & (high >= 0)
    ax.axvline(0, color=GRAY, linewidth=1)
    ax.hlines(rows, low, high, color=COLORS[0], linewidth=1.2)
    fills = np.where(may_be_zero, "white", COLORS[0])
    ax.scatter(values, rows, s=font_size(ax) ** 2 / 4, c=fills, edgecolors=COLORS[0], zorder=3)
    largest = min(_small(ax), _height_of_rows(ax) / _LINE / max(len(rows), 1))
    labels, font = _names(names, _NAMES_SHARE * _room(ax)[0], largest)
    ax.set_yticks(rows, labels)
    ax.tick_params(axis="y", labelsize=font)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    if _is_narrow(ax):
        widest = max((_width(name, font) for name in labels), default=0)
        ax.locator_params(axis="x", nbins=2 if widest > _room(ax)[0] / 3 else 4)
    ax.xaxis.label.update(_across(ax, label))


def right_column(ax: Axes, heading: str, cells: Sequence[str]) -> None:
    """A figure beside each row of a forest."""
    column = ax.secondary_yaxis("right")
    column.set_yticks(range(len(cells)), cells)
    column.tick_params(length=0, labelsize=ax.get_yticklabels()[0].get_fontsize())
    column.set_ylabel(heading, size=font_size(ax))
    column.spines["right"].set_visible(False)


def heat_map(
    ax: Axes,
    table: pd.DataFrame,
    limits: tuple[float, float],
    text_of: Callable[[float], str],
    meaning: str,
    is_doubtful: ArrayLike = False,
) -> None:
    """Cells show their numbers if those fit. A doubtful one has no color, and is in italics."""
    ax.grid(False)
    values = table.to_numpy(float)
    cell_width, cell_height = _name_cells(ax, table)
    texts = {
        (row, column): text_of(values[row, column])
        for row, column in np.argwhere(~np.isnan(values)).tolist()
    }
    widest = max((_width(text, 1) for text in set(texts.values())), default=1)
    font = min(_small(ax), cell_width / (widest + 0.2), cell_height)
    has_numbers = font >= _SMALLEST_FONT - 1
    colored = np.where(np.asarray(is_doubtful), np.nan, values)
    # In gray the two ends of a diverging scale look alike, so it needs the numbers.
    colors = "PuOr" if has_numbers else "cividis"
    image = ax.imshow(colored, colors, aspect="auto", vmin=limits[0], vmax=limits[1])
    ax.xaxis.label.update(_across(ax, meaning))
    if not has_numbers:
        ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.04, 1))).ax.tick_params(
            labelsize=_small(ax)
        )
        return
    for (row, column), text in texts.items():
        is_dark = abs(colored[row, column] - sum(limits) / 2) > 0.3 * (limits[1] - limits[0])
        slant = "italic" if np.isnan(colored[row, column]) else "normal"
        color = "white" if is_dark else "black"
        ax.text(column, row, text, ha="center", va="center", size=font, c=color, style=slant)


def count_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_major_locator(
        MaxNLocator(4 if _is_narrow(ax) else 6, steps=[1, 2, 5], integer=True)
    )


def legend(ax: Axes) -> None:
    """Above the plot, where it hides nothing, in as many columns as fit."""
    handles, labels = ax.get_legend_handles_labels()
    if not handles:
        return
    font, width = _small(ax), _room(ax)[0] - 6 * font_size(ax)
    labels = [_shortened(label, width - 4 * font, font) for label in labels]
    columns = max(int(width / (max(_width(label, font) for label in labels) + 3.2 * font)), 1)
    spacing: dict[str, Any] = {
        "columnspacing": 0.8,
        "handletextpad": 0.4,
        "labelspacing": 0.2,
        "borderpad": 0.2,
    }
    place: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1),
        "borderaxespad": 0.3,
    }
    ax.legend(handles, labels, ncols=columns, frameon=False, fontsize=font, **place, **spacing)


def title(ax: Axes, table: pd.DataFrame) -> None:
    """The table's title, with the game and the limit that it was measured at."""
    if not isinstance(table, Table):
        return
    facts = table.conditions
    where = ", ".join(facts[name] for name in ("game", "limit") if name in facts)
    text = plain(f"{table.title} ({where})" if where else table.title)
    ax.set_title(text).update(_across(ax, text))


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as math, and hide a label that starts with _."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _keep_inside(ax: Axes) -> None:
    """Matplotlib's usual margins cut labels off. Those that the user has chosen stay."""
    figure = ax.figure.figure
    margins = vars(figure.subplotpars) == vars(SubplotParams())
    if ax.get_subplotspec() and margins and not figure.get_layout_engine():
        figure.set_layout_engine("tight", pad=0.5)


def _room(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes' part of their figure, labels included."""
    share = ax.get_position().width, ax.get_position().height
    if place := ax.get_subplotspec():
        grid = place.get_gridspec()
        widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
        share = (
            widths[place.colspan].sum() / widths.sum(),
            heights[place.rowspan].sum() / heights.sum(),
        )
    box, points = ax.figure.bbox, 72 / ax.figure.dpi
    return share[0] * box.width * points, share[1] * box.height * points


def _is_narrow(ax: Axes) -> bool:
    return _room(ax)[0] < _NARROW


def _small(ax: Axes) -> float:
    return 0.875 * font_size(ax)


def _height_of_rows(ax: Axes) -> float:
    """What a title, the ticks and a label leave."""
    return _room(ax)[1] - 10 * font_size(ax)


def _across(ax: Axes, text: str) -> dict[str, Any]:
    """For a title or a label. Names can push narrow axes far right, so it then ends with them."""
    font = font_size(ax)
    width = _room(ax)[0] - 5 * font if _is_narrow(ax) else 0.65 * _room(ax)[0]
    place = {"x": 1, "ha": "right"} if _is_narrow(ax) else {}
    return {"text": _wrapped(text, width, font), "size": font, **place}


def _names(names: Iterable[object], width: float, largest: float) -> tuple[list[str], float]:
    """Labels that fit in `width`, and their font size: `largest`, or as near as is legible."""
    labels = list(map(plain, names))
    widest = max((_width(label, 1) for label in labels), default=1)
    font = max(min(largest, width / widest), _SMALLEST_FONT)
    return [_shortened(label, width + 1, font) for label in labels], font


def _name_cells(ax: Axes, table: pd.DataFrame) -> tuple[float, float]:
    """Name a heat map's rows and columns, or some of them. Returns about the size of a cell."""
    width, height = _room(ax)
    largest = min(_small(ax), height / 3 / max(len(table), 1))
    names, font = _names([*table.index, *table.columns], 0.3 * min(width, height), largest)
    rows, columns = names[: len(table)], names[len(table) :]
    left, below = (
        max((_width(name, font) for name in names), default=0) for names in (rows, columns)
    )
    cell_width = (width - left - 2.5 * font_size(ax)) / max(len(columns), 1)
    is_turned = below + font > cell_width
    cell_height = (height - below * is_turned - 8 * font_size(ax)) / max(len(rows), 1)
    for axis, names, cell in ((ax.xaxis, columns, 0.8 * cell_width), (ax.yaxis, rows, cell_height)):
        step = math.ceil(1.1 * font / max(cell, 0.1))
        axis.set_ticks(range(0, len(names), step), names[::step])
    ax.tick_params(labelsize=font, length=0)
    ax.tick_params(axis="x", labelrotation=90 * is_turned)
    return cell_width, cell_height


@lru_cache(maxsize=1024)
def _width(text: str, font: float) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=font), False)[0]


def _shortened(text: str, width: float, font: float) -> str:
    """Without its middle if it is too long, since names differ most at their ends."""
    if (needed := _width(text, font)) <= width:
        return text
    half = max(int(len(text) * width / needed / 2) - 1, 1)
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def _wrapped(text: str, width: float, font: float) -> str:
    """Lines of about equal length."""
    lines = []
    for part in text.split("\n"):
        fitting = max(int(len(part) * width / (_width(part, font) or 1)), 8)
        count = len(textwrap.wrap(part, fitting))
        evenly = range(max(map(len, part.split()), default=1), fitting)
        length = next((at for at in evenly if len(textwrap.wrap(part, at)) == count), fitting)
        lines += textwrap.wrap(part, length)
    return "\n".join(lines)
