"""Elo and its interval, from pairs of games or from single ones."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

from ck_engine import InputError
from ck_engine.text import show_as_text
from tuning.stats.estimate import Estimate

Z = NormalDist().inv_cdf(0.975)
NELO_SCALE = 800 / math.log(10)
SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
MAX_COUNT = 10**12
_EMPTY_COUNT = 0.001
# With this many samples unlike the commonest one, the normal approximation needs no help.
ENOUGH_VARIETY = 100
# With fewer samples than this, normalized Elo means nothing.
_FEWEST_SAMPLES = 8


def elo_of(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def _doubt(counts: Sequence[float]) -> float:
    """From 1 down to 0: how much of a further, extreme sample an interval must allow for."""
    return max(1 - (sum(counts) - max(counts)) / ENOUGH_VARIETY, 0.0)


@dataclass(frozen=True, init=False)
class Results:
    """How many independent samples had each of `scores`, which are a player's points per game."""

    counts: tuple[int, ...]
    scores: ClassVar[tuple[float, ...]]
    games_per_sample: ClassVar[int]
    sample_name: ClassVar[str]
    model: ClassVar[str]

    def __init__(self, counts: Iterable[int]) -> None:
        counts, size = tuple(counts), len(self.scores)
        if len(counts) != size or not all(0 <= n <= MAX_COUNT and n == int(n) for n in counts):
            number = {3: "three", 5: "five"}[size]
            raise InputError(
                f"expected {number} {self.sample_name} counts from 0 to {MAX_COUNT:.0e}"
            )
        if not any(counts):
            raise InputError(f"there are no {self.sample_name}s to measure")
        object.__setattr__(self, "counts", tuple(map(int, counts)))

    @property
    def samples(self) -> int:
        return sum(self.counts)

    @property
    def games(self) -> int:
        return self.games_per_sample * self.samples

    @property
    def score(self) -> float:
        """Points per game."""
        return self._moments(self.counts)[0]

    @property
    def is_uniform(self) -> bool:
        """Whether every sample had the same result, which leaves no variance to estimate."""
        return max(self.counts) == self.samples

    @property
    def elo(self) -> float:
        return self._elo(self.score)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `elo`. It holds for few samples, and is fishtest's for many."""
        if self.is_uniform:
            # The largest share of other results that could have gone unseen.
            unseen = 1 - 0.025 ** (1 / self.samples)
            low = self.score * (1 - unseen)
            return self._elo(low), self._elo(low + unseen)
        low, high = self._bound(self._if_worse(), -Z), self._bound(self._if_better(), Z)
        return self._elo(low), self._elo(high)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.elo, *self.interval)

    @property
    def elo_error(self) -> float:
        """Half the width of `interval`."""
        return self.estimate.error

    @property
    def fishtest_error(self) -> float | None:
        """The 95% error as fishtest prints it, which is too small in a small match."""
        if self.is_uniform:
            return None
        low, high = (self._elo(self._bound(self.counts, z)) for z in (-Z, Z))
        return (high - low) / 2

    @property
    def fishtest_los(self) -> float | None:
        return None if self.is_uniform else self._likelihood(self.counts)

    @property
    def nelo(self) -> float:
        """Normalized Elo: the advantage relative to the spread of the results."""
        mean, variance = self._moments(self.smoothed() if self.is_uniform else self.counts)
        if self.score == 0.5:
            return 0.0
        return NELO_SCALE * (mean - 0.5) / math.sqrt(self.games_per_sample * variance)

    @property
    def nelo_error(self) -> float:
        return Z * NELO_SCALE / math.sqrt(self.games)

    @property
    def los(self) -> float:
        """The likelihood of superiority. It passes 0.975 just when `interval` is above zero."""
        if self.is_uniform:
            chance = min((0.5 / max(self.score, 1 - self.score)) ** self.samples, 0.5)
            return 1 - chance if self.score > 0.5 else chance
        if self.score >= 0.5:
            return max(self._likelihood(self._if_worse()), 0.5)
        return min(self._likelihood(self._if_better()), 0.5)

    def smoothed(self) -> tuple[float, ...]:
        return tuple(count or _EMPTY_COUNT for count in self.counts)

    def to_dict(self) -> dict[str, object]:
        return {
            "model": self.model,
            "games": self.games,
            "score": self.score,
            **self.estimate.row(),
            "nelo": self.nelo,
            "nelo_error": self.nelo_error,
            "los": self.los,
        }

    def describe(self) -> list[str]:
        lines = [f"{self}, logistic scale, {self.model} model", self._describe_spread()]
        if self._elo(0) in self.interval or self._elo(1) in self.interval:
            lines.append(
                f"{self.games:,} games cannot show more than {self._elo(1):.0f} Elo, so the truth "
                "may lie beyond that end of the interval"
            )
        return lines

    def __str__(self) -> str:
        return str(self.estimate)

    _repr_pretty_ = show_as_text

    def _describe_spread(self) -> str:
        los = f"likelihood of superiority {self.los:.1%}"
        if self.is_uniform:
            same = f"Every {self.sample_name} had the same result"
            return f"{same}, so the interval only bounds what went unseen; {los}"
        if self.samples < _FEWEST_SAMPLES:
            return f"Too few {self.sample_name}s for a normalized Elo; {los}"
        return f"Normalized Elo {self.nelo:+.1f} +- {self.nelo_error:.1f}; {los}"

    def _if_worse(self) -> Sequence[float]:
        return self.counts[0] + _doubt(self.counts), *self.counts[1:]

    def _if_better(self) -> Sequence[float]:
        return *self.counts[:-1], self.counts[-1] + _doubt(self.counts)

    def _bound(self, counts: Sequence[float], z: float) -> float:
        """The score that lies `z` standard errors from the mean."""
        mean, variance = self._moments(counts)
        return mean + z * math.sqrt(variance / sum(counts))

    def _likelihood(self, counts: Sequence[float]) -> float:
        mean, variance = self._moments(counts)
        return NormalDist().cdf((mean - 0.5) / math.sqrt(variance / sum(counts)))

    def _moments(self, counts: Sequence[float]) -> tuple[float, float]:
        total, scored = sum(counts), list(zip(counts, self.scores, strict=True))
        mean = sum(n * x for n, x in scored) / total
        return mean, sum(n * (x - mean) ** 2 for n, x in scored) / total

    def _elo(self, score: float) -> float:
        """A perfect score has no Elo, so it counts as half the smallest step short of perfect."""
        edge = 1 / (4 * self.games)
        return elo_of(min(max(score, edge), 1 - edge))


