"""Which of an engine's parameters decided its tuning games."""

import numpy as np

from ck_engine.evaluation import Floats
from tuning.optimizers.tunable import Parameter
from tuning.study.record import Event

_POWERS = np.arange(1, 4)
# In games. It shrinks a curve that few games support, as a prior of about 50 Elo a term would.
_RIDGE = 40.0


def importances(parameters: list[Parameter], steps: list[Event]) -> Floats:
    """Each parameter's share of the variance that a fit to the games' results explains.

    The fit gives each parameter a cubic curve of its own, and a game's expected score is the
    difference between the two sides' sums. The variance is over the values that were tried.
    """
    outcomes = [it for step in steps for it in step["outcomes"]]
    if not outcomes:
        return np.zeros(len(parameters))
    games = np.array([len(it["points"]) for it in outcomes])
    scores = np.array([sum(map(int, it["points"])) for it in outcomes]) / (2 * games) - 0.5
    ours = _points(parameters, [it["sides"][0] for it in outcomes])
    theirs = _points(parameters, [it["sides"][1] or it["sides"][0] for it in outcomes])
    is_fixed = np.array([it["sides"][1] is None for it in outcomes])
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


def _points(parameters: list[Parameter], sides: list[list[float]]) -> Floats:
    values, logs = np.array(sides, float), [it.log for it in parameters]
    values[:, logs] = np.log(values[:, logs])
    return values
