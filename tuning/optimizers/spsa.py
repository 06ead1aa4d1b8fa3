"""Simultaneous perturbation stochastic approximation (Spall), many perturbations to a step."""

import numpy as np

from tuning.optimizers.budget import Budget
from tuning.optimizers.schedules import RATE_EXPONENT, equal_parts, late_average, slowing
from tuning.optimizers.settings import Perturbing as Settings

STEP = 0.5  # the width of a perturbation, in coordinates
PAIRS = 2  # for each perturbation
# Noise costs each parameter Elo in proportion to its rate, so the parameters share one total.
TOTAL_RATE = 0.3
MOST_RATE = 0.06
# A step has so many perturbations that their rates add up to this. More would overshoot.
_RATE_OF_STEP = 0.224
_MOST_STEPS = 150
# Fishtest's schedule: how widths fall, and the share of a run over which the rate holds at first.
_WIDTH_EXPONENT, _STEADY_SHARE = 0.101, 0.1


def optimize(budget: Budget, settings: Settings) -> None:
    tunable = budget.tunable
    usual_rate = tunable.usual_rate or min(TOTAL_RATE / tunable.size, MOST_RATE)
    has_rate = np.array([parameter.rate is not None for parameter in tunable.axes])
    rates = np.array([parameter.rate or usual_rate for parameter in tunable.axes])
    count = budget.remaining // (2 * PAIRS)
    highest_rate = (rates * np.where(has_rate, fishtest_schedule(0.1)[1], 1)).max()
    usual = max(min(round(_RATE_OF_STEP / highest_rate), 32), count // _MOST_STEPS, 1)
    point, path, done = np.zeros(tunable.size), [], 0
    steps = equal_parts(count, max(count // (settings.population or usual), 1))
    for turn, perturbations in enumerate(steps):
        scale = tunable.scale_at(point)
        width = (settings.step or STEP) * scale
        wider, faster = fishtest_schedule((done + perturbations / 2) / count)
        signs = budget.random.choice((-1.0, 1.0), (perturbations, tunable.size))
        offsets = np.where(has_rate, wider * width, width) * signs
        (mean,) = tunable.each(point[None], scale)
        ups, downs = tunable.each(point + offsets, scale), tunable.each(point - offsets, scale)
        margins = budget.net_wins(ups, downs, PAIRS, budget.judge(turn, mean))
        speeds = np.where(has_rate, faster * rates, rates / slowing(2 * PAIRS * done))
        point = tunable.clip(point + speeds * width * (margins @ signs))
        path.append(point)
        budget.recommend(tunable.at(late_average(path)))
        done += perturbations


def fishtest_schedule(progress: float) -> tuple[float, float]:
    """Factors on the width and the rate of a parameter that has its own rate. Both end at 1."""
    wider = progress**-_WIDTH_EXPONENT
    return wider, ((_STEADY_SHARE + 1) / (_STEADY_SHARE + progress)) ** RATE_EXPONENT / wider
