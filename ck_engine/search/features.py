"""Feature vectors, read off the same compiled board that the search scores."""

import zlib
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from ck_engine.errors import InputError, quoted
from ck_engine.evaluation.feature_array import FeatureArray, Origin, named
from ck_engine.evaluation.feature_set import (
    NO_CUSTOM,
    FeatureSet,
    feature_set,
    matrix_of,
    tuple_terms,
)
from ck_engine.evaluation.weights import Floats
from ck_engine.game.position import Position
from ck_engine.search.engine_state import borrowed
from ck_engine.search.folding import read_terms


def features(
    position: Position | Iterable[Position], seat: int | None = None, of: FeatureSet | None = None
) -> FeatureArray:
    """The feature vector of a position, or a row for each of many, as `seat` sees it.

    The seat defaults to the side to move, and `of` to the built-in features. To see custom
    families or tuples too, pass `of=weights.feature_set()`.

    >>> rows = features([Position("connect4", "1"), Position("connect4", "4")], seat=0)
    >>> rows["paths.missing3"].tolist()
    [3.0, 7.0]
    """
    is_batch = isinstance(position, Iterable) and not isinstance(position, str)
    positions: list[Any] = list(position) if is_batch else [position]  # type: ignore[arg-type]
    for given in positions:
        if not isinstance(given, Position):
            raise InputError(f"expected a Position, not {quoted(given)}")
    if not isinstance(of, FeatureSet | None):
        raise InputError(f"expected a FeatureSet, as from weights.feature_set(), not {quoted(of)}")
    if of is None and not positions:
        raise InputError("there are no positions to take features from")
    of = feature_set(positions[0].game, NO_CUSTOM) if of is None else of
    rows = _rows(positions, seat, of)
    origins = [
        Origin(partial(features, given, seat), zlib.crc32(row.data))
        for given, row in zip(positions, rows, strict=True)
    ]
    batch = named(rows, of.names, of.game, np.array(origins, object))
    return batch if is_batch else batch[0]


def _rows(positions: list[Position], seat: int | None, of: FeatureSet) -> Floats:
    matrix, size = tuple(matrix_of(of)), len(of.base)
    terms = np.zeros((len(positions), 2, size))  # [position, seat, feature]
    with borrowed(of.game) as engine:
        for position, by_seat in zip(positions, terms, strict=True):
            engine.load(position, position.turn if seat is None else seat)
            read_terms(engine.struct, matrix, by_seat)
    turns = np.array([position.turn for position in positions], np.int64)
    boards = b"".join(position.cells for position in positions)
    cells = np.frombuffer(boards, np.uint8).reshape(-1, of.game.area)
    terms[:, :, [custom.feature for custom in of.over_tuples]] = tuple_terms(of, cells, turns)
    rows = np.zeros((len(positions), len(of)))
    tuples = 3 * size + of.tuple_family.find(cells, turns)
    for row, by_seat, columns, turn in zip(rows, terms, tuples, turns, strict=True):
        me = turn if seat is None else seat
        row[:size] = by_seat[me] - by_seat[1 - me]
        row[(1 + me) * size : (2 + me) * size] -= by_seat[1 - me]
        np.add.at(row, columns, 1 if me == turn else -1)
    return rows
