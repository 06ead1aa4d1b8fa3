"""Tables that describe weights, without playing any match."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import base_of, family_of, tuples_of
from tuning.analysis.fit_errors import fit_errors
from tuning.analysis.source import SourceLike, open_source
from tuning.fit.positions import column_weights, tuple_frequencies, typical_sample
from tuning.stats.estimate import seed_error
from tuning.table import Table


def count_of(weights: Weights) -> str:
    """How many weights there are. Every count leaves the defensive copies out."""
    values = np.append(base_of(weights), tuples_of(weights))
    count, used = len(values), np.count_nonzero(values)
    return f"{count:,} weights" + (f", of which {used:,} are not zero" if used < count else "")


def weight_table(
    source: SourceLike | Sequence[SourceLike], game: Game | str | None = None
) -> Table:
    """The weights that are not zero, except tuples, with the most influential first.

    `influence` is a weight's size times its feature's spread over typical positions. For several
    runs of one study, the table has their mean and its 95% error. A single run of `regression` also
    has errors.

    >>> weight_table("winpaths").feature.tolist()
    ['paths.missing3', 'paths.missing2', 'paths.missing1', 'paths.empty']
    """
    sources = [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    opened = [open_source(given, game) for given in sources]
    if len({one.game_weights.names for one in opened}) != 1:
        raise InputError("give one or more weights, all with the same game and features")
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
    title = f"{first.name}: {count_of(weights)}"
    return Table.of(table.reset_index(drop=True), title, [note], game=first.game)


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
    return Table.of(table, title, source=opened.name, game=opened.game, positions=len(values))
