"""Feature vectors that know their features' names."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ck_engine.errors import unknown
from ck_engine.evaluation.feature_set import FeatureSet
from ck_engine.game.rules import Game
from ck_engine.text import largest_values


@dataclass(frozen=True)
class Origin:
    """Where a row came from, for weights that need more features than the row has."""

    read: Callable[[FeatureSet], np.ndarray]  # other features of the same position and seat
    checksum: int  # of the row as it was read


class FeatureArray(np.ndarray):
    """A NumPy array whose last axis can also be indexed by the feature names in `names`.

    >>> from ck_engine import Position, features
    >>> float(features(Position("connect4", "4"), seat=0)["paths.missing3"])
    7.0
    """

    names: tuple[str, ...] = ()
    game: Game | None = None
    origins: np.ndarray = np.array(None)  # an Origin for each row, if they are known

    def is_as_read(self) -> bool:
        """Whether each row is still that of a position, and no sum or multiple of rows."""
        rows = np.ascontiguousarray(self).reshape(-1, self.shape[-1])
        return self.origins.shape == self.shape[:-1] and all(
            origin and origin.checksum == zlib.crc32(row.data)
            for origin, row in zip(self.origins.flat, rows, strict=True)
        )

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, FeatureArray) and source.shape[-1:] == self.shape[-1:]:
            self.names, self.game, self.origins = source.names, source.game, source.origins

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self.names:
                raise unknown("feature", key, self.names)
            return np.asarray(self)[..., self.names.index(key)][()]
        if self.ndim < 2 or isinstance(key, tuple) or np.ndim(key) > 1:
            return np.asarray(self)[key]
        rows: Any = super().__getitem__(key)
        if self.origins.shape == self.shape[:-1]:
            rows.origins = np.asarray(self.origins[key])
        return rows

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        if self.shape == (len(self.names),):
            printer.text(largest_values(dict(zip(self.names, self.tolist(), strict=True))))
        else:
            printer.text(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.names, self.game, self.origins)


def named(
    values: np.ndarray, names: tuple[str, ...], game: Game | None, origins: np.ndarray
) -> FeatureArray:
    array = values.view(FeatureArray)
    array.names, array.game, array.origins = names, game, origins
    return array
