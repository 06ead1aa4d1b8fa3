"""Feature vectors, read off the same compiled board that the search scores."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError
from ck_engine.evaluation.feature_array import FeatureArray, named
from ck_engine.evaluation.feature_set import (
    NO_CUSTOM,
    FeatureSet,
    feature_set,
    matrix_of,
    tuple_terms,
)
from ck_engine.evaluation.weights import Floats
from ck_engine.game.packed import NO_MOVE, cells_after
from ck_engine.game.position import Position
from ck_engine.search.engine import borrowed
from ck_engine.search.folding import read_games, read_terms


def features(
    position: Position | Iterable[Position], seat: int | None = None, of: FeatureSet | None = None
) -> FeatureArray:
    """The feature vector of a position, or a row for each of many, as `seat` sees it.

    The seat defaults to the side to move, and `of` to the built-in features. With custom
    families or tuples, pass `of=weights.feature_set()`.

    >>> rows = features([Position("connect4", "1"), Position("connect4", "4")], seat=0)
    >>> rows["paths.missing3"].tolist()
    [3.0, 7.0]
    """
    positions = [position] if isinstance(position, Position) else list(position)
    if of is None and not positions:
        raise InputError("there are no positions to take features from")
    of = feature_set(positions[0].game, NO_CUSTOM) if of is None else of
    # [position, seat, feature]
    matrix, terms = tuple(matrix_of(of)), np.zeros((len(positions), 2, len(of.base)))
    turns = np.array([one.turn for one in positions], np.int64)
    with borrowed(of.game) as engine:
        for one, its_terms in zip(positions, terms, strict=True):
            engine.load(one, one.turn if seat is None else seat)
            read_terms(engine.record, matrix, its_terms)
    cells = np.frombuffer(b"".join(one.cells for one in positions), np.uint8).reshape(
        -1, of.game.area
    )
    terms[:, :, [it.feature for it in of.over_tuples]] = tuple_terms(of, cells, turns)
    rows, size = np.zeros((len(positions), len(of))), len(of.base)
    tuples = 3 * size + of.tuple_family.find(cells, turns)
    for row, its_terms, its_tuples, turn in zip(rows, terms, tuples, turns, strict=True):
        me = turn if seat is None else seat
        row[:size] = its_terms[me] - its_terms[1 - me]
        row[(1 + me) * size : (2 + me) * size] -= its_terms[1 - me]
        np.add.at(row, its_tuples, 1 if me == turn else -1)
    return named(rows[0] if isinstance(position, Position) else rows, of.names, of.game)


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
    if of.over_tuples:
        games, counts = np.nonzero(taken)
        terms = tuple_terms(of, cells_after(of.game, moves[games], counts), counts % 2)
        rows[:count, [it.feature for it in of.over_tuples]] = terms[:, 0] - terms[:, 1]
    return rows[:count], taken
