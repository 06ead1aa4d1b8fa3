"""The optimizers. Each is a module with `Settings` and a function `optimize(objective, settings)`.

`optimize` spends the objective's budget and recommends values on the way. What it asks must follow
from its settings and the answers alone, since a study resumes by running it again.
"""

import importlib
from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

# By module. A library can take a second to import, so only the chosen one is loaded.
OPTIMIZERS = {
    "auto": "auto",
    "cma": "cma",
    "optuna": "optuna_trials",
    "spsa": "spsa",
    "regression": "regression",
    "td": "td",
}
# These learn weights from the positions of self-play. The others see only who won.
TRAINERS = ("regression", "td")
FIT_DATA = ("regression", "auto")
LEARN_TUPLES = ("td",)  # and since tuples belong to one board, these take only one game


def optimizer_with(name: object, settings: Mapping[str, Any]) -> Callable[..., object]:
    module = optimizer_module(name)
    return partial(module.optimize, settings=module.Settings(**settings))


def optimizer_module(name: object) -> ModuleType:
    """For a user's function, it is the module that runs it."""
    module = OPTIMIZERS.get(name, "own") if isinstance(name, str) else "own"
    return importlib.import_module(f"{__name__}.{module}")
