"""How optimizers divide a budget, slow down and average."""

import numpy as np

from ck_engine.evaluation import Floats

RATE_EXPONENT = 0.602  # Spall's


def equal_parts(total: int, parts: int) -> list[int]:
    """`total` as a sum of that many parts, as equal as can be."""
    return [(total + part) // parts for part in range(parts)]


def slowing(games: int) -> float:
    """What a learning rate is divided by after so many games, so that any budget can settle."""
    return float((1 + games / 20_000) ** RATE_EXPONENT)


def late_average(path: list[Floats]) -> Floats:
    """The mean of the last third of a noisy path, which is closer to the optimum than its end."""
    return np.mean(path[2 * len(path) // 3 :], axis=0)
