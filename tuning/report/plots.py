"""Pictures. Each function draws on the axes given, or on new ones, and returns them.

A table may be any part of one, several joined by `concat`, or a mapping from labels to tables.
Each of its boards, limits or sources is then a series. New figures are as wide as a paper's
column. Drawing sets Matplotlib's PDF and PostScript fonts to TrueType, and changes no other
setting.

>>> hot_squares(weights_for("tuned")).get_xlabel()
'Row, from the bottom'
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ck_engine import InputError, Weights
from ck_engine.evaluation import SEATS, gap_value_2003
from tuning.analysis.curves import gap_values, hot_square_values
from tuning.analysis.shapley import PAIR_JOINER, Shares
from tuning.analysis.weight_tables import weight_table
from tuning.arena.tournament import Tournament
from tuning.report import drawing
from tuning.report.drawing import COLORS, COLUMN, GRAY, axes, plain
from tuning.report.paths import weight_paths
from tuning.stats.estimate import Estimate, seed_error
from tuning.study.run import Run
from tuning.study.watching import stages
from tuning.table import Table, tidy
from tuning.table.columns import columns_of
from tuning.table.conditions import MEASURES, SHARES, series_names

__all__ = [
    "ablation",
    "correlations",
    "cross_table",
    "gap_curve",
    "hot_squares",
    "interactions",
    "learning_curve",
    "race",
    "shares",
    "size_curve",
    "sweep",
    "weight_history",
    "weights",
]

Runs = Run | Sequence[Run]
Tables: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame]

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


def race(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Elo against tuning games, with 95% bands, from the table of a race at several budgets."""
    if "budget" not in table:
        raise InputError("this plot needs the table of a race at several budgets")
    ax = axes(ax, "Tuning games", "Elo, with 95% band")
    groups = table.groupby("optimizer", sort=False)
    for (name, rows), style in zip(groups, drawing.styles(), strict=False):
        interval = rows.elo_low, rows.elo_high
        drawing.band(ax, rows.budget, rows.elo, *interval, label=plain(name), **style)
    budgets = table.budget.unique()
    ax.set_xscale("log")
    ax.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    ax.set_xticks([], minor=True)
    drawing.legend(ax, _heading(tidy(table)))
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


def weights(table: Tables | Mapping[str, Runs], ax: Axes | None = None, top: int = 25) -> Axes:
    """The `top` most influential features of `weight_table`, with any errors as bars."""
    if isinstance(table, Mapping):
        table = {
            label: own if isinstance(own, pd.DataFrame) else weight_table(own)
            for label, own in table.items()
        }
    rows = _rows(table, "feature", "weight")
    # Each series lists its own features, the most influential first.
    places = rows.groupby("series").cumcount().groupby(rows.feature, sort=False).min()
    ax, count = drawing.forest_axes(ax, min(len(places), top), rows.series.nunique())
    shown = _of_names(rows, "feature", places.nsmallest(count).index)
    errors = shown.get("weight_error", np.nan)
    label = "Weight, with 95% interval" if "weight_error" in rows else "Weight"
    ends = {"low": shown.weight - errors, "high": shown.weight + errors}
    drawn = drawing.forest(ax, shown.assign(name=shown.feature, value=shown.weight, **ends), label)
    if "influence" in shown and len(shown) == count > 0:
        (column,) = columns_of(shown[["influence"]])
        drawing.right_column(ax, "Influence on the score", drawn, column.cells)
    drawing.legend(ax)
    return ax


def ablation(table: Tables, ax: Axes | None = None) -> Axes:
    """Each Elo in `ablate`'s table, with its interval. A long table shows its largest effects."""
    rows = _rows(table, "family", "elo").in_order()
    sizes = rows.elo.abs().groupby(rows.family, sort=False).max()
    ax, count = drawing.forest_axes(ax, len(sizes), rows.series.nunique())
    shown = _of_names(rows, "family", sizes.index[sizes.index.isin(sizes.nlargest(count).index)])
    label = "Shapley share in Elo" if rows.measures() == [MEASURES[SHARES]] else "Elo"
    if shown.elo_low.notna().any():
        label += ", with 95% interval\nHollow if it includes zero"
    elif "seeds" in shown:
        label += ", from one seed and so with no interval"
    if count < len(sizes):
        label += f". The {count} largest of {len(sizes):,}"
    points = shown.assign(
        name=shown.family, value=shown.elo, low=shown.elo_low, high=shown.elo_high
    )
    drawing.forest(ax, points, label)
    drawing.legend(ax, _heading(rows))
    return ax


def shares(result: Shares | Tables | Mapping[str, Shares], ax: Axes | None = None) -> Axes:
    """Each family's Shapley share, from `shapley`."""
    return ablation(_part(result, "shares"), ax)


