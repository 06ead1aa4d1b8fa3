"""The optimizers, one file each, behind one ask/tell interface."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tuning.optimizers.base import Optimizer, Settings
    from tuning.optimizers.space import Space

# Opponents that are not fixed players.
SELF, EARLIER, START = "self", "earlier", "start"
# Each one's library takes up to a second to import, so only the chosen one is loaded.
OPTIMIZERS = {
    "auto": ("auto", "Auto"),
    "cma": ("cma", "Cma"),
    "optuna": ("tpe", "Optuna"),
    "spsa": ("spsa", "Spsa"),
    "regression": ("regression", "Regression"),
}


def make_optimizer(name: str, space: "Space", settings: "Settings") -> "Optimizer":
    module, kind = OPTIMIZERS[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), kind)(space, settings)
