"""Weights as a dozen numbers: one for each family, the gap's decay, and the defensive factors."""

import re

import numpy as np

from ck_engine import Weights
from ck_engine.evaluation import DEFENSE, SEATS, Floats, base_names, base_of, family_of
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Coordinates, Parameter

MOST_FACTOR = 8.0
MOST_DEFENSE = 0.3
DECAY = "gap.decay"


class Multipliers(Coordinates):
    """A family that has starting weights is multiplied by its number.

    In any other, the number is one weight for all its features, scaled so that 1 moves the score
    as much as the start does. The features' first guesses play no part: a gain is the search's own.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        names, start = base_names(space.origin), base_of(space.origin)
        free = np.isin(np.arange(len(names)), space.free)
        families = np.array([family_of(name) for name in names])
        self._fixed = np.where(free, 0.0, start)
        self._gaps = np.array([_gap_of(name) for name in names]) * free
        self._directions: dict[str, Floats] = {}
        parameters = []
        for family in dict.fromkeys(families[free].tolist()):
            inside = free & (families == family)
            if start[inside].any():
                self._directions[family] = np.where(inside, start, 0.0)
                parameters.append(Parameter(family, 1.0, 1 / MOST_FACTOR, MOST_FACTOR, log=True))
            else:
                ones = inside.astype(float)
                self._directions[family] = ones * space.unit / (space.spread(ones) or 1.0)
                parameters.append(Parameter(family, 0.0, -2.0, 2.0))
        if self._gaps.any():
            parameters.append(Parameter(DECAY, 1.0, 0.5, 1.25, log=True))
        if space.tunes_defense:
            parameters += [
                Parameter(f"{DEFENSE}.{seat}", 0.0, -MOST_DEFENSE, MOST_DEFENSE) for seat in SEATS
            ]
        super().__init__([*parameters, *space.settings])

    def at(self, point: Floats) -> Weights:
        numbers = self.numbers(point)
        base = self._fixed + sum(numbers[name] * way for name, way in self._directions.items())
        base *= numbers.get(DECAY, 1.0) ** self._gaps
        defense = np.array([numbers.get(f"{DEFENSE}.{seat}", 0.0) for seat in SEATS])
        settings = {setting.name: numbers[setting.name] for setting in self._space.settings}
        return self._space.with_base(base, defense).with_searcher(settings)


def _gap_of(name: str) -> int:
    """The pieces that a gap feature's line needs beneath it, beyond its own missing ones."""
    found = re.fullmatch(r"gap\.missing(\d+)\.gap(\d+)", name)
    return int(found[2]) - int(found[1]) if found else 0
