"""Questions about one set of weights: sweeps, correlations and transfer."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import unknown
from ck_engine.evaluation import (
    DEFENSE,
    SEATS,
    base_name,
    family_of,
    preset,
    select,
)
from tuning.analysis.comparisons import Comparison, Conditions
from tuning.analysis.subject import Source, notes_on, run_of, subject_of
from tuning.fit.positions import column_weights, typical_sample
from tuning.players.parsing import default_limit, game_for
from tuning.study.run import Run
from tuning.table import Table


def sweep(
    source: Source,
    name: str,
    values: Iterable[float],
    *,
    game: Game | str | None = None,
    depth: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Elo against the unchanged values, as one weight or an engine's parameter takes each value.

    For a family or prefix the values are multipliers, and for `defense.first` or `defense.second`
    factors on the opponent's score. `options` are `pairs`, `openings`, `seed`, `workers`,
    `scheduler` and `progress`, as in `play_match`.

    >>> sweep("untuned", "double_threats.stacked", [0, 120], pairs=50).value.tolist()
    [0, 120]
    """
    values, conditions, run = list(values), Conditions(**options), run_of(source)
    if run and run.parameters is not None:
        board, title = game_for(game, run), name
        comparisons = _engine_variants(run, name, values, board, depth)
        facts = {"source": run.name, "game": board, "limit": run.player(board).limit or None}
    else:
        subject = subject_of(source, game, depth)
        variants = [_varied(subject.weights, name.strip().lower(), it) for it in values]
        where = subject.weights, subject.game, subject.search_limit
        comparisons = [Comparison.of(variant, *where) for variant in variants]
        facts, title = subject.conditions, name if name in subject.weights else f"factor on {name}"
    matches = conditions.compare(run, "Sweeping", comparisons, len(values))
    rows = [{"value": value, **it.row()} for value, it in zip(values, matches, strict=True)]
    notes = ["Logistic Elo against the unchanged values, with 95% intervals.", *notes_on(run)]
    if forfeits := sum(len(match.forfeit_reasons) for match in matches):
        notes.append(f"{forfeits:,} of the games were forfeited.")
    return Table.of(rows, title, notes, **facts, **conditions.facts(matches))


def _engine_variants(
    run: Run, name: str, values: list[float], game: Game, depth: int | None
) -> list[Comparison]:
    declared = run.study.parameters
    assert isinstance(declared, dict)
    if name not in declared:
        raise unknown("parameter", name, declared)
    if depth is not None:
        raise InputError("an engine of your own sets its own depth")
    comparisons, is_whole = [], declared[name].get("integer")
    for value in values:
        if is_whole and value != int(value):
            raise InputError(f"{name} is a whole number, and cannot be {value}")
        number = int(value) if is_whole else float(value)
        variant = replace(run.player(game, changed={name: number}), name=f"{name}={number}")
        comparisons.append(Comparison(variant, run.player(game), game))
    return comparisons


def _varied(weights: Weights, name: str, value: float) -> Weights:
    factors = {
        f"{DEFENSE}.{seat}": factor for seat, factor in zip(SEATS, weights.defense, strict=True)
    }
    if name in factors:
        return weights.with_defense(*(factors | {name: value}).values())
    names = select(weights, [name])
    if name not in weights:
        chosen = set(names)
        is_scaled = [it in chosen or base_name(it) in chosen for it in weights]
        return weights.with_array(np.where(is_scaled, value, 1) * weights.array)
    # The defensive copies follow, so that the opponent's terms stay in the same proportion.
    follows = {
        f"{seat}.{name}": (factor - 1) * (value - weights[name]) for seat, factor in factors.items()
    }
    return weights.replace(
        {name: value} | {it: weights[it] + step for it, step in follows.items() if it in weights}
    )


def transfer(
    source: Source,
    *,
    games: Iterable[Game | str] | None = None,
    depths: Iterable[int] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Elo over `winpaths` in other games and at other depths. `options` are those of `sweep`.

    >>> transfer("untuned", games=["8x7k4"], depths=[2, 3], pairs=50).depth.tolist()
    [2, 3]
    """
    games = [Game.parse(game) for game in games or ()]
    subject = subject_of(source, games[0] if games else None)
    limits = [Limit(depth=depth) for depth in depths or ()] or [subject.limit]
    comparisons = []
    for game, given in itertools.product(games or [subject.game], limits):
        subject.weights.check_rules(game)
        limit = given or default_limit(game)
        comparisons.append(Comparison.of(subject.weights, preset("winpaths", game), game, limit))
    conditions = Conditions(**options)
    matches = conditions.compare(subject.run, "Transferring", comparisons, len(comparisons))
    rows = [
        {"game": str(it.game), "depth": it.variant.limit.depth, **match.row()}
        for it, match in zip(comparisons, matches, strict=True)
    ]
    facts = (
        subject.conditions
        | conditions.facts(matches)
        | {
            "game": " or ".join(dict.fromkeys(str(it.game) for it in comparisons)),
            "limit": " or ".join(dict.fromkeys(str(it.variant.limit) for it in comparisons)),
        }
    )
    notes = ["Logistic Elo with 95% intervals. Both sides have the same limit.", *subject.notes]
    return Table.of(rows, "Against winpaths", notes, **facts)


def correlations(
    source: Source, by: str = "family", *, game: Game | str | None = None
) -> pd.DataFrame:
    """Correlations over typical positions, between families' scores or between weighted features.

    Tuples count as one, by their summed score.

    >>> float(correlations("untuned").loc["gap", "gap"].round(6))
    1.0
    """
    if by not in ("family", "feature"):
        raise InputError(f"by must be family or feature, not {by!r}")
    subject = subject_of(source, game)
    sample, weights = typical_sample(subject.game_weights), column_weights(subject.game_weights)
    used = np.flatnonzero(weights)
    values = pd.DataFrame(sample.features[:, used].toarray(), columns=np.take(sample.names, used))
    if by == "family":
        values = (values * weights[used]).T.groupby(family_of, sort=False).sum().T
    values = values.loc[:, np.ptp(values.to_numpy(), axis=0) > 0]
    matrix = np.corrcoef(values.to_numpy().T) if values.shape[1] else None
    table = pd.DataFrame(matrix, values.columns, values.columns)
    title = f"Correlations by {by}, over typical positions"
    return Table.of(table, title, source=subject.name, game=subject.game, positions=len(values))
