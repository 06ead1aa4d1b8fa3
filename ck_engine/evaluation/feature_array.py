"""Feature vectors that know their features' names."""

from typing import Any

import numpy as np

from ck_engine.errors import unknown
from ck_engine.game.rules import Game


class FeatureArray(np.ndarray):
    """A NumPy array whose last axis can also be indexed by the feature names in `names`.

    >>> from ck_engine import Position, features
    >>> float(features(Position("connect4", "4"), seat=0)["paths.missing3"])
    7.0
    """

    names: tuple[str, ...] = ()
    game: Game | None = None

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", ())[-1:] == self.shape[-1:]:
            self.names = getattr(source, "names", ())
            self.game = getattr(source, "game", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            picks_rows = self.ndim > 1 and not isinstance(key, tuple) and np.ndim(key) < 2
            return super().__getitem__(key) if picks_rows else np.asarray(self)[key]
        if key not in self.names:
            raise unknown("feature", key, self.names)
        return np.asarray(self)[..., self.names.index(key)][()]

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.names, self.game)


def named(values: np.ndarray, names: tuple[str, ...], game: Game | None) -> FeatureArray:
    array = values.view(FeatureArray)
    array.names, array.game = names, game
    return array
