"""Weights by feature name, and feature vectors to multiply them with."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError, quoted, unknown
from ck_engine.evaluation.family import Family, FamilyTable, tabulate
from ck_engine.evaluation.feature_set import (
    DEFENSE,
    SEATS,
    CustomFamilies,
    FeatureSet,
    base_name,
    family_of,
    feature_set,
    select,
    with_defense_names,
)
from ck_engine.game.rules import Game

Floats = NDArray[np.float64]

MAX_WEIGHT = 1e100
MAX_BOARDS = 16


class FeatureArray(np.ndarray):
    """A NumPy array whose last axis can also be indexed by the feature names in `names`.

    >>> from ck_engine import Position, features
    >>> float(features(Position("connect4", "4"), seat=0)["paths.missing3"])
    7.0
    """

    names: tuple[str, ...] = ()

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", ())[-1:] == self.shape[-1:]:
            self.names = getattr(source, "names", ())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            picks_rows = self.ndim > 1 and not isinstance(key, tuple) and np.ndim(key) < 2
            return super().__getitem__(key) if picks_rows else np.asarray(self)[key]
        if key not in self.names:
            raise unknown("feature", key, self.names)
        return np.asarray(self)[..., self.names.index(key)][()]


class Weights(Mapping[str, float]):
    """An immutable mapping from feature name to weight. Features that are not given weigh zero.

    `game` may be several games with the same rules, and `custom` holds user-defined families.

    >>> from ck_engine import Position, features
    >>> weights = Weights("connect4", {"paths.missing3": 2})
    >>> float(weights @ features(Position("connect4", "4"), seat=0))
    14.0
    """

    def __init__(
        self,
        game: Game | str | Iterable[Game | str],
        values: Mapping[str, float] | None = None,
        custom: Iterable[Family | FamilyTable] = (),
        source: Mapping[str, Any] | None = None,
    ) -> None:
        listed = [game] if isinstance(game, Game | str) else game
        self.games = tuple(dict.fromkeys(map(Game.parse, listed)))
        if not 1 <= len(self.games) <= MAX_BOARDS:
            raise InputError(f"weights are for 1 to {MAX_BOARDS} games, not {len(self.games)}")
        for other in self.games:
            self.check_rules(other)
        self.custom = CustomFamilies(
            table
            for it in custom
            for table in ([tabulate(it, g) for g in self.games] if isinstance(it, Family) else [it])
        )
        self.source = dict(source or {})
        self.array: Floats = np.zeros(len(self._index))
        for name, value in (values or {}).items():
            if name not in self._index:
                raise unknown(f"{self.game} feature", name, self._index)
            self.array[self._index[name]] = _checked(name, value)
        self.array.flags.writeable = False

    @classmethod
    def load(cls, path: str | Path) -> "Weights":
        """Read a weights file, or the one in a run folder. This never runs code."""
        from ck_engine.evaluation.weights_file import read_weights

        return read_weights(Path(path))

    def save(self, path: str | Path) -> None:
        from ck_engine.evaluation.weights_file import write_weights

        write_weights(self, Path(path))

    @property
    def game(self) -> Game:
        return self.games[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Every feature name, in the order of `array`."""
        return tuple(self._index)

    @property
    def families(self) -> list[str]:
        """The families that carry any weight."""
        return list(dict.fromkeys(map(family_of, self.nonzero())))

    def nonzero(self) -> dict[str, float]:
        return {
            name: value
            for name, value in zip(self._index, self.array.tolist(), strict=True)
            if value
        }

    def feature_set(self, game: Game | str | None = None) -> FeatureSet:
        """The features that these weights apply to, in their own game or in another."""
        return feature_set(Game.parse(game or self.game), self.custom)

    def vector(self, game: Game | str | None = None) -> Floats:
        """The weights in the order of `feature_set(game)`, carried over by name."""
        game = Game.parse(game or self.game)
        self.check_rules(game)
        return np.append(self.array, 0.0)[_places(self.games, self.custom, game)]

    def check_rules(self, game: Game) -> None:
        if game.rules != self.game.rules:
            raise InputError(
                f"weights for {self.game} ({self.game.rules}) cannot play {game} ({game.rules})"
            )

    def with_array(self, array: Floats) -> "Weights":
        """The same features with other values, given in the order of `names`."""
        if np.shape(array) != self.array.shape or not np.abs(array).max() <= MAX_WEIGHT:
            raise InputError(f"expected {len(self)} finite weights")
        weights = object.__new__(Weights)
        weights.games, weights.custom, weights.source = self.games, self.custom, {}
        weights.array = np.array(array, float)
        weights.array.flags.writeable = False
        return weights

    def replace(self, values: Mapping[str, float]) -> "Weights":
        """A copy with some weights changed."""
        return Weights(self.games, {**self.nonzero(), **values}, self.custom)

    def without(self, *names: str) -> "Weights":
        """A copy with these families or features zeroed, their defensive weights included."""
        gone = set(select(self._index, names))
        return self.with_array(self.array * [not {name, base_name(name)} & gone for name in self])

    def with_defense(self, first: float, second: float) -> "Weights":
        """A copy that multiplies the opponent's whole score by a factor for each seat."""
        base = base_of(self)
        return self.with_array(np.concatenate([base, (first - 1) * base, (second - 1) * base]))

    @cached_property
    def defense(self) -> tuple[float, float]:
        """For each seat, the factor on the opponent's score that best sums up the defense."""
        base, *extra = self.array.reshape(1 + len(SEATS), -1)
        first, second = (1 + float(seat @ base / (base @ base or 1.0)) for seat in extra)
        return first, second

    def __matmul__(self, features: FeatureArray) -> Any:
        given = set(map(family_of, features.names))
        for table in self.custom:
            if table.name not in given:
                raise InputError(f"the features lack {table.name!r}; pass of=weights.feature_set()")
        return np.asarray(features) @ np.array([self.get(name, 0.0) for name in features.names])

    def __getitem__(self, name: str) -> float:
        return float(self.array[self._index[name]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self.array)

    def __repr__(self) -> str:
        return f"<Weights for {self.game}: {', '.join(self.families) or 'all zero'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    @cached_property
    def _index(self) -> dict[str, int]:
        return _index(self.games, self.custom)


def base_of(weights: Weights) -> Floats:
    """The weights that are not defensive. They come first in `array`."""
    return weights.array[: len(weights) // (1 + len(SEATS))]


def base_names(weights: Weights) -> tuple[str, ...]:
    return weights.names[: len(base_of(weights))]


def is_defensive(name: str) -> bool:
    return family_of(name) == DEFENSE


def _checked(name: str, value: Any) -> float:
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    if not (is_number and abs(value) <= MAX_WEIGHT):
        raise InputError(
            f"weight {quoted(name)} must be a finite number up to {MAX_WEIGHT:g}, not "
            f"{quoted(value)}"
        )
    return float(value)


@lru_cache(maxsize=32)
def _index(games: tuple[Game, ...], custom: CustomFamilies) -> dict[str, int]:
    base = (feature.name for game in games for feature in feature_set(game, custom).base)
    return {name: place for place, name in enumerate(with_defense_names(dict.fromkeys(base)))}


@lru_cache(maxsize=64)
def _places(games: tuple[Game, ...], custom: CustomFamilies, game: Game) -> NDArray[np.int64]:
    """Where each of `game`'s features stands among the weights; -1 if it is not there."""
    index = _index(games, custom)
    return np.array([index.get(name, -1) for name in feature_set(game, custom).names])
