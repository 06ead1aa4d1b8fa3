"""The sums over states that a heuristic may be, from the simplest on, and how to solve for one.

A *part* is one kind of state, with a key for each state. States that have the same key share one
unknown score, so a few boards settle even the states that they do not show.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ck_engine import FeatureSet, Game, InputError
from ck_engine.evaluation import (
    SECTION_PREFIX,
    VIEWS,
    FamilyTable,
    Floats,
    Term,
    states_of,
    tallies,
)
from ck_engine.game import EMPTY, NEUTRAL
from tuning.heuristics.boards import SWAPPED, Boards, Ints, random_boards

_NO_KEY = -1  # such a state scores nothing
_MOST_UNKNOWNS = 2000
_BOARDS_AN_UNKNOWN = 12  # among which those that settle something are chosen


class Part(NamedTuple):
    section: str
    numbers: Ints  # [view, state]: as a custom family stores them
    keys: Ints  # [seat, state], from 0
    find: Callable[[Ints], Ints]  # from boards to their states, as [board, place]


class Model:
    """A sum over some parts. With `by_view`, each seat and side to move has scores of its own."""

    def __init__(self, game: Game, parts: list[Part], by_view: bool) -> None:
        self.game, self.parts, self._by_view = game, parts, by_view
        self._starts = np.cumsum([0, *(part.keys.max() + 1 for part in parts)])
        self.size = int(self._starts[-1]) * (len(VIEWS) if by_view else 1)

    def counts(self, boards: Boards) -> Floats:
        """[board, unknown]"""
        counts, rows = np.zeros((len(boards.cells), self.size + 1)), np.arange(len(boards.cells))
        for number, part in enumerate(self.parts):
            keys = part.keys[0, part.find(boards.cells)]
            np.add.at(counts, (rows[:, None], self._unknowns(number, keys, boards.views)), 1)
        return counts[:, :-1]

    @cached_property
    def boards(self) -> Boards:
        """As few as settle the unknowns."""
        return self._system[0]

    def solve(self, scores: Floats) -> Floats:
        """The unknowns that give the `boards` these scores. Those that are not needed are zero."""
        _, needed, factors = self._system
        solution = np.zeros(self.size)
        solution[needed] = linalg.lu_solve(factors, scores)
        return solution

    def family(self, groups: Floats) -> FamilyTable:
        """A feature for each column of `groups`, which is [unknown, feature] and holds signs.

        A seat's view holds that seat's whole score, including that of the opponent's pieces.
        """
        terms, seats = [], [seat for seat, _ in VIEWS]
        padded = np.vstack([groups, np.zeros(groups.shape[1])])
        for number, part in enumerate(self.parts):
            unknowns = self._unknowns(number, part.keys[seats], np.arange(len(VIEWS)))
            for feature in np.flatnonzero(padded[np.unique(unknowns)].any(axis=0)):
                signs = padded[unknowns, feature]
                states, name = part.numbers[signs != 0], f"{feature}_{number}"
                terms.append(Term(name, "", 0.0, states, signs[signs != 0], part.section))
        return FamilyTable("heuristic", self.game, tuple(terms))

    def _unknowns(self, part: int, keys: Ints, views: Ints) -> Ints:
        first = self._starts[part] + self._by_view * self._starts[-1] * views[:, None]
        return np.where(keys == _NO_KEY, self.size, first + keys)

    @cached_property
    def _system(self) -> tuple[Boards, Ints, tuple[Floats, Ints]]:
        boards = random_boards(self.game, min(_BOARDS_AN_UNKNOWN * self.size, 6000))
        counts = self.counts(boards)
        needed = independent(counts)
        rows = settling(counts[:, needed])
        return boards.part(rows), needed, linalg.lu_factor(counts[np.ix_(rows, needed)])


def independent(matrix: Floats) -> Ints:
    """The columns that are no combination of earlier ones, by Cholesky's method.

    Unlike the solution of least norm, one over these columns keeps the author's round numbers.
    """
    gram = matrix.T @ matrix
    factor, kept = np.zeros_like(gram), list[int]()
    for column in range(len(gram)):
        known = factor[: len(kept)]
        rest = gram[column, column:] - known[:, column] @ known[:, column:]
        if rest[0] > 1e-8 * gram[column, column] + 1e-6:
            factor[len(kept), column:] = rest / np.sqrt(rest[0])
            kept.append(column)
    return np.array(kept, np.int64)


def settling(matrix: Floats) -> Ints:
    """As many rows as there are columns, which are independent if the columns are."""
    return np.argsort(linalg.lu(matrix, p_indices=True)[0])[: matrix.shape[1]]


def models(game: Game, sees_view: bool) -> Iterator[Model]:
    """`sees_view` says that the heuristic is told its seat, or who is to move."""
    for level in range(3):
        for by_view in (False, True)[: 1 + sees_view]:
            if (model := _model(game, level, by_view)) and model.size <= _MOST_UNKNOWNS:
                yield model


@lru_cache(maxsize=12)
def _model(game: Game, level: int, by_view: bool) -> Model | None:
    parts = [_constant(game), _lines(game, by_place=level == 1), _squares(game)]
    if level == 1 and game.gravity:
        parts.append(_gaps(game))
    if level and not game.gravity and len(states_of(game).windows):
        parts.append(_windows(game))
    try:
        return Model(game, parts + (_runs(game) if level == 2 else []), by_view)
    except InputError:  # the board has more runs than the search has room for
        return None


def _part(game: Game, kind: str, keys: ArrayLike, find: Callable[[Ints], Ints]) -> Part:
    return Part(*states_of(game).stored(kind), _renumbered(keys), find)


def _renumbered(keys: ArrayLike) -> Ints:
    keys = np.reshape(keys, (2, -1))
    return np.where(keys == _NO_KEY, _NO_KEY, np.searchsorted(np.unique(keys[keys >= 0]), keys))


def _constant(game: Game) -> Part:
    """A draw scores 0, so even a constant changes moves."""
    keys = np.zeros((2, states_of(game).sizes["board"]), np.int64)
    return _part(game, "board", keys, lambda cells: np.zeros((len(cells), 1), np.int64))


def _squares(game: Game) -> Part:
    square, piece, _ = np.indices(shape := states_of(game).shapes["squares"])
    is_placed = (piece != EMPTY) & ((piece != NEUTRAL) | game.neutral)
    keys = [np.where(is_placed, 4 * square + own, _NO_KEY) for own in (piece, SWAPPED[piece])]
    return _part(game, "squares", keys, lambda cells: (4 * np.arange(game.area) + cells) * shape[2])


def _own_patterns(patterns: Any) -> Ints:
    """[seat, pattern of a line]: the pattern if that seat had the first player's pieces."""
    return np.array([patterns.numbers(own) for own in (patterns.cells, SWAPPED[patterns.cells])])


