"""Questions about one set of weights: sweeps, correlations, transfer and importances."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.evaluation import DEFENSE, SEATS, base_of, family_of, preset, select
from tuning.analysis.comparisons import Comparison, Conditions
from tuning.analysis.subject import Source, subject_of
from tuning.arena.players import default_limit
from tuning.optimizers.space import survey
from tuning.study.record import Record
from tuning.study.run import Run, match_row


def sweep(
    source: Source,
    name: str,
    values: Iterable[float],
    *,
    game: Game | str | None = None,
    depth: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Elo against the unchanged weights as one weight takes each value.

    For a family or prefix the values are multipliers, and for `defense.first` or `defense.second`
    factors on the opponent's score. `options` are `pairs`, `openings`, `seed`, `workers`,
    `scheduler` and `progress`, as in `play_match`.

    >>> sweep("untuned", "double_threats.stacked", [0, 120], pairs=50).value.tolist()
    [0, 120]
    """
    subject, values = subject_of(source, game), list(values)
    limit = subject.search_limit if depth is None else Limit(depth=depth)
    variants = [_varied(subject.weights, name.strip().lower(), value) for value in values]
    comparisons = [
        Comparison(variant, subject.weights, subject.game, limit) for variant in variants
    ]
    matches = Conditions(**options).compare(subject, "Sweeping", comparisons)
    table = pd.DataFrame(
        [{"value": value, **match_row(match)} for value, match in zip(values, matches, strict=True)]
    )
    table.attrs["title"] = name if name in subject.weights else f"factor on {name}"
    return table


def _varied(weights: Weights, name: str, value: float) -> Weights:
    factors = {
        f"{DEFENSE}.{seat}": factor for seat, factor in zip(SEATS, weights.defense, strict=True)
    }
    if name in factors:
        return weights.with_defense(*(factors | {name: value}).values())
    names = select(weights, [name])
    if name not in weights:
        names += (
            []
            if family_of(name) == DEFENSE
            else select(weights, [f"{seat}.{name}" for seat in factors])
        )
        return weights.replace({it: value * weights[it] for it in names})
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
        comparisons.append(Comparison(subject.weights, preset("winpaths", game), game, limit))
    matches = Conditions(**options).compare(subject, "Transferring", comparisons)
    return pd.DataFrame(
        [
            {"game": str(it.game), "depth": it.limit.depth, **match_row(match)}
            for it, match in zip(comparisons, matches, strict=True)
        ]
    )


def correlations(
    source: Source, by: str = "family", *, game: Game | str | None = None
) -> pd.DataFrame:
    """Correlations over typical positions, between families' scores or between weighted features.

    >>> float(correlations("untuned").loc["gap", "gap"].round(6))
    1.0
    """
    if by not in ("family", "feature"):
        raise InputError(f"by must be family or feature, not {by!r}")
    weights = subject_of(source, game).weights
    size = len(base_of(weights))
    values = pd.DataFrame(survey(weights), columns=weights.names[:size])
    if by == "family":
        values = (values * weights.array[:size]).T.groupby(family_of, sort=False).sum().T
    else:
        values = values.loc[:, weights.array[:size] != 0]
    return values.loc[:, np.ptp(values.to_numpy(), axis=0) > 0].corr()


def importances(run: Run) -> pd.Series:
    """Optuna's importance of each parameter, for a run of the `optuna` optimizer.

    >>> from tuning import Study, tune
    >>> run = tune(Study(optimizer="optuna", games=3000, depth=2), "runs/optuna")
    >>> round(float(importances(run).sum()), 6)
    1.0
    """
    import optuna

    from tuning.study.journal import searched_trials

    trials = searched_trials(Record(run.path))
    if sum(trial.state == optuna.trial.TrialState.COMPLETE for trial in trials) < 2:
        raise InputError(f"{run.path}: importances need a run of the optuna optimizer")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    study.add_trials(trials)
    return pd.Series(optuna.importance.get_param_importances(study), name="importance")
