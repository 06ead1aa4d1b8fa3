"""Pictures. Each function draws on the axes given, or on new ones, and returns them.

New figures are as wide as a paper's column. Drawing sets Matplotlib's PDF and PostScript fonts to
TrueType, and changes no other setting.

>>> hot_squares(weights_for("tuned")).get_xlabel()
'Row, from the bottom'
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ck_engine import InputError, Weights
from ck_engine.evaluation import SEATS, gap_value_2003
from tuning.analysis.curves import gap_values, hot_square_values
from tuning.analysis.shapley import PAIR_JOINER, Shares
from tuning.arena.tournament import Tournament
from tuning.report import drawing
from tuning.report.drawing import COLORS, COLUMN, GRAY, axes, plain
from tuning.report.paths import weight_paths
from tuning.stats.estimate import Estimate, seed_error
from tuning.study.run import Run
from tuning.study.watching import stages
from tuning.table import SHARES, Table
from tuning.table.columns import columns_of

__all__ = [
    "ablation",
    "correlations",
    "cross_table",
    "gap_curve",
    "hot_squares",
    "interactions",
    "learning_curve",
    "shares",
    "size_curve",
    "sweep",
    "weight_history",
    "weights",
]

Runs = Run | Sequence[Run]

_SQUARE = COLUMN, COLUMN


def learning_curve(run: Runs | Mapping[str, Runs], ax: Axes | None = None) -> Axes:
    """Elo during a run, or during each of several, with 95% bands.

    Pass a mapping to label the curves. Several runs under one label count as seeds of one study:
    their mean is drawn, and the band covers the luck of the tuning. For a single run, the band
    covers only the luck of its matches, and its stages are named.
    """
    groups = _by_label(run)
    baselines = {seed.baseline for runs in groups.values() for seed in runs}
    if len(baselines) != 1:
        raise InputError("learning curves need one or more runs, measured against one opponent")
    ax = axes(ax, "Tuning games", f"Elo over {baselines.pop()}, with 95% band")
    ax.axhline(0, color=GRAY, linewidth=1)
    for (label, runs), style in zip(groups.items(), drawing.styles(), strict=False):
        curve = _mean_curve(runs)
        label = f"{label} ({len(runs)} seeds)" if len(runs) > 1 else label
        interval = curve.elo_low, curve.elo_high
        drawing.band(ax, curve.tuning_games, curve.elo, *interval, label=plain(label), **style)
    if isinstance(run, Run):
        _shade_stages(run, ax)
    if isinstance(run, Run) and run.confirmations:
        match, label = run.confirmation, "Held-out confirmation"
        arms = np.abs(np.subtract(match.stats.interval, match.elo))[:, None]
        ax.errorbar(run.games, match.elo, arms, fmt="s", color=COLORS[1], capsize=4, label=label)
    drawing.count_ticks(ax)
    drawing.legend(ax)
    return ax


def _shade_stages(run: Run, ax: Axes) -> None:
    spans = stages(run)
    for number, (name, start, end) in enumerate(spans if len(spans) > 1 else ()):
        ax.axvspan(start, end, color=GRAY, alpha=0.15 * (number % 2), linewidth=0)
        if end - start < 0.045 * spans[-1][2]:  # its name would lie on the one before
            continue
        place: dict[str, Any] = {
            "transform": ax.get_xaxis_transform(),
            "ha": "right",
            "va": "bottom",
        }
        ax.text(
            end,
            0.02,
            plain(name),
            rotation=90,
            size=0.8 * drawing.font_size(ax),
            color="#555555",
            **place,
        )


def _by_label(run: Runs | Mapping[str, Runs]) -> dict[str, list[Run]]:
    if isinstance(run, Run):
        return {"Checkpoints": [run]}
    if isinstance(run, Mapping):
        return {label: [own] if isinstance(own, Run) else list(own) for label, own in run.items()}
    has_twins = len({one.name for one in run}) < len(run)
    return {str(one.path) if has_twins else one.name: [one] for one in run}


def _mean_curve(runs: list[Run]) -> pd.DataFrame:
    """At the checkpoints of the run that has fewest, as far as all the runs go."""
    curves = [run.learning_curve() for run in runs]
    shortest = min(curves, key=len)
    if len(curves) == 1 or shortest.empty:
        return shortest
    end = min(curve.tuning_games.max() for curve in curves)
    rows = []
    for games in shortest.tuning_games[shortest.tuning_games <= end]:
        seeds = [
            Estimate.around(
                np.interp(games, curve.tuning_games, curve.elo),
                np.interp(games, curve.tuning_games, curve.elo_error),
            )
            for curve in curves
        ]
        rows.append({"tuning_games": games, **Estimate.across_seeds(seeds).row()})
    return pd.DataFrame(rows, columns=shortest.columns)


def weight_history(run: Run, ax: Axes | None = None, top: int = 7) -> Axes:
    """Every weight over a run, with the `top` largest final ones named.

    An engine's parameters are drawn across their ranges, and those that moved most are named.
    """
    history, named, meaning = weight_paths(run, top)
    ax = axes(ax, "Tuning games", meaning, size=_SQUARE)
    if run.parameters is not None:
        ax.set_ylim(-3, 103)
    ax.plot(history.index, history.to_numpy(), c=GRAY, linewidth=0.4, alpha=0.35, rasterized=True)
    for name, style in zip(named, drawing.styles(), strict=False):
        drawing.line(ax, history.index, history[name], markevery=0.2, label=plain(name), **style)
    drawing.count_ticks(ax)
    drawing.legend(ax)
    return ax


def weights(table: pd.DataFrame, ax: Axes | None = None, top: int = 25) -> Axes:
    """The first `top` rows of `weight_table`, or as many as fit, with any errors as bars."""
    ax, count = drawing.forest_axes(ax, len(table.head(top)))
    shown = table.head(count)
    errors = shown.get("weight_error", np.nan)
    label = "Weight, with 95% interval" if "weight_error" in table else "Weight"
    interval = shown.weight - errors, shown.weight + errors
    drawing.forest(ax, shown.feature, shown.weight, *interval, label)
    if "influence" in shown and count:
        (column,) = columns_of(shown[["influence"]])
        drawing.right_column(ax, "Influence on the score", column.cells)
    return ax


def ablation(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each Elo in `ablate`'s table, with its interval. A long table shows its largest effects."""
    return _elo_forest(table, ax, ascending=True)


