"""The exact generalized sequential probability ratio test, due to Michel Van den Bergh."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from ck_engine import InputError
from ck_engine.errors import unknown
from tuning.stats.elo import NELO_SCALE, Results

Floats = NDArray[np.float64]

MODELS = ("normalized", "logistic")
MAX_BOUND = 2000


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, "the Elo is `elo0`", against H1, "the Elo is `elo1`".

    `alpha` is the rate of accepting H1 wrongly, and `beta` that of accepting H0 wrongly.

    >>> test, result = Sprt(0, 3), Pentanomial([1, 3, 32, 87, 170])
    >>> round(test.llr(result), 2), test.decision(test.llr(result))
    (3.0, 'H1')
    """

    elo0: float
    elo1: float
    model: str = "normalized"
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise unknown("Elo model", self.model, MODELS)
        if not all(isinstance(x, Real) for x in (self.elo0, self.elo1, self.alpha, self.beta)):
            raise InputError("a sequential test's bounds and error rates must be numbers")
        if not -MAX_BOUND <= self.elo0 < self.elo1 <= MAX_BOUND:
            raise InputError(
                f"a sequential test needs ELO0 below ELO1, both within {MAX_BOUND} of zero"
            )
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise InputError("error rates must be between 0 and 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the test accepts H0 and H1."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, result: Results) -> float:
        """The log-likelihood ratio of H1 to H0."""
        if not isinstance(result, Results):
            raise InputError("a sequential test takes a Pentanomial or a Trinomial")
        counts = np.array(result.smoothed())
        distance = _normalized_distance if self.model == "normalized" else _logistic_distance
        to_h0, to_h1 = (
            distance(result, counts / counts.sum(), elo) for elo in (self.elo0, self.elo1)
        )
        return float(counts.sum() * (to_h0 - to_h1))

    def decision(self, llr: float) -> str | None:
        """The hypothesis to accept, or None if more games are needed."""
        if math.isnan(llr):
            raise InputError("a log-likelihood ratio cannot be NaN")
        return "H0" if llr <= self.bounds[0] else "H1" if llr >= self.bounds[1] else None

    def decides(self, result: Results) -> bool:
        return self.decision(self.llr(result)) is not None

    def to_dict(self, result: Results) -> dict[str, object]:
        llr = self.llr(result)
        return {"llr": llr, "decision": self.decision(llr), "sprt": vars(self)}

    def describe(self, result: Results) -> str:
        llr = self.llr(result)
        decision = self.decision(llr)
        return (
            f"Sequential test of H0 {self.elo0:g} against H1 {self.elo1:g} ({self.model} Elo): "
            f"LLR {llr:.2f}, bounds {self.bounds[0]:.2f} and {self.bounds[1]:.2f}; "
            + (f"{decision} accepted" if decision else "no decision")
        )


def _logistic_distance(result: Results, shares: Floats, elo: float) -> float:
    mean = 1 / (1 + 10 ** (-elo / 400))
    return float(_distances(shares, (np.array(result.scores) - mean)[None, :, None])[0])


def _normalized_distance(result: Results, shares: Floats, elo: float) -> float:
    """A standard deviation fixes the mean, so search over deviations by zooming in on a grid."""
    ratio = math.sqrt(result.games_per_sample) * elo / NELO_SCALE
    low, high, points = 0.0, 0.5 / math.hypot(1, ratio), 256
    for _ in range(5):
        grid = np.linspace(low, high, points + 2)
        deviation = grid[1:-1, None]
        offsets = np.array(result.scores) - (0.5 + ratio * deviation)
        # No law on these scores has less variance than the two nearest to its mean give.
        possible = (deviation**2 + offsets[:, :-1] * offsets[:, 1:]).min(axis=1) > 0
        distances = np.full(points, np.inf)
        constraints = np.stack([offsets, offsets**2 - deviation**2], axis=-1)
        distances[possible] = _distances(shares, constraints[possible])
        best = int(distances.argmin())
        low, high, points = grid[best], grid[best + 2], 31
    return float(distances[best])


def _distances(shares: Floats, constraints: Floats) -> Floats:
    """For each [score, constraint] matrix g: the least divergence to a law with mean g zero.

    That is the maximum over L of sum(shares * log(1 + g @ L)), found here by Newton's method.
    """
    inside = np.ones(constraints.shape[:2])
    for _ in range(200):
        scaled = constraints * (np.sqrt(shares) / inside)[..., None]
        # Least squares by QR: the normal equations are too ill-conditioned for lopsided matches.
        basis = np.linalg.qr(scaled)[0]
        growth = (basis @ (np.sqrt(shares) @ basis)[..., None])[..., 0] / np.sqrt(shares)
        inside *= 1 + growth / np.maximum(-growth.min(axis=1, keepdims=True) / 0.7, 1)
        if np.abs(growth).max() < 1e-7:
            break
    return np.log(inside) @ shares
