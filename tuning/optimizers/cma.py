"""CMA-ES for noisy games: mirrored candidates play each other, and margins replace ranks.

These are the mean and rank-mu updates of Hansen's tutorial (arXiv:1604.00772), in the exponential
form of Glasmachers et al. (2010). Evolution paths are left out, since noise would steer them.
"""

import numpy as np

from tuning.optimizers.base import Optimizer, Steps, late_average, shares
from tuning.optimizers.settings import Perturbing
from tuning.optimizers.tunable import Values

STEP = 0.5  # the spread of the candidates, in coordinates
# With more parameters than this, no budget can tell the covariance's shape from noise.
FEW = 32
TOTAL_RATE = 0.3
LEAST_RATE, MOST_RATE = 0.007, 0.06
SHAPE_RATE = 0.1
_RATE_OF_STEP = 0.45
_MOST_GENERATIONS = 150


class Cma(Optimizer[Values]):
    name = "cma"
    settings_class = Perturbing

    def steps(self) -> Steps[None]:
        tunable = self.tunable
        learns_shape = tunable.size <= FEW
        rate = min(max(TOTAL_RATE / tunable.size, LEAST_RATE), MOST_RATE)
        couples = self.task.budget // 4
        usual = max(round(_RATE_OF_STEP / rate / 2), couples // _MOST_GENERATIONS)
        wanted = self.settings.population // 2 if self.settings.population else usual
        mean, path = np.zeros(tunable.size), []
        root = np.eye(tunable.size) if learns_shape else None
        played = 0
        for turn, count in enumerate(shares(couples, max(couples // wanted, 1))):
            scale = tunable.scale_at(mean)
            width = (self.settings.step or STEP) * scale
            normals = self.random.standard_normal((count, tunable.size))
            offsets = width * (normals if root is None else normals @ root.T)
            center = tunable.at(mean, scale)
            opponent = self.opponent(turn, center)
            rivals = [
                (tunable.at(mean + it, scale), tunable.at(mean - it, scale)) for it in offsets
            ]
            margins = yield from self.compare(rivals, 2, None if opponent is center else opponent)
            mean = tunable.clip(mean + rate / (1 + played / 20_000) ** 0.602 * (margins @ offsets))
            played += 4 * count
            path.append(mean)
            self.best = tunable.at(late_average(path))
