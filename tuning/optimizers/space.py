"""Weights as a `Tunable`: which may move, in coordinates where a step means the same for each."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ck_engine import Limit, Weights
from ck_engine.errors import located
from ck_engine.evaluation import (
    DEFENSE,
    SEATS,
    Floats,
    base_name,
    base_of,
    matrix_of,
    preset,
    select,
    tuples_of,
)
from ck_engine.players import Player, SearchPlayer
from tuning.fit.positions import typical_covariance
from tuning.optimizers.tunable import Parameter, Tunable

# A unit step changes a defensive factor by this much.
DEFENSE_STEP = 0.1
_REACH = 2.0
# A rare feature is stepped as if it varied at least this much, relative to its size.
_LEAST_SPREAD = 0.1


class Space(Tunable):
    """A point has a coordinate for each free weight, defensive factor and tuned search setting.

    A standard normal point changes the score about as much as the score itself varies between
    positions, with each weight scaled by the spread of its feature. Only the hand-written weights
    and their defensive copies have coordinates. Tuple weights are carried along.
    Weights that are frozen, or outside `families`, keep their values.
    """

    def __init__(
        self,
        start: Weights,
        families: Sequence[str],
        frozen: Sequence[str],
        bounds: Mapping[str, tuple[float, float]],
        limit: Limit,
        settings: Sequence[Parameter] = (),
    ) -> None:
        self.limit, self.settings = limit, tuple(settings)
        size = len(base_of(start))
        names = start.names[: 3 * size]
        used = set(select(start.names, families))
        kept = np.array([name in used and base_name(name) in used for name in names])
        self.least, self.most = _limits(names, bounds)
        held = set(select(start.names, frozen))
        fixed = ~kept | np.array([name in held for name in names])
        self.free_tuples = np.array(
            [name in used and name not in held for name in start.names[3 * size :]], bool
        )
        given = start.array[: 3 * size]
        values = np.where(fixed, given, np.clip(given, self.least, self.most))
        self.clipped = [names[index] for index in np.flatnonzero(values != given)]
        self.least[fixed] = self.most[fixed] = values[fixed]
        self.origin = start.with_array(np.append(values, tuples_of(start)))
        self._defense = np.array(self.origin.defense)
        self.free = np.flatnonzero((self.least < self.most)[:size])
        self.tunes_defense = bool((self.least < self.most)[size:].any())
        coordinates = [names[index] for index in self.free]
        if self.tunes_defense:
            coordinates += [f"{DEFENSE}.{seat}" for seat in SEATS]
        self._weight_axes = [Parameter(name, 0.0, step=0.5) for name in coordinates]
        super().__init__([*self._weight_axes, *settings])
        # Scaling all weights changes no move, so the scale is held fixed unless others set it.
        self.is_anchored = bool(np.delete(values[:size], self.free).any() or tuples_of(start).any())
        self.covariance, self.density = typical_covariance(start.games, start.custom)
        paths = {name for game in start.games for name in preset("winpaths", game).nonzero()}
        self.unit = (
            self.spread(values) or self.spread(np.isin(names, list(paths)).astype(float)) or 1.0
        )
        self.magnitudes = magnitudes(start)
        self.steps = self._step_sizes()

    def at(self, point: Floats) -> Weights:
        return self.each(point[None], self.scale_at(point))[0]

    def each(self, points: Floats, scale: float) -> list[Weights]:
        size, end = len(self.free), len(self._weight_axes)
        extras = points[:, size:end] * DEFENSE_STEP if self.tunes_defense else np.zeros((1, 2))
        weights = self._with_bases(self._base(points) / scale, extras / scale)
        return list(map(self._with_settings, weights, points[:, end:]))

    def player(self, values: Weights) -> Player:
        return SearchPlayer("candidate", self.limit, values)

    def scale_at(self, point: Floats) -> float:
        """The factor that `at` divides out, to hold the scale fixed."""
        return 1.0 if self.is_anchored else self.spread(self._base(point)) / self.unit or 1.0

    def vector(self, values: Weights) -> Floats:
        settings = [values.searcher[setting.name] for setting in self.settings]
        return np.concatenate([values.array[: len(self.least)], settings])

    @property
    def parameters(self) -> list[Parameter]:
        """Without bounds, a weight ends where its feature alone moves the score twice as much."""
        reach = _REACH * np.sqrt(len(self.free)) * self.steps
        start, least, most = (
            base_of(self.origin)[self.free],
            self.least[self.free],
            self.most[self.free],
        )
        low = np.where(np.isfinite(least), least, start - reach)
        high = np.where(np.isfinite(most), most, start + reach)
        rows = np.column_stack([start, low, high, self.steps / 2]).tolist()
        if self.tunes_defense:
            rows += [[x, x - 1, x + 1, DEFENSE_STEP / 2] for x in self.origin.defense]
        weights = [
            Parameter(axis.name, x, least, most, step=step)
            for axis, (x, least, most, step) in zip(self._weight_axes, rows, strict=True)
        ]
        return [*weights, *self.settings]

    def with_numbers(self, numbers: Floats) -> Weights:
        size, end, base = len(self.free), len(self._weight_axes), base_of(self.origin).copy()
        base[self.free] = numbers[:size]
        extra = numbers[size:end] - self._defense if self.tunes_defense else 0.0
        pairs = zip(self.settings, numbers[end:].tolist(), strict=True)
        settings = {setting.name: setting.nearest(number) for setting, number in pairs}
        weights = self.with_base(base, extra)
        return weights.with_searcher(settings) if settings else weights

    def around(self, origin: Weights, limit: Limit | None = None) -> "Space":
        moved = copy.copy(self)
        moved.origin, moved.limit = origin, limit or self.limit
        moved._defense = np.array(origin.defense)
        moved.settings = tuple(
            replace(one, start=origin.searcher[one.name]) for one in self.settings
        )
        Tunable.__init__(moved, [*self._weight_axes, *moved.settings])
        return moved

    def toward(self, values: Weights, share: float) -> Weights:
        origin = self.origin.array
        weights = self.origin.with_array(origin + share * (values.array - origin))
        point = [setting.coordinate(values.searcher[setting.name]) for setting in self.settings]
        return self._with_settings(weights, share * np.array(point))

    def spread(self, array: Floats) -> float:
        """The standard deviation of the score that these weights give, defense aside."""
        base = array[: len(self.covariance)]
        return max(float(base @ self.covariance @ base), 0.0) ** 0.5

    def with_base(self, base: Floats, extra_defense: Floats | float = 0.0) -> Weights:
        """Other base weights within the bounds, with the origin's defensive factors applied."""
        return self._with_bases(base[None], np.reshape(extra_defense, (1, -1)))[0]

    def _with_bases(self, bases: Floats, extras: Floats) -> list[Weights]:
        """For many at once, since the workers wait meanwhile. Axes are [point, seat, weight]."""
        count, size = bases.shape
        bases = bases.clip(self.least[:size], self.most[:size])[:, None]
        old, tuples = self.origin.array[: 3 * size].reshape(3, size), tuples_of(self.origin)
        factors = self._defense[:, None] - 1
        defense = old[1:] + factors * (bases - old[0]) + extras[..., None] * bases
        written = np.concatenate([bases, defense], axis=1).reshape(count, -1)
        written = written.clip(self.least, self.most)
        return [self.origin.with_array(np.concatenate([row, tuples])) for row in written]

    def _with_settings(self, weights: Weights, point: Floats) -> Weights:
        if not self.settings:
            return weights
        pairs = zip(self.settings, point.tolist(), strict=True)
        return weights.with_searcher({setting.name: setting.value(at) for setting, at in pairs})

    def _base(self, points: Floats) -> Floats:
        """The base weights of a point, or of each of several."""
        base = np.tile(base_of(self.origin), (*points.shape[:-1], 1))
        base[..., self.free] += self.steps * points[..., : len(self.free)]
        return base

    def _step_sizes(self) -> Floats:
        spreads = np.sqrt(np.diag(self.covariance))[self.free]
        steps = 1 / np.hypot(spreads, _LEAST_SPREAD * self.magnitudes[self.free])
        return steps * self.unit / (np.linalg.norm(steps * spreads) or np.sqrt(len(steps)) or 1.0)


def magnitudes(weights: Weights) -> Floats:
    """The typical size of each base feature in a state where it is not zero."""
    places = {name: place for place, name in enumerate(weights.names)}
    sizes = np.ones(len(base_of(weights)))
    for game in weights.games:
        features = weights.feature_set(game)
        matrix = matrix_of(features)
        count = len(features.base)
        totals = np.bincount(matrix.features, np.abs(matrix.values), count)
        states = np.bincount(matrix.features, minlength=count)
        for feature, _, values in features.over_tuples:  # which are not in the matrix
            totals[feature], states[feature] = np.abs(values).sum(), np.count_nonzero(values)
        mean = totals / states
        sizes[[places[feature.name] for feature in features.base]] = mean
    return sizes


def _limits(
    names: tuple[str, ...], bounds: Mapping[str, tuple[float, float]]
) -> tuple[Floats, Floats]:
    low, high = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    for prefix in sorted(bounds, key=len):  # the more specific bound wins
        with located("bounds"):
            chosen = np.isin(names, select(names, [prefix]))
        low[chosen], high[chosen] = bounds[prefix]
    return low, high
