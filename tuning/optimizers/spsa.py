"""Simultaneous perturbation stochastic approximation (Spall), many perturbations to a step."""

import numpy as np

from tuning.optimizers.budget import Budget
from tuning.optimizers.directions import Directions, coordinates_of
from tuning.optimizers.schedules import (
    DIRECTED_RATE,
    RATE_EXPONENT,
    Path,
    even_turns,
    lengthening_turns,
)
from tuning.optimizers.settings import Perturbing

# Noise costs each parameter Elo in proportion to its rate, so the parameters share one total.
TOTAL_RATE = 0.3
MOST_RATE = 0.06
# A step has so many perturbations that their rates add up to this. More would overshoot.
_RATE_OF_STEP = 0.224
# Fishtest's schedule: how widths fall, and the share of a run over which the rate holds at first.
_WIDTH_EXPONENT, _STEADY_SHARE = 0.101, 0.1

SETTINGS = Perturbing


def optimize(budget: Budget, settings: Perturbing) -> None:
    games, population = budget.remaining, settings.population
    search = coordinates_of(budget.tunable, games)
    is_directed = isinstance(search, Directions)
    usual_rate = DIRECTED_RATE if is_directed else min(TOTAL_RATE / search.size, MOST_RATE)
    has_rate = np.array([axis.rate is not None for axis in search.axes])
    rates = np.array([axis.rate or usual_rate for axis in search.axes])
    if isinstance(search, Directions):
        turns = lengthening_turns(games, population, search.head_start)
    else:
        highest = (rates * np.where(has_rate, fishtest_schedule(0.1)[1], 1)).max()
        usual = min(round(_RATE_OF_STEP / highest), 32)
        turns = even_turns(games, population or usual, may_grow=not population)
    point, path = np.zeros(search.size), Path()
    for number, turn in enumerate(turns):
        scale = search.scale_at(point)
        width = (settings.step or search.step) * scale * search.widths(turn.played)
        wider, faster = fishtest_schedule((turn.played + turn.pairs * turn.matches) / games)
        signs = budget.random.choice((-1.0, 1.0), (turn.matches, search.size))
        offsets = np.where(has_rate, wider * width, width / turn.narrowing) * signs
        ups, downs = search.each(point + offsets, scale), search.each(point - offsets, scale)
        judge = budget.judge(number, search.each(point[None], scale)[0])
        margins = budget.net_wins(ups, downs, turn.pairs, judge)
        speeds = np.where(has_rate, faster * rates, rates / turn.slowing)
        point = search.clip(point + speeds * width * (margins @ signs))
        budget.recommend(search.at(path.late_average(point, turn)))


def fishtest_schedule(progress: float) -> tuple[float, float]:
    """Factors on the width and the rate of a parameter that has its own rate. Both end at 1."""
    wider = progress**-_WIDTH_EXPONENT
    return wider, ((_STEADY_SHARE + 1) / (_STEADY_SHARE + progress)) ** RATE_EXPONENT / wider
