"""The default: regression, then self-play, each stage kept only if it measures no worse."""

from collections.abc import Callable
from typing import Any

from ck_engine import InputError
from tuning.optimizers import regression, spsa
from tuning.optimizers.objective import Objective
from tuning.optimizers.space import Space

REGRESSION_SHARE = 0.6
CHECK_SHARE = 0.05
# Regression ends near the optimum, where the wide steps that suit a cold start only add noise.
REFINING_STEP = 0.2


class Settings(spsa.Settings, regression.Settings):
    pass


def optimize(objective: Objective, settings: Settings) -> None:
    """What has no features skips the regression."""
    pairs = max(round(CHECK_SHARE * objective.remaining / 2), 1)
    if isinstance(space := objective.tunable, Space) and space.size > len(space.settings):
        games = 2 * round(REGRESSION_SHARE * objective.remaining / 2)
        _checked(objective, "regression", regression.optimize, settings, games, pairs)
        objective.tunable = objective.tunable.around(objective.best)
        settings = settings.model_copy(update={"step": settings.step or REFINING_STEP})
    elif settings.regularization:
        raise InputError("regularization: applies to weights only")
    games = (objective.remaining - 2 * pairs) // 4 * 4
    _checked(objective, "spsa", spsa.optimize, settings, games, (objective.remaining - games) // 2)


def _checked(
    objective: Objective,
    name: str,
    optimizer: Callable[[Objective, Any], None],
    settings: Settings,
    games: int,
    pairs: int,
) -> None:
    before = objective.best
    with objective.stage(name, games):
        optimizer(objective, settings)
    with objective.stage(f"{name} check"):
        margin = objective.check(objective.best, before, pairs)
    score = 0.5 + margin / (4 * pairs)
    objective.notes["check"] = {"stage": name, "score": score, "kept": margin >= 0}
    if margin < 0:
        objective.recommend_values(before)
