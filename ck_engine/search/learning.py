"""The kernels of learning from self-play: read games' features, and fit to them."""

import math

from numba import boolean, float32, float64, int32, types, void

from ck_engine.game.rules import NEUTRAL
from ck_engine.search.board import advance, clear
from ck_engine.search.folding import MATRIX, add_terms
from ck_engine.search.jit import helper, inlined, int64, kernel, uint16, uint32
from ck_engine.search.records import ENGINE_TYPE, Record

# Compressed sparse rows: where each row starts, and the columns and values of all rows.
_ROWS = types.Tuple((int64[::1], int32[::1], float32[::1]))
# The tuples' first entries, their steps by [square, piece - 1], and each entry's first column.
_TUPLES = types.Tuple((int32[::1], uint16[:, :, ::1], int32[::1]))
# What `descend` keeps of each feature.
WEIGHT, RATE, SQUARES, LARGEST = range(4)


@inlined
def _take(totals: Record, column: int, rows: Record, size: int) -> int:
    """Move a total to the end of the rows, which grow by it unless it is zero."""
    _, columns, values = rows
    value = totals[column]
    columns[size], values[size], totals[column] = column, value, 0.0
    return size + (value != 0)  # a branch here would be unpredictable


@helper
def _add_row(
    engine: Record,
    matrix: Record,
    column_of: Record,
    entries: Record,
    totals: Record,
    rows: Record,
    size: int,
    base: int,
) -> int:
    """Append the root's features to rows that hold `size` values. Returns their new size."""
    add_terms(engine, matrix, totals, totals, -1.0)
    for column in range(base):
        size = _take(totals, uint32(column), rows, size)
    turn = int64(engine.frames[0].turn)
    for entry in entries:
        totals[uint32(column_of[entry] + turn)] += -1.0 if turn else 1.0
    for entry in entries:
        size = _take(totals, uint32(column_of[entry] + turn), rows, size)
    return size


@kernel(
    void(
        ENGINE_TYPE,
        MATRIX,
        int64,
        _TUPLES,
        uint16[:, ::1],
        boolean[:, ::1],
        uint32[::1],
        float64[::1],
        _ROWS,
    )
)
def read_rows(
    engine: Record,
    matrix: Record,
    base: int,
    tuples: Record,
    moves: Record,
    wanted: Record,
    entries: Record,
    totals: Record,
    rows: Record,
) -> None:
    """Write the first player's `base` and tuple features of chosen quiet positions into `rows`.

    `wanted[game, n]` asks for the position after n moves. It is cleared where a player has a win
    in one. `entries` is scratch space by tuple, and `totals` is zeros by column.
    """
    firsts, steps, column_of = tuples
    root, starts, count = engine.frames[0], rows[0], 0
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
            size = starts[count]
            starts[count + 1] = _add_row(
                engine, matrix, column_of, entries, totals, rows, size, base
            )
            count += 1


@kernel(float64(_ROWS, float64[::1], float32[:, ::1]))
def descend(rows: Record, targets: Record, state: Record) -> float:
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
