"""Feature vectors, read off the same compiled board that the search scores."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError
from ck_engine.evaluation.feature_set import NO_CUSTOM, FeatureSet, feature_set, matrix_of
from ck_engine.evaluation.weights import FeatureArray, Floats
from ck_engine.game.packed import NO_MOVE
from ck_engine.game.position import Position
from ck_engine.search.engine import borrowed
from ck_engine.search.folding import read_games, read_terms


def features(
    position: Position | Iterable[Position], seat: int | None = None, of: FeatureSet | None = None
) -> FeatureArray:
    """The feature vector of a position, or a row for each of many, as `seat` sees it.

    The seat defaults to the side to move, and `of` to the built-in features. With custom
    families, pass `of=weights.feature_set()`.

    >>> rows = features([Position("connect4", "1"), Position("connect4", "4")], seat=0)
    >>> rows["paths.missing3"].tolist()
    [3.0, 7.0]
    """
    positions = [position] if isinstance(position, Position) else list(position)
    if of is None and not positions:
        raise InputError("there are no positions to take features from")
    of = feature_set(positions[0].game, NO_CUSTOM) if of is None else of
    matrix, rows = tuple(matrix_of(of)), np.zeros((len(positions), 3, len(of.base)))
    with borrowed(of.game) as engine:
        for row, one in zip(rows, positions, strict=True):
            me = one.turn if seat is None else seat
            engine.load(one, me)
            terms = np.zeros((2, len(of.base)))
            read_terms(engine.record, matrix, terms)
            row[0] = terms[me] - terms[1 - me]
            row[1 + me] -= terms[1 - me]
    result = rows.reshape(-1 if isinstance(position, Position) else (-1, len(of))).view(
        FeatureArray
    )
    result.names = of.names
    return result


def quiet_features(
    of: FeatureSet, moves: NDArray[np.uint16], wanted: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_]]:
    """The first player's base features in positions from games that the engine played.

    `wanted[game, n]` asks for the position after n moves. Returns a row for each one that is
    quiet and unfinished, and which those are.
    """
    taken = wanted & (moves != NO_MOVE)
    rows = np.zeros((int(taken.sum()), len(of.base)))
    with borrowed(of.game) as engine:
        count = read_games(engine.record, tuple(matrix_of(of)), moves, taken, rows)
    return rows[:count], taken
