"""Ridge logistic regression of results on features."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from ck_engine import Weights
from ck_engine.evaluation import Floats
from tuning.data.sample import Sample, join
from tuning.fit.least_squares import LeastSquares
from tuning.fit.positions import column_weights

Loss = Callable[[Floats], tuple[float, Floats]]

_HESSIAN_ROWS = 5000
# If frozen weights alone predict nothing, they still keep this share of the score.
_LEAST_FROZEN_SHARE = 0.05


class Constraints(Protocol):
    """Which weights a fit may move, how far, and on what scale they are."""

    origin: Weights
    free: NDArray[np.intp]  # the places of the base weights that may move
    least: Floats
    most: Floats
    magnitudes: Floats  # the typical size of each base feature
    unit: float  # the spread of the origin's score

    def spread(self, array: Floats) -> float: ...

    def with_base(self, base: Floats) -> Weights: ...


class Fit(NamedTuple):
    weights: Weights  # on the scale of the study's start
    log_odds: Floats  # the weight of each column, on the scale that predicts results


def fit(space: Constraints, examples: Sequence[Sample], penalty: float) -> Fit:
    """The weights that best predict the labels. A sample may come in parts, to spare a copy."""
    start, squares = column_weights(space.origin), _squares(examples)
    held = start * (squares > 0)
    # A weight whose feature never showed keeps its value: the games say nothing about it.
    free = space.free[squares[space.free] > 0]
    if not len(free):
        return Fit(space.origin, np.zeros(len(held)))
    held[free] = 0
    ridge = np.zeros(len(held))
    ridge[free] = penalty * space.magnitudes[free] ** 2
    # The ridge pulls toward the origin, so that a few games cannot undo good weights.
    prior = start * _worth_of(examples, start)
    loss, hessian = _loss(examples, ridge, prior), _rough_hessian(examples, squares, ridge)
    basis = np.eye(len(held))[:, free]

    # `worth` is log-odds per unit of weight. Held weights fix it, and count as one feature.
    if anchored := bool(held.any()):
        logits = _fit_freely(loss, hessian, np.column_stack([basis, held]))
        least = _LEAST_FROZEN_SHARE * space.spread(logits) / space.unit
        worth = max(float(logits @ held / (held @ held)), least)
    else:
        logits = _fit_freely(loss, hessian, basis)
        worth = space.spread(logits) / space.unit
    if worth * space.unit < 1e-9:
        return Fit(space.origin, np.zeros(len(held)))
    bounds = Bounds(space.least[free] * worth, space.most[free] * worth)
    if anchored or ((logits[free] < bounds.lb) | (logits[free] > bounds.ub)).any():
        scale = np.sqrt(np.diag(hessian))[free]
        logits[free] = _fit_within(
            _along(loss, basis / scale, held * worth), logits[free], bounds, scale
        )
    start[free] = logits[free] / worth
    return Fit(space.with_base(start[:-1]), start * worth)


def _worth_of(examples: Sequence[Sample], weights: Floats) -> float:
    labels = join([replace(part, features=sparse.csr_array((len(part), 0))) for part in examples])
    return log_odds_per_unit(labels, np.concatenate([part.features @ weights for part in examples]))


def fit_columns(examples: Sample, ridge: Floats, columns: Sequence[int]) -> Floats:
    """The log-odds per unit of each feature, if only those in `columns` may be used."""
    hessian = _rough_hessian([examples], _squares([examples]), ridge)
    return _fit_freely(_loss([examples], ridge), hessian, np.eye(len(ridge))[:, columns])


def log_odds_per_unit(examples: Sample, scores: Floats) -> float:
    """The factor that turns scores into the log-odds of winning. 0 if they predict nothing."""
    if not scores.any():
        return 0.0
    column = replace(examples, features=sparse.csr_array(scores[:, None]))
    # This ridge keeps the factor finite when the scores never err.
    (factor,) = fit_columns(column, np.array([np.mean(scores**2)]), [0])
    return max(float(factor), 0.0)


def sampling_variances(examples: Sample, logits: Floats, ridge: Floats) -> Floats:
    """Of the weights of the fit that predicts `logits`: the sandwich estimate, by group."""
    curvature = LeastSquares.near(examples, logits).with_ridge(ridge).gram
    residuals = examples.evidence * (examples.points - expit(logits))
    groups = np.unique(examples.groups, return_inverse=True)[1]
    pulls = sparse.csr_array((residuals, (groups, np.arange(len(groups))))) @ examples.features
    return (linalg.solve(curvature, pulls.toarray().T, assume_a="pos") ** 2).sum(axis=1)


def log_loss(examples: Sample, logits: Floats | float) -> float:
    """The mean cross-entropy of these predictions, in nats. A draw is half a win."""
    losses = np.logaddexp(0, logits) - examples.points * logits
    return float(np.average(losses, weights=examples.evidence))


def _loss(examples: Sequence[Sample], ridge: Floats, center: Floats | float = 0.0) -> Loss:
    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = float(ridge @ (weights - center) ** 2) / 2, ridge * (weights - center)
        for part in examples:
            logits, points, evidence = part.features @ weights, part.points, part.evidence
            value += (evidence * np.logaddexp(0, logits)).sum() - (evidence * points) @ logits
            gradient += (evidence * (expit(logits) - points)) @ part.features
        return value, gradient

    return loss


def _squares(examples: Sequence[Sample]) -> Floats:
    """Each feature's sum of squares."""
    tables = [part.features for part in examples]
    return np.asarray(
        sum(np.bincount(rows.indices, rows.data**2, rows.shape[1]) for rows in tables)
    )


def _along(loss: Loss, basis: Floats, offset: Floats | float = 0.0) -> Loss:
    def restricted(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(basis @ point + offset)
        return value, gradient @ basis

    return restricted


def _rough_hessian(examples: Sequence[Sample], squares: Floats, ridge: Floats) -> Floats:
    """From some of the rows, with every prediction near even. It only has to precondition."""
    stride = max(sum(map(len, examples)) // _HESSIAN_ROWS, 1)
    some = sparse.vstack([part.features[::stride] for part in examples]).toarray()
    gram = stride * (some.T @ some)
    return 0.2 * (gram + np.diag(np.maximum(squares - np.diag(gram), 0))) + np.diag(ridge)


def _fit_freely(loss: Loss, hessian: Floats, basis: Floats) -> Floats:
    """Features overlap heavily, so L-BFGS runs in whitened coordinates: far fewer steps."""
    root = linalg.cholesky(basis.T @ hessian @ basis, lower=True)
    white = linalg.solve_triangular(root, basis.T, lower=True).T
    start = np.zeros(basis.shape[1])
    best = minimize(_along(loss, white), start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return white @ best.x


def _fit_within(scaled_loss: Loss, guess: Floats, bounds: Bounds, scale: Floats) -> Floats:
    """Bounds survive scaling each weight, though not whitening."""
    box = Bounds(bounds.lb * scale, bounds.ub * scale)
    start, options = np.clip(guess * scale, box.lb, box.ub), {"maxiter": 200, "ftol": 1e-7}
    best = minimize(scaled_loss, start, jac=True, method="L-BFGS-B", bounds=box, options=options)
    return best.x / scale