class Pentanomial(Results):
    """The numbers of pairs in which a player took 0, 0.5, 1, 1.5 and 2 points.

    Every figure is that player's, and `elo` is on the logistic scale.

    >>> result = Pentanomial([30, 6, 18, 0, 6])
    >>> round(result.elo, 2), round(result.elo_error, 2), round(result.nelo, 2)
    (-168.4, 78.46, -170.08)
    """

    scores, games_per_sample, sample_name, model = SCORES, 2, "pair", "pentanomial"

    @property
    def pairs(self) -> int:
        return self.samples

    def to_dict(self) -> dict[str, object]:
        return {"pentanomial": list(self.counts), "pairs": self.pairs} | super().to_dict()


class Trinomial(Results):
    """A player's wins, draws and losses, in games that were not played in pairs.

    >>> print(Trinomial(wins=300, draws=100, losses=200))
    +58.5 Elo (95% interval +33.1 to +84.5)
    """

    scores, games_per_sample, sample_name, model = (0.0, 0.5, 1.0), 1, "game", "trinomial"

    def __init__(self, wins: int, draws: int, losses: int) -> None:
        super().__init__((losses, draws, wins))

    def __repr__(self) -> str:
        return "Trinomial(wins={2}, draws={1}, losses={0})".format(*self.counts)

    _repr_pretty_ = show_as_text

    def to_dict(self) -> dict[str, object]:
        tally = dict(zip(("losses", "draws", "wins"), self.counts, strict=True))
        return {"pentanomial": None, "pairs": None} | tally | super().to_dict()
