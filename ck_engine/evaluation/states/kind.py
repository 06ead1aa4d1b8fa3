"""What every kind of state declares."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine.errors import InputError
from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.game.rules import Game

# A feature has a value for each state in each of four views: (seat, is that seat to move).
VIEWS = ((0, False), (0, True), (1, False), (1, True))
# The section that the kinds of the first file format share. Any other kind is a section itself.
SHARED = "shared"


@dataclass(frozen=True)
class Term:
    """One feature's values where it is not zero. `states` are numbered within `section`."""

    name: str
    meaning: str
    guess: float
    states: Ints
    values: NDArray[np.float64]
    section: str = SHARED


class Group:
    """States that can occur and that concern a player. Attributes have an entry for each."""

    def __init__(self, section: str, numbers: Ints) -> None:
        self._section, self._numbers = section, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def feature(self, name: str, values: ArrayLike, meaning: str = "", guess: float = 0.0) -> Term:
        """A feature that adds up `values` over a position's states. `guess` is a first weight."""
        array = np.asarray(values)
        if array.shape not in ((), (len(self),)):
            raise InputError(
                f"feature {name!r} needs one value for each of {len(self)} states, "
                f"not an array of shape {array.shape}"
            )
        array = array if array.shape else np.full(len(self), array)
        (used,) = array.nonzero()
        states, used_values = self._numbers[used], array[used].astype(float)
        return Term(name, meaning, float(guess), states, used_values, self._section)


class Kind(Group):
    """A kind of state. The class declares it, and an instance is one player's view of it.

    Its states are the cells of a grid, numbered in C order. Weights files store custom families
    under those numbers, so a kind's `shape` is part of the file format.
    """

    name: ClassVar[str]
    gravity: ClassVar[bool | None] = None  # set if only games with it, or without, have this kind

    def __init__(self, geometry: Geometry, seat: int, section: str, numbers: Ints) -> None:
        shown = self.describe(geometry, seat)
        super().__init__(section, numbers[shown])

    @classmethod
    def exists_in(cls, game: Game) -> bool:
        return cls.gravity in (None, game.gravity)

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        raise NotImplementedError

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[ArrayLike, ...]:
        """The coordinates of a position's states: the plain version of what the kernel keeps.

        Every position of a game has as many, in the same order: one a line, one a square...
        """
        raise NotImplementedError

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        """Choose the states that `seat` is shown, and set their attributes. The rest score 0."""
        raise NotImplementedError

    @classmethod
    def grid(cls, geometry: Geometry) -> Ints:
        """The coordinates of every state, one array for each axis of the shape."""
        shape = cls.shape(geometry)
        return np.indices(shape).reshape(len(shape), -1)
