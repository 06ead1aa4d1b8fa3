"""What the plots share: their look, and the few kinds of mark that they are made of.

Colors are Okabe and Ito's, which color-blind readers can tell apart, and series also differ by
marker or dash, which gray print keeps. Matplotlib's constrained layout makes room for the text,
down to one column of a paper. Lengths are in points, except figures' sizes, which are in inches.
"""

import itertools
import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubplotParams
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from tuning.table.chart import COLORS

GRAY = "#999999"
MOST_ROWS = 40
COLUMN = 3.3  # the width of a paper's column, and of the figures that we make
USUAL_SIZE, HEAT_MAP_SIZE = (6.4, 3.8), (6.8, 5.4)  # on a page
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_NARROW, _NARROW_FONT, _SMALLEST_FONT = 4.5 * 72, 8, 6
_LINE = 1.25  # the height of a line of text, in font sizes
_LETTER = 0.56  # the mean width of a letter, in font sizes
_NAMES_SHARE = 0.5  # the most of the width that rows' names may take


class _RowNames(FuncFormatter):
    """Axes that share their rows share this too, so a name has the same row in all of them."""

    def __init__(self, letters: int) -> None:
        self.rows: dict[str, int] = {}
        super().__init__(lambda row, _: _shortened(list(self.rows), letters)[int(row)])


def axes(ax: Axes | None, x: str, y: str, size: tuple[float, float] = (COLUMN, 2.5)) -> Axes:
    # Publishers refuse the default Type 3 fonts. A figure has no setting of its own for that.
    matplotlib.rcParams.update({"pdf.fonttype": 42, "ps.fonttype": 42})
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, dpi=200, layout="constrained")[1]
    _keep_inside(ax)
    font, (width, height) = font_size(ax), _room(ax)
    ax.set_xlabel(_wrapped(x, width - 8 * font, font), size=font)
    ax.set_ylabel(_wrapped(y, height - 2.5 * font, font), size=font)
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


def forest_axes(ax: Axes | None, rows: int, series: int) -> tuple[Axes, int]:
    """The axes, and how many of the rows they have room for."""
    rows, lines = min(rows, MOST_ROWS), max(series / 1.7, 1)
    ax = axes(ax, "", "", (COLUMN, min(1.3 + 0.14 * lines * (rows + (series > 1)), 9)))
    return ax, min(rows, max(int(_height_of_rows(ax) / _LINE / _SMALLEST_FONT), 1))


def forest(ax: Axes, points: pd.DataFrame, label: str) -> list[int]:
    """Draw each `value` between its `low` and `high`, by its `name` and `series`. Returns the rows.

    A point is hollow if zero lies within its interval.
    """
    room = _NAMES_SHARE * _room(ax)[0] / _LETTER
    if not isinstance(names := ax.yaxis.get_major_formatter(), _RowNames):
        ax.yaxis.set_major_formatter(names := _RowNames(int(room / _SMALLEST_FONT)))
    rows = [names.rows.setdefault(str(name), len(names.rows)) for name in points.name]
    ax.yaxis.set_major_locator(FixedLocator(list(names.rows.values())))
    ax.set_ylim(max(len(names.rows), 1) - 0.5, -0.5)
    fitting = (
        room / max(map(len, names.rows), default=1),
        _height_of_rows(ax) / _LINE / (len(names.rows) or 1),
    )
    ax.tick_params(axis="y", length=0, labelsize=max(min(_small(ax), *fitting), _SMALLEST_FONT))
    ax.axvline(0, color=GRAY, linewidth=1)
    groups = pd.DataFrame(points).assign(row=rows).sort_index().groupby("series", sort=False)
    for number, ((series, own), style) in enumerate(zip(groups, styles(), strict=False)):
        heights, color = own.row + 0.8 * ((number + 0.5) / len(groups) - 0.5), style["color"]
        ax.hlines(heights, own.low, own.high, color=color, linewidth=1.1)
        fills = np.where((own.low <= 0) & (own.high >= 0), "white", color)
        look = {"s": font_size(ax) ** 2 / 5, "marker": style["marker"], "edgecolors": color}
        ax.scatter(own.value, heights, c=fills, linewidths=0.9, zorder=3, **look)
        ax.scatter([], [], c=color, label=plain(series), **look)
    if len(groups) > 1:
        ax.grid(False, axis="y")
        for row in {row for row in rows if row % 2}:
            ax.axhspan(row - 0.5, row + 0.5, color=GRAY, alpha=0.12, linewidth=0)
    if _is_narrow(ax):
        ax.locator_params(axis="x", nbins=2 if fitting[0] < 1.5 * _small(ax) else 4)
    ax.xaxis.label.update(_across(ax, label))
    return rows


