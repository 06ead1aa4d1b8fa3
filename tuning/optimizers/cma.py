"""CMA-ES for noisy games: candidates play each other, and margins of wins replace ranks.

These are the mean and rank-mu updates of CMA-ES, in their exponential form. The candidates' overall
spread stays fixed, since a narrower one would drown in the games' noise. What adapts in its place,
by the same kind of evolution path, is the mean's learning rate. With many parameters that path is
mostly noise, so there the rate also falls on a fixed schedule. Weights are searched along their
`Directions`, so their covariance starts from that of the features.
"""

import numpy as np
from scipy.linalg import expm

from ck_engine.evaluation import Floats
from tuning.optimizers.budget import Budget
from tuning.optimizers.directions import Directions, coordinates_of
from tuning.optimizers.schedules import DIRECTED_RATE, Path, Round, even_turns, lengthening_turns
from tuning.optimizers.settings import Perturbing
from tuning.optimizers.tunable import Coordinates

# With more parameters than this, no budget can tell the covariance from noise.
FEW = 32
SHAPE_RATE = 0.02  # of the covariance, shared among the parameters
FINAL_SHARE = 0.2  # of the matches, which are between winners
# The first learning rate: the share of a candidate's offset that one net win moves the mean.
TOTAL_RATE, LEAST_RATE, MOST_RATE = 0.25, 0.007, 0.06
PATH_MEMORY = 0.8
RATE_ADAPTATION = 0.3
_DIRECTED_GROWTH = 1.5
_RATE_OF_GENERATION = 0.35  # the sum of its matches' rates

SETTINGS = Perturbing


def optimize(budget: Budget, settings: Perturbing) -> None:
    games, matches = budget.remaining, (settings.population or 0) // 2
    search = coordinates_of(budget.tunable, games)
    may_slow = isinstance(search, Directions) or search.size > FEW
    if isinstance(search, Directions):
        rate = _Rate(DIRECTED_RATE, _DIRECTED_GROWTH)
        turns = lengthening_turns(games, matches, search.head_start)
    else:
        rate = _Rate(min(max(TOTAL_RATE / search.size, LEAST_RATE), MOST_RATE), 3)
        usual = round(_RATE_OF_GENERATION / rate.value)
        turns = even_turns(games, matches or usual, may_grow=not matches)
    cloud, path = _Cloud(budget, search, settings.step or search.step), Path()
    for number, turn in enumerate(turns):
        first, second, margins = cloud.generation(number, turn)
        pull = margins @ (first - second) / 2
        speed = rate.value / (turn.slowing if may_slow else 1)
        cloud.mean = search.clip(cloud.mean + speed * cloud.offset(pull))
        rate.follow(pull)
        if cloud.root is not None:
            cloud.root = cloud.root @ _reshaping(first, second, margins)
        budget.recommend(search.at(path.late_average(cloud.mean, turn)))


class _Cloud:
    """The normal distribution that candidates are drawn from."""

    def __init__(self, budget: Budget, search: Coordinates, step: float) -> None:
        self._budget, self._search, self._step = budget, search, step
        self.mean, self._widths = np.zeros((2, search.size))
        self.root = np.eye(search.size) if 1 < search.size <= FEW else None  # of the covariance

    def generation(self, number: int, turn: Round) -> tuple[Floats, Floats, Floats]:
        """The two sides of each match, as standard normal points, and the first one's margin.

        Mirror images meet, which tells the most about the slope and nothing about the curvature.
        So where the covariance is learned, some winners then meet each other.
        """
        budget, search = self._budget, self._search
        scale = search.scale_at(self.mean)
        self._widths = self._step * scale * search.widths(turn.played)
        judge = budget.judge(number, search.each(self.mean[None], scale)[0])

        def play(*sides: Floats) -> Floats:
            shifts = (self.offset(side) / turn.narrowing for side in sides)
            ones, others = (search.each(self.mean + shift, scale) for shift in shifts)
            return budget.net_wins(ones, others, turn.pairs, judge).astype(float)

        finals = 0 if self.root is None else round(FINAL_SHARE * turn.matches)
        first = budget.random.standard_normal((turn.matches - finals, search.size))
        second, margins = -first, play(first, -first)
        if finals:
            winners = np.where(margins[:, None] >= 0, first, second)
            ones, others = winners[:finals], winners[finals : 2 * finals]
            first, second = np.vstack([first, ones]), np.vstack([second, others])
            margins = np.append(margins, play(ones, others))
        return first, second, margins

    def offset(self, normals: Floats) -> Floats:
        return self._widths * (normals if self.root is None else normals @ self.root.T)


class _Rate:
    """It grows while generations pull the same way, and falls once they undo each other."""

    def __init__(self, first: float, most_growth: float) -> None:
        self.value, self._most = first, most_growth * first
        self._path: Floats | float = 0.0

    def follow(self, pull: Floats) -> None:
        if length := np.linalg.norm(pull):
            direction = pull / length
            growth = float(np.exp(RATE_ADAPTATION * np.sum(self._path * direction)))
            self.value = min(self.value * growth, self._most)
            self._path = PATH_MEMORY * self._path + (1 - PATH_MEMORY**2) ** 0.5 * direction


def _reshaping(first: Floats, second: Floats, margins: Floats) -> Floats:
    """Stretches the covariance toward winners and away from losers, at the same volume."""
    size = first.shape[1]
    gradient = (margins * first.T) @ first - (margins * second.T) @ second
    gradient -= np.trace(gradient) / size * np.eye(size)
    return expm(SHAPE_RATE / size * gradient)