def interactions(result: Shares | Tables | Mapping[str, Shares], ax: Axes | None = None) -> Axes:
    """Which pairs of families overlap and which need each other, from `shapley`.

    One board at one limit gives a heat map. Several give a row for each pair.
    """
    table = _part(result, "interactions")
    rows = _rows(table, "family", "elo")
    if rows.empty:
        return axes(ax, "One family has no interactions", "")
    if rows.series.nunique() > 1:
        return ablation(table, ax)
    pairs = [pair.split(PAIR_JOINER) for pair in rows.family]
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    matrix = pd.DataFrame(np.nan, names[1:], names[:-1])
    is_doubtful = np.zeros(matrix.shape, bool)
    for pair, row in zip(pairs, rows.itertuples(), strict=True):
        across, down = sorted(map(names.index, pair))
        matrix.iloc[down - 1, across] = row.elo
        is_doubtful[down - 1, across] = row.elo_low <= 0 <= row.elo_high
    ax, largest = axes(ax, "", "", _SQUARE), rows.elo.abs().max() or 1.0
    meaning = "Elo, negative where they overlap"
    if is_doubtful.any():
        meaning += "\nUncolored if the 95% interval includes zero"
    drawing.legend(ax, _heading(rows))
    drawing.heat_map(ax, matrix, (-largest, largest), "{:z.0f}".format, meaning, is_doubtful)
    return ax


def size_curve(table: Tables, ax: Axes | None = None) -> Axes:
    """Elo against the number of weights, from `simplify`."""
    ax = axes(ax, "Weights", "Elo over the full weights, with 95% interval")
    rows = _rows(table, "size", "elo")
    _curves(ax, rows, "size")
    ax.set_xscale("log")
    # Of sizes so close that their labels would collide, the first is named.
    sizes = sorted(rows["size"])
    ticks, least = sizes[:1], (sizes[-1] / sizes[0]) ** 0.12
    for size in sizes:
        ticks += [size] if size > least * ticks[-1] else []
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    drawing.legend(ax, _heading(rows))
    return ax


def sweep(table: Tables, ax: Axes | None = None) -> Axes:
    """The table of `tuning.sweep`, with its 95% band."""
    rows = _rows(table, "value", "elo")
    ax = axes(ax, plain(rows.title or "Value"), "Elo over the unchanged values")
    _curves(ax, rows, "value")
    drawing.legend(ax)
    return ax


def _curves(ax: Axes, rows: Table, x: str) -> None:
    ax.axhline(0, color=GRAY, linewidth=1)
    for (name, own), style in zip(
        rows.groupby("series", sort=False), drawing.styles(), strict=False
    ):
        own = own.sort_values(x)
        drawing.band(ax, own[x], own.elo, own.elo_low, own.elo_high, label=plain(name), **style)
        ax.vlines(own[x], own.elo_low, own.elo_high, color=style["color"], linewidth=0.8)


def _rows(table: Any, key: str, figure: str) -> Table:
    """The rows of any table or tables, each with its `series` and the ends of its Elo."""
    rows = tidy(table)
    if lacking := [name for name in (key, figure) if name not in rows]:
        raise InputError(f"this plot needs a table with a column named {lacking[0]}")
    rows["series"] = series_names(rows, key)
    for end, sign in (("elo_low", -1), ("elo_high", 1)):
        if figure == "elo" and end not in rows:
            rows[end] = rows.elo + sign * rows.get("elo_error", np.nan)
    return rows


def _of_names(rows: Table, key: str, names: pd.Index) -> Table:
    """The rows with these names, in that order."""
    return rows.iloc[[at for name in names for at in np.flatnonzero(rows[key] == name)]]


def _part(result: Any, name: str) -> Any:
    if isinstance(result, Mapping):
        return {label: _part(own, name) for label, own in result.items()}
    return getattr(result, name) if isinstance(result, Shares) else result


def _heading(table: Table) -> str:
    """The title, with the game and the limit if all rows share them."""
    facts = table.conditions
    where = ", ".join(facts[name] for name in ("game", "limit") if name in facts)
    where = where.replace(" ", "\N{NO-BREAK SPACE}")
    title = table.title if len(table.measures()) < 2 else ""  # or else the series name them
    return f"{title} ({where})" if title and where else title or where


def cross_table(tournament: Tournament, ax: Axes | None = None) -> Axes:
    """Each row player's percentage of the points against each column player."""
    ax = axes(ax, "", "", _SQUARE)
    meaning = "Row player's points against the column's (%)"
    drawing.heat_map(ax, 100 * tournament.cross_table, (0, 100), "{:.0f}".format, meaning)
    return ax


def correlations(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The table of `tuning.correlations`."""
    ax = axes(ax, "", "", _SQUARE)
    drawing.legend(ax, _heading(tidy(table)))
    drawing.heat_map(ax, table, (-1, 1), _short_correlation, "Pearson's correlation")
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
