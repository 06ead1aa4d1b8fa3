"""A user's function as an optimizer: it spends an objective's budget and returns a point."""

from typing import Any

import numpy as np

from ck_engine import InputError
from tuning.optimizers.budget import Budget, BudgetSpent
from tuning.optimizers.settings import UsersSettings
from tuning.players.code import Code
from tuning.players.timeout import Overdue
from tuning.players.user_code import definition_of, failure, place, place_of
from tuning.study.objective import Objective


def optimize(budget: Budget, settings: dict[str, Any], code: Code) -> None:
    (file, line), seconds = definition_of(code.function), UsersSettings(**settings).patience
    with Objective(budget) as objective:  # so that a thread that is left over plays no more games
        objective._idle.seconds = seconds
        try:
            with code.imported(), objective._idle:
                result = code.function(objective)
        except BudgetSpent:
            result = None
        except Overdue as error:
            raise InputError(
                f"{place_of(error, file)}: the optimizer has asked for no games in {seconds:g} s; "
                "if it needs that long, raise `patience` in the study"
            ) from None
        except (Exception, SystemExit) as error:
            raise objective._failure or failure(error, file, line) from None
        if objective._failure:  # which the function caught
            raise objective._failure
        if isinstance(result, tuple) and result and not np.isscalar(result[0]):
            result = result[0]  # some libraries return their state after the point
        try:
            if result is not None:
                objective.recommend(getattr(result, "x", result))  # SciPy's results have an x
        except InputError as error:
            raise InputError(f"{place(file, line)}: the optimizer's result: {error}") from None
