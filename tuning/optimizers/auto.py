"""The default: regression gets most of the gain, and self-play then refines its result."""

from dataclasses import replace

from ck_engine import InputError
from tuning.journal.events import Stage
from tuning.optimizers import only_for, regression, spsa
from tuning.optimizers.tunable import Tunable

REGRESSION_SHARE = 0.6
# Regression ends near the optimum, where the wide steps that suit a cold start only add noise.
REFINING_STEP = 0.2


class Settings(spsa.Settings, regression.Settings):
    pass


def stages_for(whole: Stage, tunable: Tunable) -> list[Stage]:
    """The stages that one of `auto` stands for. What has no features skips the regression."""
    fitting, refining = (only_for(name, whole.settings) for name in ("regression", "spsa"))
    if not tunable.has_features:
        if fitting:
            raise InputError("regularization: applies to weights only")
        return [replace(whole, optimizer="spsa")]
    games, refining = (
        2 * round(REGRESSION_SHARE * whole.games / 2),
        {"step": REFINING_STEP} | refining,
    )
    return [
        replace(whole, optimizer="regression", games=games, settings=fitting),
        replace(whole, optimizer="spsa", games=whole.games - games, settings=refining),
    ]
