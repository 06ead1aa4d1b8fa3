"""Tables that describe weights, without playing any match."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import base_of, family_of, tuples_of
from tuning.analysis.fit_errors import fit_errors
from tuning.analysis.source import SourceLike, Subject, open_source
from tuning.arena.playing import told_apart
from tuning.fit.positions import column_weights, tuple_frequencies, typical_sample
from tuning.stats.estimate import seed_error
from tuning.table import Table

Sources = SourceLike | Sequence[SourceLike]


def count_of(weights: Weights) -> str:
    """How many weights there are. Every count leaves the defensive copies out."""
    values = np.append(base_of(weights), tuples_of(weights))
    count, used = len(values), np.count_nonzero(values)
    return f"{count:,} weights" + (f", of which {used:,} are not zero" if used < count else "")


def weight_table(source: Sources | Mapping[str, Sources], game: Game | str | None = None) -> Table:
    """The weights that are not zero, except tuples, with the most influential first.

    `influence` is a weight's size times its feature's spread over typical positions. Runs that
    differ only in their seeds give their mean and its 95% error. A single run of `regression` also
    has errors. Other sources stand side by side, under their names or a mapping's labels.

    >>> weight_table("winpaths").feature.tolist()
    ['paths.missing3', 'paths.missing2', 'paths.missing1', 'paths.empty']
    """
    labelled = source.items() if _has_labels(source) else [(None, source)]  # type: ignore[union-attr]
    studies: dict[object, list[Subject]] = {}
    for label, own in labelled:
        for given in [own] if isinstance(own, str) or not isinstance(own, Sequence) else own:
            one = open_source(given, game)  # type: ignore[arg-type]
            one = replace(one, name=str(label or one.name))
            studies.setdefault((label, _study_of(one) or len(studies)), []).append(one)
    if not studies:
        raise InputError("give one or more weights")
    names = told_apart([seeds[0].name for seeds in studies.values()])
    tables = list(map(_of_one_study, names, studies.values()))
    table = pd.concat(tables, ignore_index=True)
    if len(tables) > 1:
        table.notes = [f"{own.title}. {' '.join(own.notes)}" for own in tables]
        table.notes += ["Scaling all weights changes no move, so compare their ratios."]
        table.title = "Weights, side by side"
    return table


def _has_labels(source: object) -> bool:
    return isinstance(source, Mapping) and not isinstance(source, Weights)


def _study_of(source: Subject) -> str | None:
    """What the seeds of one study have in common. Only a run can tell."""
    if not (run := source.run):
        return None
    identity = run.journal.header.identity | {"seed": None}
    return json.dumps(
        [identity, run.study.minutes or run.study.games, run.study.optimizers], default=str
    )


def _of_one_study(name: str, opened: list[Subject]) -> Table:
    first, weights = opened[0], opened[0].game_weights
    values = np.array([base_of(one.game_weights) for one in opened])
    base = weights.feature_set().base
    table = pd.DataFrame(
        {"feature": [feature.name for feature in base], "weight": values.mean(axis=0)}
    )
    if len(values) > 1:
        table["weight_error"] = seed_error(values)
        note = f"The mean of {len(values)} sets of weights, with Student's 95% error across them."
    elif (
        first.run and first.game == first.run.game and (errors := fit_errors(first.run)) is not None
    ):
        table["weight_error"] = errors
        note = "Errors (95%) are how far another seed would move a weight, judged from the fit."
    else:
        note = "The weights have no intervals, since those take several seeds of a study."
    features = typical_sample(weights).features[:, :-1]
    variances = (features**2).mean(axis=0) - features.mean(axis=0) ** 2
    table["influence"] = table.weight.abs() * np.sqrt(np.maximum(variances, 0))
    table["meaning"] = [feature.meaning for feature in base]
    table = table[values.any(axis=0)].sort_values("influence", ascending=False, kind="stable")
    title = f"{name}: {count_of(weights)}"
    return Table.of(table.reset_index(drop=True), title, [note], source=name, game=first.game)


def tuple_table(weights: Weights, count: int) -> Table:
    """The tuples whose presence or absence moves the score most."""
    shares = np.minimum(tuple_frequencies(weights), 1)
    values, names = tuples_of(weights), weights.feature_set().tuple_family.names
    # Each tuple is for one side to move, which it is in half of the positions.
    influence = np.abs(values) * np.sqrt(np.maximum(shares * (1 - 2 * shares), 0))
    top = [at for at in np.argsort(-influence, kind="stable")[:count] if influence[at]]
    return Table(
        {"feature": [names[at] for at in top], "weight": values[top], "influence": influence[top]}
    )


def typed_table(weights: Weights) -> Table:
    """The few whole numbers of a simplified evaluation, in the order of their features."""
    base = zip(weights.feature_set().base, base_of(weights), strict=True)
    rows = [(feature.name, int(weight), feature.meaning) for feature, weight in base if weight]
    table = pd.DataFrame(rows, columns=["feature", "weight", "meaning"])
    return Table.of(
        table,
        f"{len(rows)} weights: {weights.source['verdict']}".rstrip("."),
        game=weights.game,
        limit=weights.source["limit"],
    )


def correlations(
    source: SourceLike, by: str = "family", *, game: Game | str | None = None
) -> Table:
    """Correlations over typical positions, between families' scores or between weighted features.

    Tuples count as one, by their summed score.

    >>> float(correlations("untuned").loc["gap", "gap"].round(6))
    1.0
    """
    if by not in ("family", "feature"):
        raise InputError(f"by must be family or feature, not {by!r}")
    opened = open_source(source, game)
    sample, weights = typical_sample(opened.game_weights), column_weights(opened.game_weights)
    used = np.flatnonzero(weights)
    values = pd.DataFrame(sample.features[:, used].toarray(), columns=np.take(sample.names, used))
    if by == "family":
        values = (values * weights[used]).T.groupby(family_of, sort=False).sum().T
    values = values.loc[:, np.ptp(values.to_numpy(), axis=0) > 0]
    matrix = np.corrcoef(values.to_numpy().T) if values.shape[1] else None
    table = pd.DataFrame(matrix, values.columns, values.columns)
    between = "families' scores" if by == "family" else "features' values"
    title = f"Correlations between {between}, over typical positions"
    facts = {"source": opened.name, "game": opened.game, "positions": len(values)}
    return Table.of(table, title, [], **facts)[
        table.columns
    ]  # a matrix has no room for more columns
