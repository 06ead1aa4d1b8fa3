"""The optimizers, one file each, behind the ask/tell interface of `base`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tuning.optimizers.base import Optimizer

# By module and class. A library can take a second to import, so only the chosen one is loaded.
OPTIMIZERS = {
    "auto": ("auto", "Auto"),
    "cma": ("cma", "Cma"),
    "optuna": ("trials", "Optuna"),
    "spsa": ("spsa", "Spsa"),
    "regression": ("regression", "Regression"),
    "td": ("td", "Td"),
}


def optimizer_class(name: str) -> "type[Optimizer[Any]]":
    module, kind = OPTIMIZERS[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), kind)
