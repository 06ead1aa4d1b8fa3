"""A smooth model of strength over a tunable's points, learned from short matches between them."""

import numpy as np
from scipy import linalg
from scipy.optimize import Bounds, minimize
from scipy.spatial.distance import cdist

from ck_engine.evaluation import Floats

# The prior, with scores from 0 to 1 and distances in coordinates: a dome of unknown center, with
# bumps. The dome keeps its peak from running off after noise.
FALL = 0.01  # with the squared distance from the center
SLOPE = 0.1  # the length of the gradient at the origin
BUMPS = 0.1  # their height
BUMP_WIDTH = 0.8  # times the square root of the number of parameters
# The games choose how much of this variance there is. If they show none, the peak is the origin.
_SHARES = np.append(0, np.geomspace(0.01, 4, 20))


class Surface:
    """A Gaussian process, given that `first` scored `leads` more than `second`, within `errors`.

    `sizes` says how much a unit along each axis matters. The peak is expected as many units away
    along any axis.
    """

    def __init__(
        self, sizes: Floats, first: Floats, second: Floats, leads: Floats, errors: Floats
    ) -> None:
        self._sizes, count, size = sizes, len(first), sizes @ sizes
        first, second = first * sizes, second * sizes
        self._points = np.vstack([first, second])
        self._slope, self._width = (SLOPE * sizes) ** 2 / size, BUMP_WIDTH**2 * size  # both squared
        kernel = self._kernel(self._points)
        kernel = kernel[:count] - kernel[count:]
        kernel = kernel[:, :count] - kernel[:, count:]
        surprises = leads - (_dome(first) - _dome(second))
        # In the kernel's eigenvectors, every share of the prior's variance is quick to try.
        variances, axes = linalg.eigh(kernel / np.outer(errors, errors))
        surprises = axes.T @ (surprises / errors)
        totals = 1 + _SHARES[:, None] * np.maximum(variances, 0)
        likeliest = np.argmin((np.log(totals) + surprises**2 / totals).sum(axis=1))
        weights = _SHARES[likeliest] * axes @ (surprises / totals[likeliest]) / errors
        self._weights = np.append(weights, -weights)

    def score(self, points: Floats) -> Floats:
        """Up to a constant."""
        points = points * self._sizes
        return _dome(points) + self._kernel(points) @ self._weights

    def peak(self, near: Floats, low: Floats, high: Floats) -> Floats:
        tilt = self._slope * (self._weights @ self._points)

        def loss(point: Floats) -> tuple[float, Floats]:
            bumps = self._bumps(point[None])[0] * self._weights
            gradient = tilt - 2 * FALL * point + bumps @ (self._points - point) / self._width
            return -(_dome(point) + tilt @ point + bumps.sum()), -gradient

        start, box = near * self._sizes, Bounds(low * self._sizes, high * self._sizes)
        return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=box).x / self._sizes

    def _kernel(self, points: Floats) -> Floats:
        return self._slope * points @ self._points.T + self._bumps(points)

    def _bumps(self, points: Floats) -> Floats:
        return BUMPS**2 * np.exp(-cdist(points, self._points, "sqeuclidean") / (2 * self._width))


def _dome(points: Floats) -> Floats:
    return -FALL * (points**2).sum(axis=-1)
