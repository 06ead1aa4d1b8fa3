"""Between features and states: weights fold into score tables, and states add up to features."""

import numpy as np

from ck_engine.evaluation.feature_set import Matrix
from ck_engine.game.rules import NEUTRAL
from ck_engine.search.board import advance, clear, list_entries, prepare
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    boolean,
    float32,
    float64,
    helper,
    inlined,
    int32,
    int64,
    kernel,
    tuple_of,
    uint16,
    uint32,
    void,
)
from ck_engine.search.structs import MAX_EVALUATION, Array, Struct

# The fields of evaluation.feature_set.Matrix.
_MATRIX = tuple_of((int32[:, ::1], int32[::1], int32[::1], float64[::1]))
_INTS = int32[::1]
_FOLDING = tuple_of((_INTS, _INTS, float64[::1], int32[:, ::1], _INTS, float64[:, ::1], int64[::1]))
# Compressed sparse rows: where each row starts, and the columns and values of all rows.
ROWS = tuple_of((int64[::1], int32[::1], float32[::1]))
# The tuples' first entries, their steps by [square, piece - 1], and each entry's first column.
_TUPLES = tuple_of((int32[::1], uint16[:, :, ::1], int32[::1]))
# Each tuple's entry; zeros by column; zeros by row of the matrix; room to list a position's rows.
_SCRATCH = tuple_of((uint32[::1], float64[::1], int32[::1], uint32[::1]))


def folding_of(engine: Struct, matrix: Matrix) -> tuple[Array, ...]:
    """The matrix as `fold` reads it fastest, and then scratch space.

    Rows are sorted by length, so that the processor predicts where each ends. Entries of the score
    table that have the same row in every view form a class, whose score is computed once.
    """
    lengths = np.diff(matrix.starts)
    order = np.argsort(lengths, kind="stable")
    place_of = np.argsort(order).astype(np.int32)
    moved = np.argsort(np.repeat(place_of, lengths), kind="stable")
    rows = place_of[matrix.row_of.T[engine["state_of"][: engine["entry_count"]]]].copy()
    _, examples, class_of = np.unique(rows.view("V16"), return_index=True, return_inverse=True)
    return (
        np.cumsum(lengths[order], dtype=np.int32),
        matrix.features[moved],
        matrix.values[moved],
        rows[examples],
        class_of.ravel().astype(np.int32),
        np.empty((len(order), 3)),
        np.empty(len(examples), np.int64),
    )


@inlined
def _view_of(seat: int, turn: int) -> int:
    return 2 * seat + (seat == turn)


@inlined
def _entry(rows: Array, terms: Array, seat: int) -> int:
    """The score of a state with these rows, for a searcher in `seat`, by side to move, packed."""
    packed = 0
    for turn in range(2):
        own = terms[uint32(rows[_view_of(seat, turn)]), 0]
        other = terms[uint32(rows[_view_of(1 - seat, turn)]), 1 + seat]
        packed += int64(own - other) << 32 * turn
    return packed


@kernel(float64(ENGINE_TYPE, _FOLDING, float64[:, ::1], float64))
def fold(engine: Struct, folding: Array, weights: Array, tuple_bound: float) -> float:
    """Fill `engine.scores` as `Tables.scores` would, but faster, and return the scale.

    `folding` comes from `folding_of`, and the other arguments from a `Tables`.
    """
    ends, features, values, rows_of_class, class_of, terms, scores = folding
    largest, start = 0.0, uint32(0)
    for row in range(len(ends)):
        own = first = second = 0.0
        for at in range(start, uint32(ends[row])):
            feature, value = uint16(features[at]), values[at]
            own += weights[0, feature] * value
            first += weights[1, feature] * value
            second += weights[2, feature] * value
        terms[row, 0], terms[row, 1], terms[row, 2] = own, first, second
        largest, start = max(largest, max(abs(own), abs(first), abs(second))), uint32(ends[row])
    scale = 1.0
    if max(largest, tuple_bound) > 1e-290:
        scale = MAX_EVALUATION / (2 * engine.state_count * largest + tuple_bound)
    for row in range(len(ends)):
        for side in range(3):
            terms[row, side] = int64(terms[row, side] * scale)
    for seat in range(2):
        for number in range(len(scores)):
            scores[number] = _entry(rows_of_class[number], terms, seat)
        for entry in range(len(class_of)):
            engine.scores[seat, entry] = scores[uint32(class_of[entry])]
    prepare(engine)
    return scale


