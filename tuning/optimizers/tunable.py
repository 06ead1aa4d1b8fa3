"""What optimizers tune: anything that turns a point, a vector of numbers, into a player."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, cast

import numpy as np

from ck_engine.evaluation import Floats
from ck_engine.players import Player
from tuning.run_journal import Numbers

# What a point stands for, such as `Weights`. Optimizers pass it on without looking inside.
Values = TypeVar("Values")

# Wider steps see further through the noise, but settle beside a peak whose two slopes differ.
_STEPS_IN_RANGE = 9
# Opposite steps of this size always round to different integers.
_LEAST_INTEGER_STEP = 0.6


@dataclass(frozen=True)
class Parameter:
    """One number to tune, and its coordinate: zero at `start`, and one at two steps above it.

    `step` is a change that is worth trying, and `rate` the share of a step that one net win moves
    the parameter at the end. They are fishtest's c_end and r_end.
    """

    name: str
    start: float
    min: float = -math.inf
    max: float = math.inf
    integer: bool = False
    log: bool = False
    step: float | None = None
    rate: float | None = None

    @property
    def is_fixed(self) -> bool:
        return self.min == self.max or 0 in (self.step, self.rate)

    def value(self, coordinate: float) -> float:
        value = self.start
        if coordinate and self.log:
            value *= math.exp(min(coordinate * self._unit, 700))
        elif coordinate:
            value += coordinate * self._unit
        value = min(max(value, self.min), self.max)
        return math.floor(value + 0.5) if self.integer else float(value)

    def coordinate(self, value: float) -> float:
        distance = math.log(value / self.start) if self.log else value - self.start
        return distance / self._unit if distance else 0.0

    @property
    def _unit(self) -> float:
        least = _LEAST_INTEGER_STEP if self.integer else 0.0
        if not self.log:
            return 2 * max(self.step or (self.max - self.min) / _STEPS_IN_RANGE, least)
        if self.step:
            step = math.log1p(self.step / self.start)
        else:
            step = math.log(self.max / self.min) / _STEPS_IN_RANGE
        return 2 * max(step, math.log1p(least / self.start))


class Tunable(ABC, Generic[Values]):
    """A point has a coordinate for each parameter, and lies between `low` and `high`.

    The zero point stands for `origin`, the values that tuning starts from.
    """

    origin: Values
    usual_rate: float | None = None  # for SPSA, which otherwise chooses by the size

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.size = len(self.parameters)
        self.low = np.array([parameter.coordinate(parameter.min) for parameter in self.parameters])
        self.high = np.array([parameter.coordinate(parameter.max) for parameter in self.parameters])

    @abstractmethod
    def at(self, point: Floats) -> Values: ...

    @abstractmethod
    def player(self, values: Values) -> Player: ...

    @property
    def first_player(self) -> Player:
        return self.player(self.origin)

    def vector(self, values: Values) -> Floats:
        """The numbers that tell these values from others that the same study could try."""
        return np.array(list(cast(Numbers, values).values()), float)

    def scale_at(self, point: Floats) -> float:
        """How much longer steps must be at `point` to have the effect that they have at zero."""
        return 1.0

    def each(self, points: Floats, scale: float) -> list[Values]:
        """The values at many points that are near one whose `scale_at` is known."""
        return [self.at(point) for point in points]

    def around(self, origin: Values) -> "Tunable[Values]":
        """The same thing with another origin. Only the tunable of a study needs this."""
        raise NotImplementedError

    def toward(self, values: Values, share: float) -> Values:
        """That share of the way from the origin to `values`. Likewise only for a study's."""
        raise NotImplementedError

    def clip(self, point: Floats) -> Floats:
        return np.clip(point, self.low, self.high)

    def numbers(self, point: Floats) -> Numbers:
        pairs = zip(self.parameters, point.tolist(), strict=True)
        return {parameter.name: parameter.value(coordinate) for parameter, coordinate in pairs}

    def point(self, numbers: Mapping[str, float]) -> Floats:
        return np.array(
            [parameter.coordinate(numbers[parameter.name]) for parameter in self.parameters]
        )


class Parameters(Tunable[Numbers]):
    """Named numbers and a function from them to a player, such as a user's own engine.

    A parameter whose range is one value, or whose step or rate is zero, has no coordinate.
    """

    def __init__(self, parameters: Iterable[Parameter], make: Callable[[Numbers], Player]) -> None:
        self._all, self._make = tuple(parameters), make
        super().__init__(parameter for parameter in self._all if not parameter.is_fixed)
        self.origin = {parameter.name: parameter.value(0) for parameter in self._all}

    def at(self, point: Floats) -> Numbers:
        return self.origin | self.numbers(point)

    def player(self, values: Numbers) -> Player:
        return self._make(values)

    def around(self, origin: Numbers) -> "Parameters":
        return Parameters(
            [replace(parameter, start=origin[parameter.name]) for parameter in self._all],
            self._make,
        )

    def toward(self, values: Numbers, share: float) -> Numbers:
        return self.at(share * self.point(values))
