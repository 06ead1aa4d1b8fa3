"""The default: regression gets most of the gain, and self-play then refines its result."""

from dataclasses import replace

from ck_engine import InputError
from tuning.journal.events import Stage
from tuning.optimizers import only_for, regression
from tuning.optimizers.settings import Perturbing
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Tunable

REGRESSION_SHARE = 0.6
# Deeper games cost several times as much, and fit no better weights.
FITTING_DEPTH = 2


class AutoSettings(Perturbing, regression.RegressionSettings):
    pass


SETTINGS = AutoSettings


def stages_for(whole: Stage, tunable: Tunable) -> list[Stage]:
    """The stages that one of `auto` stands for. What has no features skips the regression."""
    fitting, refining = (only_for(name, whole.settings) for name in ("regression", "spsa"))
    if not (isinstance(tunable, Space) and tunable.size > len(tunable.settings)):
        if fitting:
            raise InputError("regularization: applies to weights only")
        return [replace(whole, optimizer="spsa")]
    games = 2 * round(REGRESSION_SHARE * whole.games / 2)
    is_deep = (whole.depth or tunable.limit.depth or 0) > FITTING_DEPTH
    depth = FITTING_DEPTH if is_deep else whole.depth
    return [
        replace(whole, optimizer="regression", games=games, depth=depth, settings=fitting),
        replace(whole, optimizer="spsa", games=whole.games - games, settings=refining),
    ]