def shares(result: Shares | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each family's Shapley share, from `shapley`."""
    return _elo_forest(result.shares if isinstance(result, Shares) else result, ax, ascending=False)


def _elo_forest(table: pd.DataFrame, ax: Axes | None, ascending: bool) -> Axes:
    ax, count = drawing.forest_axes(ax, len(table))
    shown = table.loc[table.elo.abs().nlargest(count).index]
    shown = shown.sort_values("elo", ascending=ascending)
    is_shapley = isinstance(table, Table) and table.kind == SHARES
    label = "Shapley share in Elo" if is_shapley else "Elo"
    if shown.elo_low.isna().all():
        label += ", from one seed and so with no interval"
    else:
        label += ", with 95% interval\nHollow if it includes zero"
    if len(shown) < len(table):
        label += f". The {len(shown)} largest of {len(table):,}"
    drawing.forest(ax, shown.family, shown.elo, shown.elo_low, shown.elo_high, label)
    drawing.title(ax, table)
    return ax


def interactions(result: Shares | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Which pairs of families overlap and which need each other, from `shapley`."""
    table = result.interactions if isinstance(result, Shares) else result
    names = table.conditions["families"]
    if len(names) < 2:
        return axes(ax, "One family has no interactions", "")
    pairs = table.set_index("family")
    matrix = pd.DataFrame(np.nan, names[1:], names[:-1])
    is_doubtful = np.zeros(matrix.shape, bool)
    for row, column in zip(*np.tril_indices(len(matrix)), strict=True):
        pair = pairs.loc[f"{names[column]}{PAIR_JOINER}{names[row + 1]}"]
        matrix.iloc[row, column] = pair.elo
        is_doubtful[row, column] = pair.elo_low <= 0 <= pair.elo_high
    ax = axes(ax, "", "", _SQUARE)
    largest = max(table.elo.abs(), default=1.0) or 1.0
    meaning = "Elo, negative where they overlap"
    if is_doubtful.any():
        meaning += "\nUncolored if the 95% interval includes zero"
    drawing.heat_map(ax, matrix, (-largest, largest), "{:z.0f}".format, meaning, is_doubtful)
    drawing.title(ax, table)
    return ax


def size_curve(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Elo against the number of weights, from `simplify`."""
    ax = axes(ax, "Weights", "Elo over the full weights, with 95% interval")
    table = table.sort_values("size")
    ax.axhline(0, color=GRAY, linewidth=1)
    arms = table.elo - table.elo_low, table.elo_high - table.elo
    ax.errorbar(table["size"], table.elo, np.abs(arms), fmt="none", color=COLORS[0], capsize=3)
    drawing.line(ax, table["size"], table.elo, **next(drawing.styles()))
    ax.set_xscale("log")
    # Of sizes so close that their labels would collide, the first is named.
    ticks, least = [table["size"].min()], (table["size"].max() / table["size"].min()) ** 0.12
    for size in table["size"]:
        ticks += [size] if size > least * ticks[-1] else []
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    drawing.title(ax, table)
    return ax


def sweep(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The table of `tuning.sweep`, with its 95% band."""
    ax = axes(ax, plain(getattr(table, "title", "Value")), "Elo over the unchanged values")
    table = table.sort_values("value")
    ax.axhline(0, color=GRAY, linewidth=1)
    drawing.band(
        ax, table.value, table.elo, table.elo_low, table.elo_high, **next(drawing.styles())
    )
    return ax


def cross_table(tournament: Tournament, ax: Axes | None = None) -> Axes:
    """Each row player's percentage of the points against each column player."""
    ax = axes(ax, "", "", _SQUARE)
    meaning = "Row player's points against the column's (%)"
    drawing.heat_map(ax, 100 * tournament.cross_table, (0, 100), "{:.0f}".format, meaning)
    return ax


def correlations(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The table of `tuning.correlations`."""
    ax = axes(ax, "", "", _SQUARE)
    drawing.heat_map(ax, table, (-1, 1), _short_correlation, "Pearson's correlation")
    drawing.title(ax, table)
    return ax


def _short_correlation(value: float) -> str:
    return f"{value:z.1f}".replace("0.", ".")


def gap_curve(weights: Weights | Sequence[Weights], ax: Axes | None = None) -> Axes:
    """What a row or diagonal adds to the score at each gap, summed over all families.

    Several seeds' weights give 95% bands. The 2003 formula is scaled to meet the curves at gap 2,
    since a gap of 1 is a win in one, which the search sees without the evaluation.
    """
    curves, errors = _over_seeds(gap_values, weights)
    ax = axes(ax, "Space gap (drops needed to fill the line)", "Total effect on the score")
    ax.axhline(0, color=GRAY, linewidth=1)
    for (missing, curve), style in zip(curves.items(), drawing.styles(), strict=False):
        seen = curve.dropna()
        error, label = errors[missing][seen.index], f"Line that misses {missing}"
        drawing.band(ax, seen.index, seen, seen - error, seen + error, label=label, **style)
    if 2 in curves.index:
        gaps = np.linspace(2, curves.index.max(), 60)
        scale = curves.loc[2].abs().max() / gap_value_2003(2)
        formula = [scale * gap_value_2003(gap) for gap in gaps]
        ax.plot(gaps, formula, ":", color="black", label="2003 formula, scaled")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    drawing.legend(ax)
    return ax


def hot_squares(weights: Weights | Sequence[Weights], ax: Axes | None = None) -> Axes:
    """What a column's lowest hot square adds to the score over all families, by row and player.

    Several seeds' weights give 95% error bars.
    """
    values, errors = _over_seeds(hot_square_values, weights)
    ax = axes(ax, "Row, from the bottom", "Total effect of a column's lowest hot square")
    for name, shift, color, hatch in zip(
        SEATS, (-0.19, 0.19), COLORS[1::-1], ("", "//"), strict=True
    ):
        ax.bar(
            values.index + shift,
            values[name],
            0.38,
            yerr=errors[name] if errors[name].any() else None,
            color=color,
            hatch=hatch,
            edgecolor="white",
            label=f"{name.capitalize()} player",
        )
    ax.set_xticks(values.index)
    ax.axhline(0, color=GRAY, linewidth=1)
    drawing.legend(ax)
    return ax


def _over_seeds(
    table_of: Callable[[Weights], pd.DataFrame], weights: Weights | Sequence[Weights]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean of each one's table, and its errors."""
    tables = list(map(table_of, [weights] if isinstance(weights, Weights) else weights))
    stacked, labels = np.array(tables), (tables[0].index, tables[0].columns)
    return pd.DataFrame(stacked.mean(axis=0), *labels), pd.DataFrame(seed_error(stacked), *labels)
