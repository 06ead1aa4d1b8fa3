"""What optimizers tune: anything that turns a point, a vector of numbers, into a player."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ck_engine import Limit
from ck_engine.evaluation import Floats
from ck_engine.players import Player
from tuning.journal.values import Numbers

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
    def axes(self) -> list["Parameter"]:
        """The numbers that the built-in optimizers move in its place."""
        return [] if self.min == self.max or 0 in (self.step, self.rate) else [self]

    @property
    def usual_step(self) -> float:
        """A change that is worth trying at the start."""
        return self.start * math.expm1(self._unit / 2) if self.log else self._unit / 2

    def from_axes(self, numbers: Mapping[str, float]) -> float:
        return numbers.get(self.name, self.value(0))

    def to_axes(self, value: float) -> dict[str, float]:
        return {self.name: value}

    def nearest(self, number: float) -> float:
        """The value that it can take that is nearest to `number`."""
        number = min(max(number, self.min), self.max)
        return math.floor(number + 0.5) if self.integer else float(number)

    def number(self, value: float) -> float:
        return value

    def value(self, coordinate: float) -> float:
        value = self.start
        if coordinate and self.log:
            value *= math.exp(min(coordinate * self._unit, 700))
        elif coordinate:
            value += coordinate * self._unit
        return self.nearest(value)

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


@dataclass(frozen=True)
class Choice:
    """A parameter that takes one of a few values, such as true or false. As a number, its place.

    Choices have no order, so each but the first has an axis from 0 to 1. The highest one wins if
    it is above a half.
    """

    name: str
    start: Any
    choices: Sequence[Any] = (False, True)
    min, usual_step, log = 0, _LEAST_INTEGER_STEP, False

    @property
    def max(self) -> int:
        return len(self.choices) - 1

    @property
    def axes(self) -> list[Parameter]:
        starts = self.to_axes(self.start)
        return [Parameter(name, starts[name], 0, 1, step=_LEAST_INTEGER_STEP) for name in starts]

    def from_axes(self, numbers: Mapping[str, float]) -> Any:
        heights = [0.5, *(numbers[name] for name in self.to_axes(self.start))]
        return self.choices[int(np.argmax(heights))]

    def to_axes(self, value: Any) -> dict[str, float]:
        return {f"{self.name}={choice}": float(choice == value) for choice in self.choices[1:]}

    def nearest(self, number: float) -> Any:
        return self.choices[math.floor(np.clip(number, 0, self.max) + 0.5)]

    def number(self, value: Any) -> float:
        return self.choices.index(value)


def declared(tables: Mapping[str, Mapping[str, Any]]) -> list[Parameter | Choice]:
    """The parameters in a study's `[parameters]` table."""
    return [
        (Parameter if "min" in table else Choice)(name, **table) for name, table in tables.items()
    ]


class Coordinates(ABC):
    """What built-in optimizers move in: a point has a coordinate for each of the `axes`.

    The zero point stands for the values that tuning starts from, and a step of 1 is about as bold
    along every axis.
    """

    step = 0.5  # the usual size of a perturbation

    def __init__(self, axes: Iterable[Parameter]) -> None:
        self.axes = tuple(axes)
        self.size = len(self.axes)
        self.low = np.array([axis.coordinate(axis.min) for axis in self.axes])
        self.high = np.array([axis.coordinate(axis.max) for axis in self.axes])

    @abstractmethod
    def at(self, point: Floats) -> Any:
        """The values, such as `Weights`, which optimizers pass on without looking inside."""

    def scale_at(self, point: Floats) -> float:
        """How much longer steps must be at `point` to have the effect that they have at zero."""
        return 1.0

    def each(self, points: Floats, scale: float) -> list[Any]:
        """The values at many points that are near one whose `scale_at` is known."""
        return [self.at(point) for point in points]

    def widths(self, games: int) -> Floats:
        """For each axis, a factor on the perturbations that follow that many games."""
        return np.ones(self.size)

    def clip(self, point: Floats) -> Floats:
        return np.clip(point, self.low, self.high)

    def numbers(self, point: Floats) -> Numbers:
        pairs = zip(self.axes, point.tolist(), strict=True)
        return {axis.name: axis.value(coordinate) for axis, coordinate in pairs}

    def point(self, numbers: Mapping[str, float]) -> Floats:
        return np.array([axis.coordinate(numbers[axis.name]) for axis in self.axes])


class Tunable(Coordinates):
    """What a study tunes. Its `origin` is the values at the zero point."""

    origin: Any

    @property
    @abstractmethod
    def parameters(self) -> Sequence[Parameter | Choice]:
        """What can move, in its own units, each with a start, a usual step and finite limits."""

    @abstractmethod
    def with_numbers(self, numbers: Floats) -> Any:
        """The values in which each of the `parameters` has just that number."""

    @abstractmethod
    def player(self, values: Any) -> Player: ...

    @abstractmethod
    def vector(self, values: Any) -> Floats:
        """The numbers that tell these values from others that the same study could try."""

    @abstractmethod
    def around(self, origin: Any, limit: Limit | None = None) -> "Tunable":
        """The same thing with another origin, and perhaps another limit on the search."""

    @abstractmethod
    def toward(self, values: Any, share: float) -> Any:
        """That share of the way from the origin to `values`."""


class Parameters(Tunable):
    """Named values and a function from them to a player, such as a user's own engine.

    A parameter whose range is one value, or whose step or rate is zero, has no coordinate.
    """

    def __init__(
        self, parameters: Iterable[Parameter | Choice], make: Callable[[Numbers], Player]
    ) -> None:
        self._all, self._make = tuple(parameters), make
        super().__init__(axis for parameter in self._all for axis in parameter.axes)
        self.origin = self.at(np.zeros(self.size))

    def at(self, point: Floats) -> Numbers:
        numbers = self.numbers(point)
        return {parameter.name: parameter.from_axes(numbers) for parameter in self._all}

    def player(self, values: Numbers) -> Player:
        return self._make(values)

    def vector(self, values: Numbers) -> Floats:
        return np.array(
            [parameter.number(values[parameter.name]) for parameter in self._all], float
        )

    @cached_property
    def parameters(self) -> list[Parameter | Choice]:
        return [parameter for parameter in self._all if parameter.axes]

    def with_numbers(self, numbers: Floats) -> Numbers:
        pairs = zip(self.parameters, numbers.tolist(), strict=True)
        return self.origin | {parameter.name: parameter.nearest(x) for parameter, x in pairs}

    @property
    def far(self) -> list[Numbers]:
        """Values for the `parameters`: the lowest, the highest, and two mixtures in between."""
        table = np.array([(one.min, one.max) for one in self.parameters], float)
        shares = [0, 1, *np.random.default_rng(0).random((2, len(table)))]
        points = (self.with_numbers(table[:, 0] + share * np.ptp(table, 1)) for share in shares)
        return [{one.name: values[one.name] for one in self.parameters} for values in points]

    def holding(self, names: Sequence[str]) -> "Parameters":
        held = {name: Choice(name, self.origin[name], [self.origin[name]]) for name in names}
        kept = [held.get(one.name, one) for one in self._all]
        return Parameters(kept, self._make)

    def around(self, origin: Numbers, limit: Limit | None = None) -> "Parameters":
        moved = [replace(parameter, start=origin[parameter.name]) for parameter in self._all]
        return Parameters(moved, self._make)

    def toward(self, values: Numbers, share: float) -> Numbers:
        numbers: dict[str, float] = {}
        for parameter in self._all:
            numbers |= parameter.to_axes(values[parameter.name])
        return self.at(share * self.point(numbers))