def _lines(game: Game, by_place: bool) -> Part:
    """A live line's pattern, with its direction or else with its whole class."""
    states = states_of(game)
    patterns, classes = states.line_patterns, states.line_classes
    kinds = np.arange(len(classes)) if by_place else classes[:, 0]
    keys = kinds[:, None] * patterns.size + _own_patterns(patterns)[:, None]
    keys = np.where(patterns.live.any(axis=0) & (patterns.missing > 0), keys, _NO_KEY)

    def find(cells: Ints) -> Ints:
        return states.line_class * patterns.size + patterns.numbers(cells[:, states.lines])

    return _part(game, "lines", keys, find)


def _windows(game: Game) -> Part:
    """K+1 squares with empty ends. Tuples can hold these too, but not such large scores."""
    states = states_of(game)
    patterns, shape = states.window_patterns, (2, *states.shapes["windows"])
    keys = np.where(patterns.live.any(axis=0), _own_patterns(patterns), _NO_KEY)[:, None]

    def find(cells: Ints) -> Ints:
        return patterns.numbers(cells[:, states.windows])

    return _part(game, "windows", np.broadcast_to(keys, shape), find)


def _gaps(game: Game) -> Part:
    """A live line's tally, and how many of its squares can be played now."""
    states = states_of(game)
    (rows, tally_of), shape = tallies(states), states.shapes["gaps"]
    own = np.zeros((2, len(rows)), np.int64)
    own[:, tally_of] = tally_of[_own_patterns(states.line_patterns)]
    tally, _, playable = np.indices(shape)
    keys = np.where(rows[tally, :2].any(axis=-1), own[:, tally] * shape[2] + playable, _NO_KEY)

    def find(cells: Ints) -> Ints:
        heights = np.count_nonzero(cells.reshape(-1, game.width, game.height), axis=2)
        column, row = np.divmod(states.lines, game.height)
        held = tally_of[states.line_patterns.numbers(cells[:, states.lines])]
        return held * shape[1] * shape[2] + (heights[:, column] == row).sum(axis=2)

    return _part(game, "gaps", keys, find)


def _runs(game: Game) -> list[Part]:
    """What straight runs of 2 to K+1 squares hold, whichever way they point and are read."""
    shapes = [f"line{length}" for length in range(2, min(game.k + 1, 7) + 1)]
    parts = []
    for tiling in FeatureSet(game, tuples=shapes).tuple_family.tilings:
        if len(tiling.firsts):
            held = np.vstack([table.contents for table in tiling.tables]).astype(np.int64)
            held[held > NEUTRAL] = EMPTY  # a playable square
            own, digits = np.array([held, SWAPPED[held]]), 4 ** np.arange(held.shape[1])
            keys = np.minimum(own @ digits, own @ digits[::-1])
            # Runs with an empty end come last, since shorter runs make most of them needless.
            keys += 4 * digits[-1] * (held[:, [0, -1]] == EMPTY).sum(axis=1)
            numbers = np.arange(len(VIEWS) * tiling.size).reshape(len(VIEWS), -1)
            section = SECTION_PREFIX + tiling.shape
            parts.append(Part(section, numbers, _renumbered(keys), tiling.find))
    return parts
