"""Elo and its interval from pairs of games."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

from ck_engine import InputError

Z = NormalDist().inv_cdf(0.975)
NELO_SCALE = 800 / math.log(10)
SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
MAX_COUNT = 10**12
_EMPTY_COUNT = 0.001


def elo_of(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


@dataclass(frozen=True, init=False)
class Pentanomial:
    """The numbers of pairs in which a player took 0, 0.5, 1, 1.5 and 2 points.

    Every figure is that player's, and `elo` is on the logistic scale.

    >>> result = Pentanomial([30, 6, 18, 0, 6])
    >>> round(result.elo, 2), round(result.elo_error, 2), round(result.nelo, 2)
    (-168.4, 73.37, -170.08)
    """

    counts: tuple[int, ...]

    def __init__(self, counts: Iterable[int]) -> None:
        counts = tuple(counts)
        if len(counts) != 5 or not all(0 <= n <= MAX_COUNT and n == int(n) for n in counts):
            raise InputError(f"expected five pair counts from 0 to {MAX_COUNT:.0e}")
        if not any(counts):
            raise InputError("there are no pairs to measure")
        object.__setattr__(self, "counts", tuple(map(int, counts)))

    @property
    def pairs(self) -> int:
        return sum(self.counts)

    @property
    def score(self) -> float:
        """Points per game."""
        return _moments(self.counts)[0]

    @property
    def is_uniform(self) -> bool:
        """Whether every pair had the same result, which leaves no variance to estimate."""
        return max(self.counts) == self.pairs

    @property
    def elo(self) -> float:
        return self._elo(self.score)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `elo`."""
        mean, variance = _moments(self.counts)
        if self.is_uniform:
            # The largest share of other results that could have gone unseen.
            unseen = 1 - 0.025 ** (1 / self.pairs)
            return self._elo(mean * (1 - unseen)), self._elo(mean * (1 - unseen) + unseen)
        margin = Z * math.sqrt(variance / self.pairs)
        return self._elo(mean - margin), self._elo(mean + margin)

    @property
    def elo_error(self) -> float:
        """Half the width of `interval`."""
        low, high = self.interval
        return (high - low) / 2

    @property
    def nelo(self) -> float:
        """Normalized Elo: the advantage relative to the spread of the results."""
        mean, variance = _moments(self.smoothed() if self.is_uniform else self.counts)
        return 0.0 if self.score == 0.5 else NELO_SCALE * (mean - 0.5) / math.sqrt(2 * variance)

    @property
    def nelo_error(self) -> float:
        return Z * NELO_SCALE / math.sqrt(2 * self.pairs)

    @property
    def los(self) -> float:
        """The likelihood of superiority, from 0 to 1."""
        if self.is_uniform:  # a sign test, since the normal formula would divide by zero
            doubt = 0.5 ** (self.pairs + 1)
            return 0.5 if self.score == 0.5 else 1 - doubt if self.score > 0.5 else doubt
        return NormalDist().cdf(Z * self.nelo / self.nelo_error)

    def smoothed(self) -> tuple[float, ...]:
        return tuple(count or _EMPTY_COUNT for count in self.counts)

    def to_dict(self) -> dict[str, object]:
        low, high = self.interval
        return {
            "pentanomial": list(self.counts),
            "pairs": self.pairs,
            "games": 2 * self.pairs,
            "score": self.score,
            "elo": self.elo,
            "elo_error": self.elo_error,
            "elo_low": low,
            "elo_high": high,
            "nelo": self.nelo,
            "nelo_error": self.nelo_error,
            "los": self.los,
        }

    def describe(self) -> list[str]:
        spread = f"Normalized Elo {self.nelo:+.1f} +- {self.nelo_error:.1f}"
        if self.is_uniform:
            spread = "Every pair had the same result, so the interval only bounds what went unseen"
        return [
            f"{self}, logistic scale, pentanomial model",
            f"{spread}; likelihood of superiority {self.los:.1%}",
        ]

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.elo:+.1f} Elo (95% interval {low:+.1f} to {high:+.1f})"

    def _elo(self, score: float) -> float:
        """A perfect score has no Elo, so it counts as half the smallest step short of perfect."""
        edge = 1 / (8 * self.pairs)
        return elo_of(min(max(score, edge), 1 - edge))


def _moments(counts: tuple[float, ...]) -> tuple[float, float]:
    total = sum(counts)
    mean = sum(n * x for n, x in zip(counts, SCORES, strict=True)) / total
    return mean, sum(n * (x - mean) ** 2 for n, x in zip(counts, SCORES, strict=True)) / total
