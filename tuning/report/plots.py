"""Pictures. Each function draws on the axes given, or on new ones, and returns them.

Colors are Okabe and Ito's, which color-blind readers can tell apart, and series also differ by
marker or dash.

>>> hot_squares(weights_for("tuned")).get_xlabel()
'Row, from the bottom'
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ck_engine import InputError, Weights
from ck_engine.evaluation import GAP_BUCKETS, SEATS, gap_value_2003
from tuning.analysis.curves import gap_values, hot_square_values
from tuning.arena.tournament import Tournament
from tuning.study.run import Run

__all__ = [
    "ablation",
    "correlations",
    "cross_table",
    "gap_curve",
    "hot_squares",
    "learning_curve",
    "sweep",
    "weight_history",
]

_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX"
_DASHES = ("-", "--", "-.", ":")
_GRAY = "#999999"
_MOST_ROWS = 40


def learning_curve(run: Run, ax: Axes | None = None) -> Axes:
    """Elo over `winpaths` during a run with its 95% band, and the held-out confirmation."""
    ax = _axes(ax, "Tuning games", "Elo over winpaths")
    curve = run.learning_curve()
    _band(ax, curve.tuning_games, curve, "Checkpoints, with 95% band")
    if run.confirmations:
        match = run.confirmation
        arms = np.abs(np.subtract(match.stats.interval, match.elo))[:, None]
        ax.errorbar(
            run.games,
            match.elo,
            arms,
            fmt="s",
            color=_COLORS[1],
            capsize=4,
            label="Held-out confirmation",
        )
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_major_locator(MaxNLocator(6))
    _legend(ax)
    return ax


def weight_history(run: Run, ax: Axes | None = None, top: int = 7) -> Axes:
    """Every weight over a run, with the `top` largest final ones named."""
    ax = _axes(ax, "Tuning games", "Weight", size=(8.5, 3.8))
    history = run.weight_history()
    history = history.loc[:, history.any()]
    ax.plot(
        history.index, history.to_numpy(), color=_GRAY, linewidth=0.4, alpha=0.35, rasterized=True
    )
    for number, name in enumerate(history.iloc[-1].abs().nlargest(top).index):
        ax.plot(
            history.index,
            history[name],
            _DASHES[number % 4],
            color=_COLORS[number % 7],
            label=_plain(name),
        )
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    _legend(ax, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def ablation(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A forest plot of `ablate`'s table. A long one is cut to its largest effects."""
    shown = table.loc[table.elo.abs().nlargest(_MOST_ROWS).index].sort_values(
        "elo", ascending=False
    )
    cut = f"; the {len(shown)} largest of {len(table)}" * (len(shown) < len(table))
    ax = _axes(
        ax,
        f"Elo, with 95% interval (hollow if it includes zero{cut})",
        "",
        size=(6.8, 1.3 + 0.27 * len(shown)),
    )
    rows, sure = np.arange(len(shown)), (shown.elo_low > 0) | (shown.elo_high < 0)
    ax.axvline(0, color=_GRAY, linewidth=1)
    ax.hlines(rows, shown.elo_low, shown.elo_high, color=_COLORS[0])
    ax.scatter(
        shown.elo, rows, c=np.where(sure, _COLORS[0], "white"), edgecolors=_COLORS[0], zorder=3
    )
    ax.set_yticks(rows, [_plain(name) for name in shown.family])
    ax.set_ylim(-0.6, len(shown) - 0.4)
    ax.set_title(
        _plain(table.attrs.get("title", "").partition(" (")[0]).replace("; ", ";\n"),
        fontsize="medium",
    )
    return ax


