"""Simultaneous perturbation stochastic approximation (Spall), many perturbations to a step."""

import numpy as np

from ck_engine import Weights
from ck_engine.players import Player
from tuning.optimizers import SELF
from tuning.optimizers.base import Optimizer, Request, Steps, late_average, shares

STEP = 0.5  # the width of a perturbation, in the units of the space
RATE = 0.007  # the share of a perturbation that one net win moves toward it
PAIRS = 2  # for each perturbation
_MOST_STEPS = 150


class Spsa(Optimizer):
    name = "spsa"

    def steps(self) -> Steps[None]:
        space, settings = self.space, self.settings
        count = settings.budget // (2 * PAIRS)
        population = settings.population or max(32, count // _MOST_STEPS)
        plan = shares(count, max(count // population, 1))
        point, path = np.zeros(space.size), []
        for turn, perturbations in enumerate(plan):
            size = space.size_at(point)
            width = (settings.step or STEP) * size
            signs = self.random.choice((-1.0, 1.0), (perturbations, space.size))
            opponent = self.opponent(turn, mean := space.weights(point, size), SELF)
            requests = []
            for sign in signs:
                up, down = (space.weights(point + side * width * sign, size) for side in (1, -1))
                requests += self._requests_for(up, down, None if opponent is mean else opponent)
            outcomes = yield requests
            margins = np.array([outcome.points.sum() - len(outcome.points) for outcome in outcomes])
            if opponent is not mean:
                margins = margins[0::2] - margins[1::2]
            # The rate falls with the games played, so any budget has room to settle.
            played = 2 * PAIRS * sum(plan[:turn])
            point = point + RATE / (1 + played / 20_000) ** 0.602 * width * (margins @ signs)
            path.append(point)
            self.best = space.weights(late_average(path))

    def _requests_for(
        self, up: Weights, down: Weights, opponent: Weights | Player | None
    ) -> list[Request]:
        first = self.fresh_openings(PAIRS)
        if opponent is None:
            return [Request(up, down, first, PAIRS)]
        return [Request(side, opponent, first, PAIRS // 2) for side in (up, down)]
