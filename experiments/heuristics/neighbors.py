"""A heuristic for any board, which likes pieces that touch. Its constants are mere guesses."""

import numpy as np


def evaluate(board, across=1, upward=5, slanted=1, spread=0.5, fading=0.9, mirror=False):
    def pairs(own):
        slants = (own[1:, 1:] & own[:-1, :-1]).sum() + (own[1:, :-1] & own[:-1, 1:]).sum()
        flat, upright = (own[:, 1:] & own[:, :-1]).sum(), (own[1:] & own[:-1]).sum()
        return across * flat + upward * upright + slanted * slants

    height, width = board.shape
    off_center = abs(np.arange(width) - (width - 1) / 2)
    places = fading ** np.arange(height)[::-1] @ board @ off_center
    return pairs(board == 1) - mirror * pairs(board == -1) + spread * places
