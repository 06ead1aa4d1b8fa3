"""CMA-ES over self-play tournaments: many candidates with few games each."""

import numpy as np
from cmaes import SepCMA

from tuning.optimizers import SELF
from tuning.optimizers.base import Optimizer, Request, Steps, late_average, shares

STEP = 1.0  # the first step size, in the units of the space
POPULATION = 384
PAIRS = 2  # for each candidate
_MOST_GENERATIONS = 150


class Cma(Optimizer):
    """The separable variant: a full covariance of hundreds of weights would cost more than the
    games, and could not be learned from so few generations."""

    name = "cma"

    def steps(self) -> Steps[None]:
        space, settings = self.space, self.settings
        pairs = settings.budget // 2
        usual = max(POPULATION, pairs // (PAIRS * _MOST_GENERATIONS))
        population = min(settings.population or min(usual, pairs // (8 * PAIRS)), pairs)
        population = max(population, 4)
        # The library needs two dimensions; a spare one does no harm.
        strategy = SepCMA(
            np.zeros(max(space.size, 2)),
            settings.step or STEP,
            seed=int(self.random.integers(2**31)),
            population_size=population,
        )
        generations = min(max(pairs // (population * PAIRS), 1), 10 * _MOST_GENERATIONS)
        path = []
        for turn, total in enumerate(shares(pairs, generations)):
            mean = strategy.mean[: space.size].copy()
            size = space.size_at(mean)
            opponent = self.opponent(turn, space.weights(mean, size), SELF)
            points = [strategy.ask() for _ in range(population)]
            counts = shares(total, population)
            first = self.fresh_openings(max(counts))
            outcomes = yield [
                Request(space.weights(point[: space.size], size), opponent, first, count)
                for point, count in zip(points, counts, strict=True)
            ]
            strategy.tell(
                [(point, -outcome.score) for point, outcome in zip(points, outcomes, strict=True)]
            )
            path.append(strategy.mean[: space.size].copy())
            self.best = space.weights(late_average(path))
