"""Simultaneous perturbation stochastic approximation (Spall), many perturbations to a step."""

import numpy as np

from tuning.optimizers.base import Optimizer, Steps, late_average, shares, slowing
from tuning.optimizers.settings import Perturbing
from tuning.optimizers.tunable import Values

STEP = 0.5  # the width of a perturbation, in coordinates
PAIRS = 2  # for each perturbation
# Noise costs each parameter Elo in proportion to its rate, so the parameters share one total.
TOTAL_RATE = 0.3
MOST_RATE = 0.06
# A step has so many perturbations that their rates add up to this. More would overshoot.
_RATE_OF_STEP = 0.224
_MOST_STEPS = 150


class Spsa(Optimizer[Values]):
    name = "spsa"
    settings_class = Perturbing

    def steps(self) -> Steps[None]:
        tunable = self.tunable
        usual_rate = min(TOTAL_RATE / tunable.size, MOST_RATE)
        rates = np.array([it.rate or usual_rate for it in tunable.parameters])
        count = self.task.budget // (2 * PAIRS)
        usual = max(min(round(_RATE_OF_STEP / rates.max()), 32), count // _MOST_STEPS, 1)
        plan = shares(count, max(count // (self.settings.population or usual), 1))
        point, path = np.zeros(tunable.size), []
        for turn, perturbations in enumerate(plan):
            scale = tunable.scale_at(point)
            width = (self.settings.step or STEP) * scale
            signs = self.random.choice((-1.0, 1.0), (perturbations, tunable.size))
            (mean,) = tunable.each(point[None], scale)
            ups, downs = (tunable.each(point + side * width * signs, scale) for side in (1, -1))
            margins = yield from self.compare(ups, downs, PAIRS, self.judge(turn, mean))
            move = rates / slowing(2 * PAIRS * sum(plan[:turn])) * width * (margins @ signs)
            point = tunable.clip(point + move)
            path.append(point)
            self.best = tunable.at(late_average(path))
