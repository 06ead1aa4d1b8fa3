"""CMA-ES for noisy games: candidates play each other, and margins of wins replace ranks.

These are the mean and rank-mu updates of CMA-ES, in their exponential form. The candidates' overall
spread stays fixed, since a narrower one would drown in the games' noise. What adapts in its place,
by the same kind of evolution path, is the mean's learning rate. With many parameters that path is
mostly noise, so there the rate also falls on a fixed schedule.
"""

import numpy as np
from scipy.linalg import expm

from ck_engine.evaluation import Floats
from tuning.optimizers.budget import Budget
from tuning.optimizers.schedules import equal_parts, late_average, slowing
from tuning.optimizers.settings import Perturbing as Settings

STEP = 0.5  # the spread of the candidates, in coordinates
PAIRS = 2  # in each match
# With more parameters than this, no budget can tell the covariance from noise.
FEW = 32
SHAPE_RATE = 0.02  # of the covariance, shared among the parameters
FINAL_SHARE = 0.2  # of the matches, which are between winners
# The first learning rate: the share of a candidate's offset that one net win moves the mean.
TOTAL_RATE, LEAST_RATE, MOST_RATE = 0.25, 0.007, 0.06
PATH_MEMORY = 0.8
RATE_ADAPTATION = 0.3
_RATE_OF_GENERATION = 0.35  # the sum of its matches' rates
_MOST_GENERATIONS = 150


def optimize(budget: Budget, settings: Settings) -> None:
    tunable, size = budget.tunable, budget.tunable.size
    cloud, rate, means = _Cloud(budget, settings.step or STEP), _Rate(size), []
    matches = budget.remaining // (2 * PAIRS)
    each = max(round(_RATE_OF_GENERATION / rate.value), matches // _MOST_GENERATIONS)
    if settings.population:
        each = settings.population // 2
    for turn, count in enumerate(equal_parts(matches, max(matches // each, 1))):
        first, second, margins = cloud.generation(turn, count)
        pull = margins @ (first - second) / 2
        speed = rate.value / (slowing(2 * PAIRS * count * turn) if size > FEW else 1)
        cloud.mean = tunable.clip(cloud.mean + speed * cloud.offset(pull))
        rate.follow(pull)
        if cloud.root is not None:
            cloud.root = cloud.root @ _reshaping(first, second, margins)
        means.append(cloud.mean)
        budget.recommend(tunable.at(late_average(means)))


class _Cloud:
    """The normal distribution that candidates are drawn from."""

    def __init__(self, budget: Budget, step: float) -> None:
        size = budget.tunable.size
        self._budget, self._step, self._scale = budget, step, 1.0
        self.mean = np.zeros(size)
        self.root = np.eye(size) if 1 < size <= FEW else None  # of the covariance

    def generation(self, turn: int, matches: int) -> tuple[Floats, Floats, Floats]:
        """The two sides of each match, as standard normal points, and the first one's margin.

        Mirror images meet, which tells the most about the slope and nothing about the curvature.
        So where the covariance is learned, some winners then meet each other.
        """
        budget, tunable = self._budget, self._budget.tunable
        self._scale = tunable.scale_at(self.mean)
        finals = 0 if self.root is None else round(FINAL_SHARE * matches)
        judge = budget.judge(turn, tunable.at(self.mean))
        first = budget.random.standard_normal((matches - finals, tunable.size))
        second = -first
        margins = budget.net_wins(self._values(first), self._values(second), PAIRS, judge)
        if finals:
            winners = np.where(margins[:, None] >= 0, first, second)
            ones, others = winners[:finals], winners[finals : 2 * finals]
            more = budget.net_wins(self._values(ones), self._values(others), PAIRS, judge)
            first, second = np.vstack([first, ones]), np.vstack([second, others])
            margins = np.append(margins, more)
        return first, second, margins.astype(float)

    def offset(self, normals: Floats) -> Floats:
        shaped = normals if self.root is None else normals @ self.root.T
        return self._step * self._scale * shaped

    def _values(self, normals: Floats) -> list[object]:
        return self._budget.tunable.each(self.mean + self.offset(normals), self._scale)


class _Rate:
    """It grows while generations pull the same way, and falls once they undo each other."""

    def __init__(self, size: int) -> None:
        self.value = min(max(TOTAL_RATE / size, LEAST_RATE), MOST_RATE)
        self._most = 3 * self.value
        self._path = np.zeros(size)

    def follow(self, pull: Floats) -> None:
        if length := np.linalg.norm(pull):
            direction = pull / length
            growth = float(np.exp(RATE_ADAPTATION * self._path @ direction))
            self.value = min(self.value * growth, self._most)
            self._path = PATH_MEMORY * self._path + (1 - PATH_MEMORY**2) ** 0.5 * direction


def _reshaping(first: Floats, second: Floats, margins: Floats) -> Floats:
    """Stretches the covariance toward winners and away from losers, at the same volume."""
    size = first.shape[1]
    gradient = (margins * first.T) @ first - (margins * second.T) @ second
    gradient -= np.trace(gradient) / size * np.eye(size)
    return expm(SHAPE_RATE / size * gradient)