def sweep(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The table of `tuning.sweep`, with its 95% band."""
    ax = _axes(ax, _plain(table.attrs.get("title", "Value")), "Elo over the unchanged weights")
    table = table.sort_values("value")
    _band(ax, table.value, table, None)
    return ax


def cross_table(tournament: Tournament, ax: Axes | None = None) -> Axes:
    """Each row player's percentage of the points against each column player."""
    return _heat_map(
        100 * tournament.cross_table,
        ax,
        (0, 100),
        "{:.0f}",
        "Row player's points (%)",
        "Opponent",
        "Player",
    )


def correlations(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The table of `tuning.correlations`."""
    return _heat_map(table, ax, (-1, 1), "{:.1f}", "Correlation", "", "")


def gap_curve(weights: Weights, ax: Axes | None = None) -> Axes:
    """What a row or diagonal is worth by its gap, beside the 2003 formula.

    The curves add up the `paths` and `gap` families only. The formula is scaled to meet them at
    gap 2, since a gap of 1 is a win in one, which the search sees without the evaluation.
    """
    ax = _axes(ax, "Space gap (drops needed to fill the line)", "Value of the line")
    curves = gap_values(weights)
    for number, (missing, curve) in enumerate(curves.items()):
        curve = curve.dropna()
        ax.plot(
            curve.index,
            curve,
            marker=_MARKERS[number],
            color=_COLORS[number],
            label=f"Missing {missing}",
        )
    gaps = np.linspace(2, GAP_BUCKETS[-1][0], 60)
    scale = np.abs(curves.loc[2].dropna()).max() / gap_value_2003(2)
    ax.plot(
        gaps,
        [scale * gap_value_2003(gap) for gap in gaps],
        "--",
        color="black",
        label="2003 formula, scaled",
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(ax)
    return ax


def hot_squares(weights: Weights, ax: Axes | None = None) -> Axes:
    """What a column's lowest hot square is worth in each row, for each seat."""
    if not weights.game.gravity:
        raise InputError("hot squares have rows that matter only with gravity")
    ax = _axes(ax, "Row, from the bottom", "Value of a lone hot square")
    values = hot_square_values(weights)
    for seat, name in enumerate(SEATS):
        ax.bar(
            values.index + (seat - 0.5) * 0.38,
            values[name],
            0.38,
            color=_COLORS[1 - seat],
            hatch="//" * seat,
            edgecolor="white",
            label=f"{name.capitalize()} player",
        )
    ax.set_xticks(values.index)
    ax.axhline(0, color=_GRAY, linewidth=1)
    _legend(ax)
    return ax


def _axes(ax: Axes | None, x: str, y: str, size: tuple[float, float] = (6.4, 3.8)) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8")
    return ax


def _band(ax: Axes, x: pd.Series, table: pd.DataFrame, label: str | None) -> None:
    ax.axhline(0, color=_GRAY, linewidth=1)
    ax.fill_between(
        x.astype(float),
        table.elo_low.astype(float),
        table.elo_high.astype(float),
        color=_COLORS[0],
        alpha=0.2,
        linewidth=0,
    )
    ax.plot(x, table.elo, marker="o", color=_COLORS[0], label=label)


def _legend(ax: Axes, **placement: Any) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", **placement)


def _heat_map(
    table: pd.DataFrame,
    ax: Axes | None,
    limits: tuple[int, int],
    form: str,
    meaning: str,
    x: str,
    y: str,
) -> Axes:
    ax = _axes(ax, x, y, size=(6.8, 5.2))
    ax.grid(False)
    image = ax.imshow(table.to_numpy(), cmap="PuOr", vmin=limits[0], vmax=limits[1])
    ax.figure.colorbar(image, ax=ax, label=meaning)
    ticks = range(0, len(table), len(table) // _MOST_ROWS + 1)
    labels = [_plain(table.index[tick]) for tick in ticks]
    size = "medium" if len(ticks) <= 16 else "xx-small"
    ax.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor", fontsize=size)
    ax.set_yticks(ticks, labels, fontsize=size)
    for (row, column), value in np.ndenumerate(table.to_numpy()) if len(table) <= 16 else ():
        dark = abs(value - sum(limits) / 2) > 0.3 * (limits[1] - limits[0])
        if not np.isnan(value):
            ax.text(
                column,
                row,
                form.format(value),
                ha="center",
                va="center",
                fontsize="small",
                color="white" if dark else "black",
            )
    return ax


def _plain(text: str) -> str:
    """Matplotlib would read dollar signs as math, and hide a label that starts with _."""
    return str(text).replace("$", r"\$").replace("_", " _", str(text).startswith("_"))
