"""Ridge logistic regression of results on features, within a study's frozen weights and bounds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from ck_engine import Weights
from ck_engine.evaluation import Floats
from tuning.data.examples import Examples
from tuning.optimizers.space import Space

Loss = Callable[[Floats], tuple[float, Floats]]

_HESSIAN_ROWS = 5000
# If frozen weights alone predict nothing, they still keep this share of the score.
_LEAST_FROZEN_SHARE = 0.05


class Fit(NamedTuple):
    weights: Weights  # on the scale of the study's start
    log_odds: Floats  # the base weights on the scale on which they predict results


def fit(space: Space, examples: Sequence[Examples], penalty: float) -> Fit:
    """The weights that best predict the labels. Examples may come in parts, to spare a copy."""
    held = space.origin.array[: len(space.magnitudes)].copy()
    squares = sum(
        np.bincount(it.features.indices, it.features.data**2, len(held)) for it in examples
    )
    # A weight whose feature never showed keeps its value: the games say nothing about it.
    free = space.free[np.take(squares, space.free) > 0]
    if not len(free):
        return Fit(space.origin, np.zeros(len(held)))
    held[free] = 0
    ridge = penalty * space.magnitudes**2
    hessian = _rough_hessian(examples, np.asarray(squares)) + np.diag(ridge)
    basis = np.eye(len(held))[:, free]

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = float(ridge @ weights**2) / 2, ridge * weights
        for part in examples:
            logits, points, evidence = part.features @ weights, part.points, part.evidence
            value += (evidence * np.logaddexp(0, logits)).sum() - (evidence * points) @ logits
            gradient += (evidence * (expit(logits) - points)) @ part.features
        return value, gradient

    # `worth` is log-odds per unit of weight. Frozen weights fix it, and are fitted as one feature.
    if anchored := bool((held * squares).any()):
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
    held[free] = logits[free] / worth
    return Fit(space.with_base(held), held * worth)


def log_loss(examples: Examples, logits: Floats | float) -> float:
    """The mean cross-entropy of these predictions, in nats. A draw is half a win."""
    losses = np.logaddexp(0, logits) - examples.points * logits
    return float(np.average(losses, weights=examples.evidence))


def _along(loss: Loss, basis: Floats, offset: Floats | float = 0.0) -> Loss:
    def restricted(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(basis @ point + offset)
        return value, gradient @ basis

    return restricted


def _rough_hessian(examples: Sequence[Examples], squares: Floats) -> Floats:
    """From some of the rows, with every prediction near even. It only has to precondition."""
    stride = max(sum(map(len, examples)) // _HESSIAN_ROWS, 1)
    some = sparse.vstack([part.features[::stride] for part in examples]).toarray()
    gram = stride * (some.T @ some)
    return 0.2 * (gram + np.diag(np.maximum(squares - np.diag(gram), 0)))


def _fit_freely(loss: Loss, hessian: Floats, basis: Floats) -> Floats:
    """Features overlap heavily, so L-BFGS runs in whitened coordinates: far fewer steps."""
    root = linalg.cholesky(basis.T @ hessian @ basis, lower=True)
    white = linalg.solve_triangular(root, basis.T, lower=True).T
    start = np.zeros(basis.shape[1])
    return (
        white
        @ minimize(
            _along(loss, white), start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}
        ).x
    )


def _fit_within(scaled_loss: Loss, guess: Floats, bounds: Bounds, scale: Floats) -> Floats:
    """Bounds survive scaling each weight, though not whitening."""
    box = Bounds(bounds.lb * scale, bounds.ub * scale)
    start, options = np.clip(guess * scale, box.lb, box.ub), {"maxiter": 200, "ftol": 1e-7}
    return (
        minimize(scaled_loss, start, jac=True, method="L-BFGS-B", bounds=box, options=options).x
        / scale
    )
