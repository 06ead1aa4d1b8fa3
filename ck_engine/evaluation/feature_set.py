"""All the features of one game, as a sparse matrix over its states."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError, quoted, unknown
from ck_engine.evaluation.families import BUILT_IN
from ck_engine.evaluation.family import Family, FamilyTable, tables_of, tabulate_over, views_of
from ck_engine.evaluation.states import states_of
from ck_engine.evaluation.states.kind import SHARED, VIEWS, Term
from ck_engine.evaluation.states.tuples import (
    MAX_ENTRIES,
    MAX_TUPLES,
    SECTION_PREFIX,
    Tiling,
    tiling_of,
)
from ck_engine.evaluation.tuple_family import SEATS, TUPLES, tuple_family, tuple_meaning
from ck_engine.game.rules import Game

DEFENSE = "defense"
MAX_CUSTOM_FEATURES = 2000


class Feature(NamedTuple):
    name: str
    family: str
    meaning: str
    guess: float


class Matrix(NamedTuple):
    """Feature values by compressed sparse rows. States that no feature tells apart share a row."""

    row_of: NDArray[np.int32]  # [view, state]
    starts: NDArray[np.int32]
    features: NDArray[np.int32]
    values: NDArray[np.float64]


class OverTuples(NamedTuple):
    """A custom feature over tuples."""

    feature: int  # its place in `base`
    tiling: Tiling
    values: NDArray[np.float64]  # [view, entry]


class FeatureSet:
    """The built-in features of a game, and any custom families, in a fixed order.

    The `base` features are each the player's terms minus the opponent's. Two copies of them follow,
    which hold only the opponent's terms, negated. `defense.first.*` counts when the searching
    player moved first, and `defense.second.*` when it moved second. The `tuples` family comes last,
    if `tuples` lists its shapes or is True for the default ones.

    >>> features = FeatureSet("connect4")
    >>> features.base[0].name, features.base[0].meaning
    ('paths.empty', 'Lines with no piece')
    >>> len(features.names) == 3 * len(features.base)
    True
    """

    def __init__(
        self,
        game: Game | str,
        custom: Iterable[Family | FamilyTable] = (),
        tuples: Iterable[str] | bool = (),
    ) -> None:
        self.game = Game.parse(game)
        tables = tables_of(custom, [self.game])
        self.custom = tuple(table for table in tables if table.game == self.game)
        _check_custom(self.custom)
        self._terms = [
            (table.name, term)
            for table in (*_built_in_tables(self.game), *self.custom)
            for term in sorted(table.terms, key=lambda term: _natural_order(term.name))
        ]
        self.base = tuple(
            Feature(f"{family}.{term.name}", family, term.meaning, term.guess)
            for family, term in self._terms
        )
        self.tuple_family = tuple_family(self.game, tuples)
        self.families = (*dict.fromkeys(feature.family for feature in self.base), DEFENSE)
        if self.tuple_family.shapes:
            if TUPLES in self.families:
                raise InputError(f"there is already a family named {TUPLES!r}")
            self.families += (TUPLES,)
        self.over_tuples = [
            _over_tuples(self.game, feature, term)
            for feature, (_, term) in enumerate(self._terms)
            if term.section.startswith(SECTION_PREFIX)
        ]
        _check_tilings({*self.tuple_family.tilings, *(over.tiling for over in self.over_tuples)})

    @cached_property
    def names(self) -> tuple[str, ...]:
        return with_defense_names(feature.name for feature in self.base) + self.tuple_family.names

    def __len__(self) -> int:
        return (1 + len(SEATS)) * len(self.base) + self.tuple_family.size

    def __repr__(self) -> str:
        return f"<FeatureSet of {self.game}: {', '.join(self.families)}>"

    def describe(self) -> list[Feature]:
        """Name, family, meaning and first guess of every feature, in the order of `names`."""
        return (
            list(self.base)
            + [
                Feature(
                    f"{DEFENSE}.{seat}.{feature.name}",
                    DEFENSE,
                    f"Extra weight on the opponent's {feature.name}, as the {seat} player",
                    0.0,
                )
                for seat in SEATS
                for feature in self.base
            ]
            + [Feature(name, TUPLES, tuple_meaning(name), 0.0) for name in self.tuple_family.names]
        )

    @cached_property
    def _matrix(self) -> Matrix:
        every = states_of(self.game)
        numbered = [
            (feature, term)
            for feature, (_, term) in enumerate(self._terms)
            if term.section in every.places
        ]
        numbers, terms = zip(*numbered, strict=True)
        states = np.concatenate([every.places[term.section][term.states] for term in terms])
        values = np.concatenate([term.values for term in terms])
        features = np.repeat(np.array(numbers, np.int32), [len(term.states) for term in terms])
        _, example, row_of = np.unique(
            _row_hashes(states, features, values, len(VIEWS) * every.size),
            return_index=True,
            return_inverse=True,
        )
        kept = np.flatnonzero(example[row_of[states]] == states)
        kept = kept[np.argsort(row_of[states[kept]], kind="stable")]
        starts = np.searchsorted(row_of[states[kept]], np.arange(len(example) + 1))
        return Matrix(
            row_of.reshape(len(VIEWS), -1).astype(np.int32),
            starts.astype(np.int32),
            features[kept],
            values[kept],
        )


def _over_tuples(game: Game, feature: int, term: Term) -> OverTuples:
    tiling = tiling_of(game, term.section.removeprefix(SECTION_PREFIX))
    values = np.bincount(term.states, term.values, len(VIEWS) * tiling.size).astype(float)
    return OverTuples(feature, tiling, values.reshape(len(VIEWS), -1))


def tuple_terms(
    of: FeatureSet, cells: NDArray[np.integer], turns: NDArray[np.integer]
) -> NDArray[np.float64]:
    """[position, seat, one of `over_tuples`]: each seat's terms of custom features over tuples."""
    terms = np.zeros((len(cells), 2, len(of.over_tuples)))
    entries = {custom.tiling: custom.tiling.find(cells) for custom in of.over_tuples}
    for number, (_, tiling, values) in enumerate(of.over_tuples):
        for seat in range(2):
            views = np.where(turns == seat, VIEWS.index((seat, True)), VIEWS.index((seat, False)))
            terms[:, seat, number] = values[views[:, None], entries[tiling]].sum(axis=1)
    return terms


