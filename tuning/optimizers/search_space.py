"""Weights and their search settings as one `Tunable`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ck_engine import Limit, Weights
from ck_engine.evaluation import Floats
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Parameter, Tunable


class SearchSpace(Space):
    """A point is one of `space`, followed by a coordinate for each setting that is tuned."""

    def __init__(self, space: Space, settings: Iterable[Parameter]) -> None:
        vars(self).update(vars(space))
        self._space, self.settings = space, tuple(settings)
        Tunable.__init__(self, (*space.parameters, *self.settings))
        if not space.size:
            self.usual_rate = None

    def each(self, points: Floats, scale: float) -> list[Weights]:
        ours, theirs = points[:, self._space.size :], points[:, : self._space.size]
        return list(map(self._with_settings, self._space.each(theirs, scale), ours))

    def vector(self, values: Weights) -> Floats:
        return np.append(super().vector(values), list(values.searcher.values()))

    @property
    def natural(self) -> list[Parameter]:
        return [*self._space.natural, *self.settings]

    def from_natural(self, numbers: Floats) -> Weights:
        pairs = zip(self.settings, numbers[self._space.size :].tolist(), strict=True)
        settings = {setting.name: setting.nearest(number) for setting, number in pairs}
        return self._space.from_natural(numbers[: self._space.size]).with_searcher(settings)

    def around(self, origin: Weights) -> "SearchSpace":
        moved = (replace(setting, start=origin.searcher[setting.name]) for setting in self.settings)
        return SearchSpace(self._space.around(origin), moved)

    def at_limit(self, limit: Limit) -> "SearchSpace":
        return SearchSpace(self._space.at_limit(limit), self.settings)

    def toward(self, values: Weights, share: float) -> Weights:
        point = [setting.coordinate(values.searcher[setting.name]) for setting in self.settings]
        return self._with_settings(super().toward(values, share), share * np.array(point))

    def _with_settings(self, weights: Weights, point: Floats) -> Weights:
        pairs = zip(self.settings, point.tolist(), strict=True)
        return weights.with_searcher({setting.name: setting.value(at) for setting, at in pairs})
