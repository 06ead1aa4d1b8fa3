"""Feature values and scores by position, against which a port of some weights can be checked."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from ck_engine import FeatureSet, Position, Weights, features
from ck_engine.evaluation import is_tuple
from ck_engine.game import replay
from tuning.fit.positions import sample_plies, typical_games
from tuning.table import Table

_CANDIDATES, _POSITIONS, _VALUES_OF_A_FEATURE = 2000, 200, 8


def values_in(position: Position, of: FeatureSet, names: Container[str]) -> dict[str, float]:
    """For the first player. Of the tuples, only those on the board are given."""
    every = zip(of.names, np.asarray(features(position, 0, of)).tolist(), strict=True)
    return {name: value for name, value in every if name in names and (value or not is_tuple(name))}


def value_table(position: Position, values: dict[str, float], weights: Weights | None) -> Table:
    rows = [{"feature": name, "value": value} for name, value in values.items() if value]
    table = pd.DataFrame(rows, columns=["feature", "value"]).convert_dtypes()
    notes = ["The other features are 0."] if len(table) < len(values) else []
    if weights:
        table["weight"] = pd.Series([weights[name] for name in table.feature]).convert_dtypes()
        notes.append(f"The sum of each value times its weight is {score_of(values, weights):.10g}.")
    title = "Features, from the first player's side"
    return Table.of(table, title, notes, game=position.game, board=position.board)


def score_of(values: dict[str, float], weights: Weights) -> float:
    return sum(weights[name] * value for name, value in values.items())


def port_checks(weights: Weights, shown: Sequence[Position]) -> Table:
    """Positions with each feature's value and the score, all for the first player.

    Those `shown` come first. Typical ones follow, among which each feature takes several values.
    """
    of, used = weights.feature_set(), weights.nonzero()
    moves, random = typical_games(weights.game)[0], np.random.default_rng(0)
    places = random.permutation(np.argwhere(sample_plies(moves, _CANDIDATES / len(moves), random)))
    played = [replay(weights.game, moves[row, :ply]) for row, ply in places]
    positions = list(dict.fromkeys([*shown, *played]))
    rows = features(positions, 0, of)
    values = pd.DataFrame({name: rows[name] for name in used})
    chosen = set(range(min(len(shown) + _POSITIONS, len(positions))))
    for name in used:
        chosen.update(values[name].drop_duplicates().index[:_VALUES_OF_A_FEATURE])
    about = pd.DataFrame(
        [(position.moves, position.board, position.turn + 1) for position in positions],
        columns=["moves", "board", "player_to_move"],
    )
    table = about.join(values).assign(score=weights @ rows).loc[sorted(chosen)].convert_dtypes()
    return Table.of(table, "Test positions", game=weights.game)
