"""The kernel of learning from self-play, which fits weights to rows of features."""

import math

from ck_engine.search.compiler.jit import float32, float64, kernel, uint32
from ck_engine.search.folding import ROWS
from ck_engine.search.structs import Array

# What `descend` keeps of each feature.
WEIGHT, RATE, SQUARES, LARGEST = range(4)


@kernel(float64(ROWS, float64[::1], float32[:, ::1]))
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
