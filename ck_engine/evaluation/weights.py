"""Weights by feature name."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine.errors import InputError, located, quoted, unknown
from ck_engine.evaluation.family import Family, FamilyTable, tables_of
from ck_engine.evaluation.feature_array import FeatureArray
from ck_engine.evaluation.feature_set import (
    DEFENSE,
    CustomFamilies,
    FeatureSet,
    base_name,
    family_of,
    feature_set,
    select,
    with_defense_names,
)
from ck_engine.evaluation.search_settings import checked_settings
from ck_engine.evaluation.states.shapes import plain_shape
from ck_engine.evaluation.tuple_family import (
    SEATS,
    TUPLES,
    TupleFamily,
    is_tuple,
    tuple_family,
    tuples_carry_over,
)
from ck_engine.evaluation.weights_file import contents_of, document_of, opened, text_of
from ck_engine.game.rules import Game
from ck_engine.text import largest_values, write_text

Floats = NDArray[np.float64]

MAX_WEIGHT = 1e100
MAX_BOARDS = 16


class Weights(Mapping[str, float]):
    """An immutable mapping from feature name to weight. Features that are not given weigh zero.

    `game` may be several games with the same rules, and `custom` holds user-defined families.
    `tuples` adds that family: True for the default shapes, or a list of shapes, or each shape's
    weights. `array` holds the base weights, their two defensive copies, and then the tuples'.
    `searcher` holds the search settings that differ from the usual ones.

    >>> from ck_engine import Position, features
    >>> weights = Weights("connect4", {"paths.missing3": 2})
    >>> float(weights @ features(Position("connect4", "4"), seat=0))
    14.0
    """

    headroom = 0.0  # a score that their `Tables` leave room for, which makes the units coarser

    def __init__(
        self,
        game: Game | str | Iterable[Game | str],
        values: Mapping[str, float] | None = None,
        custom: Iterable[Family | FamilyTable] = (),
        source: Mapping[str, Any] | None = None,
        tuples: bool | Iterable[str] | Mapping[str, ArrayLike | None] = False,
        searcher: Mapping[str, float] | None = None,
    ) -> None:
        games = game if isinstance(game, Iterable) and not isinstance(game, str) else [game]
        self.games = tuple(dict.fromkeys(map(Game.parse, games)))
        if not 1 <= len(self.games) <= MAX_BOARDS:
            raise InputError(f"weights are for 1 to {MAX_BOARDS} games, not {len(self.games)}")
        for other in self.games:
            self.check_rules(other)
        self.custom = CustomFamilies(tables_of(custom, self.games))
        self.source = dict(source or {})
        self.searcher = checked_settings(searcher or {})
        self.tuples = _shapes(
            self.game, tuples, (name for name in values or {} if name not in self._index)
        )
        self.array: Floats = np.zeros(len(self._index) + self._tuple_family.size)
        if isinstance(tuples, Mapping):
            for shape, given in tuples.items():
                _fill(self._of_shape(shape), shape, given)
        self._set(self.array, values or {})
        self.array.flags.writeable = False

    @classmethod
    def load(cls, path: str | Path) -> "Weights":
        """Read a weights file, or the one in a run folder. This never runs code."""
        with opened(Path(path)) as document:
            return from_document(document)

    def save(self, path: str | Path) -> None:
        with located(path):
            write_text(Path(path), text_of(to_document(self)))

    @property
    def game(self) -> Game:
        return self.games[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Every feature name, in the order of `array`."""
        return (*self._index, *self._tuple_family.names)

    @property
    def families(self) -> list[str]:
        """The families that carry any weight."""
        families = list(dict.fromkeys(map(family_of, _nonzero(self._index, self.array))))
        return [*families, TUPLES] if tuples_of(self).any() else families

    def nonzero(self) -> dict[str, float]:
        return _nonzero(self if tuples_of(self).any() else self._index, self.array)

    def feature_set(self, game: Game | str | None = None) -> FeatureSet:
        """The features that these weights apply to, in their own game or in another."""
        game = Game.parse(game or self.game)
        return feature_set(game, self.custom, self.tuples if self.tuples_fit(game) else ())

    def vector(self, game: Game | str | None = None) -> Floats:
        """The weights in the order of `feature_set(game)`, carried over by name."""
        game = Game.parse(game or self.game)
        self.check_rules(game)
        if self.games == (game,):
            return self.array.copy()
        named = np.append(self.array[: len(self._index)], 0.0)[
            _places(self.games, self.custom, game)
        ]
        return np.append(named, tuples_of(self)) if self.tuples_fit(game) else named

    def for_game(self, game: Game | str) -> "Weights":
        """The weights as they play `game`, so that `array` lines up with that game's features."""
        game = Game.parse(game)
        if self.games == (game,):
            return self
        vector, features = self.vector(game), self.feature_set(game)
        blank = Weights(game, custom=features.custom, tuples=features.tuple_family.shapes)
        return blank.with_array(vector).with_searcher(self.searcher)

    def tuples_fit(self, game: Game) -> bool:
        """Whether the weights of the tuples can be used in `game`."""
        return tuples_carry_over(self.game, game)

    def check_rules(self, game: Game) -> None:
        """Raise InputError if `game` has other rules than these weights were made for."""
        if game.rules != self.game.rules:
            raise InputError(
                f"weights for {self.game} ({self.game.rules}) cannot play {game} ({game.rules})"
            )

    def with_array(self, array: Floats) -> "Weights":
        """The same features with other values, given in the order of `names`."""
        if np.shape(array) != self.array.shape or not np.abs(array).max() <= MAX_WEIGHT:
            raise InputError(f"expected {len(self)} finite weights")
        weights = copy.copy(self)
        weights.array, weights.source = np.array(array, float), {}
        weights.array.flags.writeable = False
        return weights

    def with_source(self, source: Mapping[str, Any]) -> "Weights":
        """A copy that says where it came from."""
        weights = copy.copy(self)
        weights.source = dict(source)
        return weights

    def with_searcher(self, settings: Mapping[str, float]) -> "Weights":
        """A copy with these search settings changed."""
        weights = copy.copy(self)
        weights.searcher = checked_settings({**self.searcher, **settings})
        return weights

    def with_tuples(self, shapes: Iterable[str] | bool = True) -> "Weights":
        """A copy with these shapes of tuples and no others. New ones weigh zero."""
        kept = {
            shape: self._of_shape(shape) if shape in self.tuples else None
            for shape in tuple_family(self.game, shapes).shapes
        }
        values = _nonzero(self._index, self.array)
        return Weights(self.games, values, self.custom, tuples=kept, searcher=self.searcher)

    def replace(self, values: Mapping[str, float]) -> "Weights":
        """A copy with some weights changed."""
        array = self.array.copy()
        self._set(array, values)
        return self.with_array(array)

    def without(self, *names: str) -> "Weights":
        """A copy with these families or features zeroed, their defensive weights included."""
        array = self.array.copy()
        if self.tuples and TUPLES in names:  # spares making all their names
            array[len(self._index) :] = 0
            names = tuple(name for name in names if name != TUPLES)
        known = self.names if any(is_tuple(name.strip().lower()) for name in names) else self._index
        gone = set(select(known, names))
        array[: len(known)][[name in gone or base_name(name) in gone for name in known]] = 0
        return self.with_array(array)

    def with_defense(self, first: float, second: float) -> "Weights":
        """A copy that multiplies the opponent's score, tuples aside, by a factor for each seat."""
        base = base_of(self)
        parts = base, (first - 1) * base, (second - 1) * base, tuples_of(self)
        return self.with_array(np.concatenate(parts))

    @property
    def defense(self) -> tuple[float, float]:
        """For each seat, the factor on the opponent's score that is closest to its defense."""
        base, *extra = self.array[: len(self._index)].reshape(1 + len(SEATS), -1)
        first, second = (1 + float(seat @ base / (base @ base or 1.0)) for seat in extra)
        return first, second

    def __matmul__(self, features: FeatureArray) -> Any:
        if not getattr(features, "names", ()):
            raise InputError("weights multiply only the result of features(), with its names")
        game = features.game or self.game
        vector, needed = self.vector(game), self.feature_set(game)
        if features.names is needed.names:
            return np.asarray(features) @ vector
        given = set(features.names)
        weighted = (needed.names[place] for place in np.flatnonzero(vector))
        lacking = next((name for name in weighted if name not in given), None)
        if lacking is None:
            return np.asarray(features) @ np.array([self.get(name, 0.0) for name in features.names])
        if not features.is_as_read():
            raise InputError(
                f"the features lack {family_of(lacking)!r}; pass of=weights.feature_set()"
            )
        scores = [np.asarray(origin.read(needed)) @ vector for origin in features.origins.flat]
        return np.reshape(scores, features.shape[:-1])[()]

    __rmatmul__ = __matmul__
    __array_ufunc__ = None  # so that NumPy leaves `features @ weights` to this class

    def __getitem__(self, name: str) -> float:
        return float(self.array[self._place(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.array)

    def __repr__(self) -> str:
        return f"<Weights for {self.game}: {', '.join(self.families) or 'all zero'}>"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        values = dict(zip(base_names(self), base_of(self).tolist(), strict=True))
        printer.text(f"{self!r}\n{largest_values(values)}")

    @property
    def _index(self) -> dict[str, int]:
        """The places of all weights but the tuples'."""
        return _index(self.games, self.custom)

    @property
    def _tuple_family(self) -> TupleFamily:
        return tuple_family(self.game, self.tuples)

    def _of_shape(self, shape: str) -> Floats:
        return tuples_of(self)[self._tuple_family.spans[plain_shape(shape)]]

    def _place(self, name: str) -> int:
        index = self._index
        return index[name] if name in index else len(index) + self._tuple_family.index[name]

    def _set(self, array: Floats, values: Mapping[str, float]) -> None:
        if not hasattr(values, "items"):
            raise InputError(f"expected weights by feature name, not {quoted(values)}")
        index, tuples = self._index, self._tuple_family
        for name, value in values.items():
            if name in index:
                array[index[name]] = _checked(name, value)
            elif name in tuples.index:
                array[len(index) + tuples.index[name]] = _checked(name, value)
            else:
                raise unknown(f"{self.game} feature", name, index)


def base_of(weights: Weights) -> Floats:
    """The weights that are neither defensive nor tuples'. They come first in `array`."""
    return weights.array[: len(weights._index) // (1 + len(SEATS))]


def base_names(weights: Weights) -> tuple[str, ...]:
    return tuple(weights._index)[: len(base_of(weights))]


def tuples_of(weights: Weights) -> Floats:
    """The weights of the `tuples` family. They come last in `array`."""
    return weights.array[len(weights._index) :]


def to_document(weights: Weights) -> dict[str, Any]:
    games, values = list(map(str, weights.games)), _nonzero(weights._index, weights.array)
    tuples = {shape: weights._of_shape(shape) for shape in weights.tuples}
    return document_of(games, values, weights.custom, weights.source, tuples, weights.searcher)


def from_document(document: Any) -> Weights:
    return Weights(*contents_of(document))


def is_defensive(name: str) -> bool:
    return family_of(name) == DEFENSE


def _nonzero(names: Iterable[str], array: Floats) -> dict[str, float]:
    return {name: float(value) for name, value in zip(names, array, strict=False) if value}


def _shapes(game: Game, tuples: bool | Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    """The shapes that are asked for, and those of any tuple weights that are given by name."""
    named = (name.split(".")[1] for name in names if isinstance(name, str) and is_tuple(name))
    return tuple_family(game, [*tuple_family(game, tuples).shapes, *dict.fromkeys(named)]).shapes


def _fill(target: Floats, shape: str, given: ArrayLike | None) -> None:
    if given is None:
        return
    try:
        values = np.array(given, float)
    except (OverflowError, TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape != target.shape or not np.abs(values).max(initial=0) <= MAX_WEIGHT:
        raise InputError(f"tuple {quoted(shape)} needs a list of {len(target):,} finite weights")
    target[:] = values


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
