"""The kernels of learning from self-play: read games' features, and fit to them."""

import math

from ck_engine.game.rules import NEUTRAL
from ck_engine.search.board import advance, clear, list_entries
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
from ck_engine.search.folding import MATRIX, view_of
from ck_engine.search.structs import Array, Struct

# Compressed sparse rows: where each row starts, and the columns and values of all rows.
_ROWS = tuple_of((int64[::1], int32[::1], float32[::1]))
# The tuples' first entries, their steps by [square, piece - 1], and each entry's first column.
_TUPLES = tuple_of((int32[::1], uint16[:, :, ::1], int32[::1]))
# Each tuple's entry; zeros by column; zeros by row of the matrix; room to list a position's rows.
_SCRATCH = tuple_of((uint32[::1], float64[::1], int32[::1], uint32[::1]))
# What `descend` keeps of each feature.
WEIGHT, RATE, SQUARES, LARGEST = range(4)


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
        rows = row_of[view_of(seat, int64(engine.frames[0].turn))]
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


@kernel(void(ENGINE_TYPE, MATRIX, int64, _TUPLES, uint16[:, ::1], boolean[:, ::1], _SCRATCH, _ROWS))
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


@kernel(float64(_ROWS, float64[::1], float32[:, ::1]))
def descend(rows: Array, targets: Array, state: Array) -> float:
    """One Adagrad step a row, to bring tanh(weights . row) nearer its target.

    `state[feature]` holds its WEIGHT, its RATE, the sum of its gradients' SQUARES and its LARGEST
    value, in which steps are measured. Returns the sum of the squared errors before the steps.
    """
    starts, columns, values = rows
    loss = 0.0
    for row in range(len(targets)):
        first, last = uint32(starts[row]), uint32(starts[row + 1])
        score = float32(0)
        for at in range(first, last):
            score += state[uint32(columns[at]), WEIGHT] * values[at]
        error = float32(targets[row] - math.tanh(score))
        loss += error * error
        for at in range(first, last):
            feature = state[uint32(columns[at])]
            largest = feature[LARGEST] = max(feature[LARGEST], abs(values[at]))
            gradient = error * values[at] / largest
            feature[SQUARES] += gradient * gradient
            feature[WEIGHT] += feature[RATE] * gradient / (largest * math.sqrt(feature[SQUARES]))
    return loss
