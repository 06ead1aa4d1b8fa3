"""A measured figure with its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine.text import show_as_text


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its 95% interval, which are NaN if it has none.

    >>> print(Estimate(50, 20, 80) - Estimate(10, -30, 50))
    +40.0 Elo (95% interval -10.0 to +90.0)
    """

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, error: float) -> "Estimate":
        return cls(float(value), float(value - error), float(value + error))

    @classmethod
    def across_seeds(cls, seeds: Sequence["Estimate"], same_openings: bool = False) -> "Estimate":
        """The mean over seeds, with Student's t interval. One seed gives no interval.

        A few seeds can agree by luck, so the interval is never narrower than the noise of their
        games. If all seeds played the same openings, the luck of those openings is added.
        """
        values, errors = [seed.value for seed in seeds], [seed.error for seed in seeds]
        if same_openings:
            error = np.hypot(seed_error(values), np.mean(errors))
        else:
            error = np.maximum(seed_error(values), math.hypot(*errors) / len(seeds))
        return cls.around(float(np.mean(values)), float(error))

    @property
    def error(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2

    def row(self, name: str = "elo") -> dict[str, float]:
        """The four columns that a table shows as one figure."""
        ends = {f"{name}_low": self.low, f"{name}_high": self.high}
        return {name: self.value, f"{name}_error": self.error, **ends}

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference of independent estimates. Lopsided intervals stay lopsided."""
        value = self.value - other.value
        below = math.hypot(self.value - self.low, other.high - other.value)
        above = math.hypot(self.high - self.value, other.value - other.low)
        return Estimate(value, value - below, value + above)

    def __str__(self) -> str:
        return f"{self.value:+.1f} Elo (95% interval {self.low:+.1f} to {self.high:+.1f})"

    _repr_pretty_ = show_as_text


def seed_error(values: ArrayLike) -> NDArray[np.float64]:
    """Half of Student's 95% interval for the mean over the first axis. NaN for one seed."""
    from scipy.special import stdtrit  # slow to import, and a match does not need it

    values = np.asarray(values, float)
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)
    return stdtrit(len(values) - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(len(values))
