"""Ridge logistic regression of results on features, within a study's frozen weights and bounds."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from ck_engine import Weights
from ck_engine.evaluation import Floats
from tuning.optimizers.space import Space

# The features of some positions, and the first player's points in the games that they came from.
Sample = tuple[sparse.csr_array, Floats]
Loss = Callable[[Floats], tuple[float, Floats]]

_HESSIAN_ROWS = 5000
# If frozen weights alone predict nothing, they still keep this share of the score.
_LEAST_FROZEN_SHARE = 0.05


def fit(space: Space, samples: list[Sample], penalty: float) -> Weights:
    """The weights that best predict the results, on the scale of the study's start."""
    held = space.origin.array[: len(space.magnitudes)].copy()
    squares = sum(np.bincount(rows.indices, rows.data**2, len(held)) for rows, _ in samples)
    # A weight whose feature never showed keeps its value: the games say nothing about it.
    free = space.free[np.take(squares, space.free) > 0]
    if not len(free):
        return space.origin
    held[free] = 0
    ridge = penalty * space.magnitudes**2
    hessian = _rough_hessian(samples, np.asarray(squares)) + np.diag(ridge)
    basis = np.eye(len(held))[:, free]

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = float(ridge @ weights**2) / 2, ridge * weights
        for rows, results in samples:
            logits = rows @ weights
            value += np.logaddexp(0, logits).sum() - results @ logits
            gradient += (expit(logits) - results) @ rows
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
        return space.origin
    bounds = Bounds(space.least[free] * worth, space.most[free] * worth)
    if anchored or ((logits[free] < bounds.lb) | (logits[free] > bounds.ub)).any():
        scale = np.sqrt(np.diag(hessian))[free]
        logits[free] = _fit_within(
            _along(loss, basis / scale, held * worth), logits[free], bounds, scale
        )
    held[free] = logits[free] / worth
    return space.with_base(held)


def _along(loss: Loss, basis: Floats, offset: Floats | float = 0.0) -> Loss:
    def restricted(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(basis @ point + offset)
        return value, gradient @ basis

    return restricted


def _rough_hessian(samples: list[Sample], squares: Floats) -> Floats:
    """From some of the rows, with every prediction near even. It only has to precondition."""
    stride = max(sum(len(results) for _, results in samples) // _HESSIAN_ROWS, 1)
    some = sparse.vstack([rows[::stride] for rows, _ in samples]).toarray()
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
