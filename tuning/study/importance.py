"""Which parameters decided a run's tuning games."""

from typing import Any

import numpy as np

from ck_engine import InputError
from ck_engine.evaluation import Floats
from tuning.journal.events import Step
from tuning.optimizers.tunable import Choice, Parameter

_POWERS = np.arange(1, 4)
# In games. It shrinks a curve that few games support, as a prior of about 50 Elo a term would.
_RIDGE = 40.0


def importances(parameters: list[Parameter | Choice], steps: list[Step]) -> dict[str, float]:
    """The shares by name. A run of weights has no `parameters`, and its trials give the shares."""
    if not parameters:
        return _of_trials(steps)
    names = [parameter.name for parameter in parameters]
    return dict(zip(names, _of_parameters(parameters, steps).tolist(), strict=True))


def _of_trials(steps: list[Step]) -> dict[str, float]:
    import optuna

    from tuning.optimizers.optuna_trials import searched_trials

    trials = searched_trials(steps)
    if sum(trial.state == optuna.trial.TrialState.COMPLETE for trial in trials) < 2:
        raise InputError("the importances of weights need a run of the optuna optimizer")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    study.add_trials(trials)
    return optuna.importance.get_param_importances(study)


def _of_parameters(parameters: list[Parameter | Choice], steps: list[Step]) -> Floats:
    """Each parameter's share of the variance that a fit to the games' results explains.

    The fit gives each parameter a cubic curve of its own, and a game's expected score is the
    difference between the two sides' sums. The variance is over the values that were tried.
    """
    outcomes = [outcome for step in steps for outcome in step.outcomes]
    if not outcomes:
        return np.zeros(len(parameters))
    games = np.array([len(outcome.points) for outcome in outcomes])
    scores = np.array([sum(map(int, outcome.points)) for outcome in outcomes]) / (2 * games) - 0.5
    sides: list[Any] = [outcome.sides for outcome in outcomes]
    ours = _points(parameters, [one for one, _ in sides])
    theirs = _points(parameters, [other or one for one, other in sides])
    is_fixed = np.array([other is None for _, other in sides])
    tried = np.vstack([ours, theirs[~is_fixed]])
    center, spread = tried.mean(axis=0), tried.std(axis=0) + 1e-9

    def terms(points: Floats) -> Floats:
        """[point, parameter, power]"""
        return ((points - center) / (2 * spread))[..., None] ** _POWERS

    # A fixed opponent has no parameters, but a strength, which the last column takes up.
    differences = terms(ours) - np.where(is_fixed[:, None, None], 0.0, terms(theirs))
    rows = np.column_stack([differences.reshape(len(games), -1), is_fixed])
    gram = (rows.T * games) @ rows + _RIDGE * np.eye(rows.shape[1])
    curves = np.linalg.solve(gram, (rows.T * games) @ scores)[:-1].reshape(len(parameters), -1)
    variances = (terms(tried) * curves).sum(axis=2).var(axis=0)
    return variances / (variances.sum() or 1.0)


def _points(parameters: list[Parameter | Choice], sides: list[list[Any]]) -> Floats:
    rows = [
        [one.number(value) for one, value in zip(parameters, side, strict=True)] for side in sides
    ]
    values, logs = np.array(rows, float), [parameter.log for parameter in parameters]
    values[:, logs] = np.log(values[:, logs])
    return values
