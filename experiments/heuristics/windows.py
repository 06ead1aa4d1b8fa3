"""A first heuristic for Connect Four, with badly chosen constants."""

import numpy as np

STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
RUNS = [
    [(y + i * dy, x + i * dx) for i in range(4)] for y, x in np.ndindex(6, 7) for dy, dx in STEPS
]
LINES = np.array([run for run in RUNS if all(y < 6 and 0 <= x < 7 for y, x in run)])


def evaluate(board, center=1, one=4, two=3, three=1.0, defense=0.5):
    cells = board[LINES[..., 0], LINES[..., 1]]
    own, other = (cells == 1).sum(axis=1), (cells == -1).sum(axis=1)
    worth = np.array([0, one, two, three, 0])
    lines = worth[own[other == 0]].sum() - defense * worth[other[own == 0]].sum()
    return lines + center * board[:, 3].sum()