def matrix_of(features: FeatureSet) -> Matrix:
    return features._matrix


def with_defense_names(names: Iterable[str]) -> tuple[str, ...]:
    base = tuple(names)
    return base + tuple(f"{DEFENSE}.{seat}.{name}" for seat in SEATS for name in base)


def family_of(name: str) -> str:
    return name.split(".")[0]


def base_name(name: str) -> str:
    """The feature that a defensive weight applies to. Any other name is its own base."""
    return name.split(".", 2)[-1] if name.startswith(f"{DEFENSE}.") else name


def select(names: Iterable[str], prefixes: Iterable[str]) -> list[str]:
    """The names that a family, a feature or a dotted prefix such as `gap.missing1` stands for."""
    names, chosen = list(names), set()
    known, ordered = set(names), sorted(names)
    for prefix in prefixes:
        prefix = re.sub(r"\s*\.\s*", ".", prefix.strip().lower())
        first = bisect_left(ordered, f"{prefix}.")
        last = bisect_left(ordered, f"{prefix}/")  # the character after the dot
        found = [prefix] if prefix in known else ordered[first:last]
        if not found:
            families = dict.fromkeys(map(family_of, names))
            raise unknown("family or feature", prefix, names if "." in prefix else families)
        chosen.update(found)
    return [name for name in names if name in chosen]


class CustomFamilies(tuple[FamilyTable, ...]):
    """Tabulated user-defined families. They compare by content, so they can key a cache."""

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for table in self:
            for term in table.terms:
                digest.update(repr((table.name, str(table.game), term.name, term.guess)).encode())
                digest.update(term.states.tobytes() + term.values.tobytes())
                if term.section != SHARED:  # runs store the digest, so older ones must not change
                    digest.update(term.section.encode())
        return digest.hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, CustomFamilies) and self.digest == other.digest


NO_CUSTOM = CustomFamilies()


@lru_cache(maxsize=32)
def feature_set(game: Game, custom: CustomFamilies, tuples: tuple[str, ...] = ()) -> FeatureSet:
    return FeatureSet(game, custom, tuples)


@lru_cache(maxsize=16)
def _built_in_tables(game: Game) -> tuple[FamilyTable, ...]:
    views = views_of(states_of(game))
    return tuple(tabulate_over(source, views) for source in BUILT_IN)


def _check_custom(tables: tuple[FamilyTable, ...]) -> None:
    taken = {DEFENSE, *(source.name for source in BUILT_IN)}
    for table in tables:
        if table.name in taken:
            raise InputError(f"there is already a family named {quoted(table.name)}")
        if not table.terms:
            raise InputError(f"family {quoted(table.name)} is zero everywhere in {table.game}")
        taken.add(table.name)
    if sum(len(table.terms) for table in tables) > MAX_CUSTOM_FEATURES:
        raise InputError(f"more than the limit of {MAX_CUSTOM_FEATURES:,} custom features")


def _check_tilings(tilings: set[Tiling]) -> None:
    if sum(len(tiling.firsts) for tiling in tilings) > MAX_TUPLES:
        raise InputError(f"the shapes make more than the limit of {MAX_TUPLES:,} tuples")
    if sum(tiling.size for tiling in tilings) > MAX_ENTRIES:
        raise InputError(f"the tuples have more than the limit of {MAX_ENTRIES:,} arrangements")


def _natural_order(name: str) -> str:
    return re.sub("[0-9]+", lambda number: number[0].zfill(8), name)


def _row_hashes(
    states: NDArray[np.int64], features: NDArray[np.int32], values: NDArray[np.float64], size: int
) -> NDArray[np.uint64]:
    """For each state, a 64-bit hash of its (feature, value) pairs."""
    mixed = values.view(np.uint64) + features.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(multiplier)
    hashes = np.zeros(size, np.uint64)
    np.add.at(hashes, states, mixed ^ (mixed >> np.uint64(31)))
    return hashes
