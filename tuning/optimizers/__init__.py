"""The optimizers. Each is a module with a class of `SETTINGS` and a function `optimize`.

`optimize(budget, settings)` spends the budget and recommends values on the way. What it asks must
follow from its settings and the answers alone, since a study resumes by running it again.
"""

import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from tuning.optimizers.settings import OwnSettings, UsersSettings

AUTO = "auto"  # which stands for some stages of other optimizers
# By module. A library can take a second to import, so only the chosen one is loaded.
OPTIMIZERS = {
    AUTO: "auto",
    "cma": "cma",
    "optuna": "optuna_trials",
    "spsa": "spsa",
    "regression": "regression",
    "td": "td",
}
# These learn weights from the positions of self-play. The others see only who won.
TRAINERS = ("regression", "td")
FIT_DATA = ("regression", AUTO)
LEARN_TUPLES = ("td",)  # and since tuples belong to one board, these take only one game


def optimizer_module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{OPTIMIZERS[name]}")


def settings_of(optimizer: object) -> type[OwnSettings]:
    """Anything but a built-in optimizer's name stands for a user's function."""
    is_built_in = isinstance(optimizer, str) and optimizer in OPTIMIZERS
    return optimizer_module(str(optimizer)).SETTINGS if is_built_in else UsersSettings


def only_for(optimizer: object, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the settings that this optimizer has."""
    keys = settings_of(optimizer).model_fields
    return {key: value for key, value in settings.items() if key in keys}