@kernel(void(ENGINE_TYPE, _MATRIX, float64[:, ::1]))
def read_terms(engine: Struct, matrix: Array, terms: Array) -> None:
    """Add each seat's terms in the root position to `terms[seat]`."""
    row_of, starts, features, values = matrix
    count = list_entries(engine)
    for seat in range(2):
        rows = row_of[_view_of(seat, int64(engine.frames[0].turn))]
        for index in range(count):
            row = rows[engine.state_of[engine.root_entries[index]]]
            for at in range(starts[row], starts[row + 1]):
                terms[seat, features[at]] += values[at]


@inlined
def _take(totals: Array, column: int, rows: Array, size: int) -> int:
    """Move a total to the end of the rows, which grow by it unless it is zero."""
    _, columns, values = rows
    value, at = totals[column], uint32(size)
    columns[at], values[at], totals[column] = column, value, 0.0
    return size + (value != 0)  # a branch here would be unpredictable


@helper
def _add_base(engine: Struct, matrix: Array, scratch: Array) -> None:
    """Add the root's base features to `totals`.

    Many states share a row of the matrix, and many rows cancel between the seats. So rows are
    counted first, which is several times faster than adding each state's features.
    """
    row_of, starts, features, values = matrix
    _, totals, counts, met = scratch
    states, size = list_entries(engine), 0
    for seat in range(2):
        rows = row_of[_view_of(seat, int64(engine.frames[0].turn))]
        for index in range(states):
            row = met[size] = uint32(rows[uint32(engine.state_of[engine.root_entries[index]])])
            size += counts[row] == 0
            counts[row] += -1 if seat else 1
    for index in range(size):
        row = met[index]
        count, counts[row] = counts[row], 0
        for at in range(uint32(starts[row]), uint32(starts[row + 1])):
            totals[uint32(features[at])] += count * values[at]


@helper
def _add_row(base: int, column_of: Array, turn: int, scratch: Array, rows: Array, size: int) -> int:
    """Move `totals` and the tuples to rows that hold `size` values. Returns their new size."""
    entries, totals, _, _ = scratch
    for column in range(base):
        size = _take(totals, uint32(column), rows, size)
    for entry in entries:
        totals[uint32(column_of[entry] + turn)] += -1.0 if turn else 1.0
    for entry in entries:
        size = _take(totals, uint32(column_of[entry] + turn), rows, size)
    return size


@kernel(void(ENGINE_TYPE, _MATRIX, int64, _TUPLES, uint16[:, ::1], boolean[:, ::1], _SCRATCH, ROWS))
def read_rows(
    engine: Struct,
    matrix: Array,
    base: int,
    tuples: Array,
    moves: Array,
    wanted: Array,
    scratch: Array,
    rows: Array,
) -> None:
    """Write the first player's `base` and tuple features of chosen quiet positions into `rows`.

    `wanted[game, n]` asks for the position after n moves. It is cleared where a player has a win
    in one.
    """
    firsts, steps, column_of = tuples
    root, entries, starts, count = engine.frames[0], scratch[0], rows[0], 0
    for game in range(len(moves)):
        clear(engine)
        for number in range(len(firsts)):
            entries[number] = firsts[number]
        for ply in range(wanted.shape[1]):
            if not wanted[game, ply]:
                continue
            while int64(root.count) < ply:
                move = int64(moves[game, root.count])
                step = steps[move // 2, NEUTRAL - 1 if move % 2 else int64(root.turn)]
                for number in range(len(firsts)):
                    entries[number] += step[number]
                advance(engine, move)
            if root.wins:
                wanted[game, ply] = False
                continue
            _add_base(engine, matrix, scratch)
            starts[count + 1] = _add_row(base, column_of, ply % 2, scratch, rows, starts[count])
            count += 1