def right_column(ax: Axes, heading: str, rows: Sequence[int], cells: Sequence[str]) -> None:
    """A figure beside each of some rows of a forest."""
    column = ax.secondary_yaxis("right")
    column.set_yticks(rows, cells)
    column.tick_params(length=0, labelsize=ax.yaxis.get_tick_params()["labelsize"])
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
    ax.xaxis.label.update(_across(ax, meaning))
    cell_width, cell_height = _name_cells(ax, table)
    texts = {
        (row, column): text_of(values[row, column])
        for row, column in np.argwhere(~np.isnan(values)).tolist()
    }
    widest = _LETTER * max(map(len, texts.values()), default=1)
    font = min(_small(ax), cell_width / (widest + 0.1), cell_height)
    has_numbers = font >= _SMALLEST_FONT - 1
    colored = np.where(np.asarray(is_doubtful), np.nan, values)
    # In gray the two ends of a diverging scale look alike, so it needs the numbers.
    colors = "PuOr" if has_numbers else "cividis"
    image = ax.imshow(colored, colors, aspect="auto", vmin=limits[0], vmax=limits[1])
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


def legend(ax: Axes, heading: str = "") -> None:
    """The series under a heading. They are above the plot, where they hide nothing."""
    handles, labels = ax.get_legend_handles_labels()
    top = _across(ax, plain(heading))
    if not handles:
        ax.set_title(top.pop("text")).update(top)
        return
    font = _small(ax)
    letters = int((_room(ax)[0] - 6 * font) / (_LETTER * font))
    labels = _shortened(labels, letters - 6, str)
    ax.legend(
        handles,
        labels,
        title=top["text"],
        title_fontsize=top["size"],
        fontsize=font,
        ncols=max(letters // (max(map(len, labels)) + 6), 1),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        alignment="right",
        frameon=False,
        borderaxespad=0.2,
        borderpad=0,
        columnspacing=0.8,
        handletextpad=0.4,
        labelspacing=0.2,
    )


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as math, and hide a label that starts with _."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _keep_inside(ax: Axes) -> None:
    """Matplotlib's usual margins cut labels off. Those that the user has chosen stay."""
    figure = ax.figure.figure
    margins = vars(figure.subplotpars) == vars(SubplotParams())
    if ax.get_subplotspec() and margins and not figure.get_layout_engine():
        figure.set_layout_engine("constrained")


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
    width = _room(ax)[0] - 2 * font if _is_narrow(ax) else 0.65 * _room(ax)[0]
    place = {"x": 1, "ha": "right"} if _is_narrow(ax) else {}
    return {"text": _wrapped(text, width, font), "size": font, **place}


def _name_cells(ax: Axes, table: pd.DataFrame) -> tuple[float, float]:
    """Name a heat map's rows and columns, or some of them. Returns the size of a cell."""
    font = max(min(_small(ax), _room(ax)[1] / 3 / max(len(table), 1)), _SMALLEST_FONT)
    letters = int(0.3 * min(_room(ax)) / (_LETTER * font))
    rows, columns = (_shortened(list(map(str, names)), letters) for names in table.axes)
    is_turned = _LETTER * font * sum(len(name) + 3 for name in columns) > _room(ax)[0] / 2
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xticks(range(len(columns)), columns, rotation=90 * is_turned)
    ax.set_yticks(range(len(rows)), rows)
    ax.tick_params(labelsize=font, length=0)
    ax.figure.figure.draw_without_rendering()  # the layout then tells what is left for the cells
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi / np.maximum(table.shape[::-1], 1)
    for axis, names, cell in ((ax.xaxis, columns, 0.8 * width), (ax.yaxis, rows, height)):
        step = math.ceil(1.1 * font / max(cell, 0.1))
        axis.set_ticks(range(0, len(names), step), names[::step])
    return width, height


def _shortened(names: list[str], letters: int, escaped: Callable[[str], str] = plain) -> list[str]:
    """Long names lose their middles. They keep a few more letters if that tells them apart."""
    least = max(letters // 2, 1)  # at each end of an ellipsis, which is two letters wide
    choices = [
        [f"{n[:half]}…{n[-half:]}" if len(n) > 2 * half + 2 else n for n in names]
        for half in range(least, least + 3)  # longer ones would crowd out the plot
    ]
    return [escaped(name) for name in max(choices, key=lambda short: len(set(short)))]


def _wrapped(text: str, width: float, font: float) -> str:
    letters = max(int(width / (_LETTER * font)), 8)
    return "\n".join(textwrap.fill(line, letters) for line in text.split("\n"))
