"""One board's `Tables`, laid out as the exported engines read them, and written as letters.

The engines find every kind of state themselves, and look up its entry by traits that mean the same
on any board. So one board's letters also serve others; see stand_ins.py. The numbers are, in order:

    the area of the board that the weights were made for
    the tables' scale, as a whole number and a power of two
    the first entry that is in coarser units, and that unit
    four lists of scores for the first player: [seat][turn], seat 1 as differences from seat 0
    a list of each column entry's traits
    whether prospects have weights
    a list of the first entry of a line, by direction, row and ring
    the same for a window; this list and the next two are empty if the kind has no weights
    a list of the first entry of each square, or for a stand-in of a square in each ring
    a list of the first entry of the gaps, and the height that they are laid out for
    a list of each tuple's entry on the empty board
    a count of moves; then for each: the move, a count of steps, and each step's tuple and change
    a list of the search settings, as `SETTINGS` in ck_engine/search/structs.py has them
    a list of the low 20 bits of each square's and piece's key; empty for a stand-in

A list is two series: its numbers, with each block of 32 that repeats an earlier one as zeros, and
for each block how many blocks back its original is, or 0. A series is its length and its numbers,
with each run of zeros as 0 and the run's length.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import Game, InputError
from ck_engine.evaluation import Tables, column_counters, tallies
from ck_engine.game import EMPTY, NEUTRAL
from ck_engine.search import search_numbers

Ints = NDArray[np.int64]

_MAX_SIDE = 30  # of the engines
_PIECES = np.arange(1, NEUTRAL + 1)
_TRAITS, _ZUGZWANG_TRAITS = 7, 5
_DIRECTIONS, _RINGS = 3, 4
_BLOCK = 32
_KINDS = {"crossings", "board", "prospects", "columns", "lines", "windows", "squares", "gaps"}


def pack(tables: Tables, is_stand_in: bool = False) -> str:
    game, states = tables.game, tables.states
    if not tables.weights.searcher.get("quiescence", True):
        raise InputError("exported engines cannot turn quiescence off; use --format engine")
    for kind in states.kinds.keys() - _KINDS:
        if tables.scores(kind).any():
            raise InputError(f"exported engines cannot score features over view.{kind}")
    parts = [_crossings(tables), _summaries(tables), _prospects(tables), _columns(tables)]

    def add(scores: Ints) -> Ints:
        """Put [seat, turn, class, ...] next in the table, and give each class's first entry."""
        firsts = _length(parts) + np.arange(scores.shape[2]) * scores[0, 0, 0].size
        parts.append(scores.reshape(2, 2, -1))
        return firsts

    lines = add(_lines(tables))[_nearest_classes(game, states.line_classes)]
    windows = squares = gaps = starts = traits = np.zeros(0, np.int64)
    if tables.scores("windows").any():
        windows = add(_windows(tables))[_nearest_classes(game, states.window_classes)]
    if (by_square := _grid(tables, "squares")).any():
        rings = states.ring(*np.divmod(np.arange(game.area), game.height))
        one_of_each_ring = np.unique(rings, return_index=True)[1]
        squares = add(by_square[:, :, one_of_each_ring] if is_stand_in else by_square)
    if tables.scores("gaps").any():
        gaps = np.array([add(_gaps(tables))[0], game.height])

    first_coarse, unit, steps = _length(parts), 1, list[ArrayLike]([[0]])
    if learned := tables.tuples:
        shared = int(np.gcd.reduce(learned.scores, axis=None)) or 1  # of weights that were rounded
        starts, unit = first_coarse + learned.firsts, learned.unit * shared
        steps = _by_move(game, learned.steps.astype(np.int64))
        parts.append(learned.scores.astype(np.int64) // shared)

    first, second = np.concatenate(parts, axis=2)
    if game.gravity:
        traits = column_counters(states) @ (1 << np.arange(_TRAITS)[::-1])
        traits = np.pad(traits, (0, _MAX_SIDE * 3 * 256 - len(traits)))
    settings, keys = search_numbers(tables.weights, game)
    fraction, exponent = math.frexp(tables.scale)
    numbers: list[ArrayLike] = [
        [tables.weights.game.area, int(fraction * 2**30), exponent - 30, first_coarse, unit],
        *map(_as_list, [*first, *(-second - first), traits]),
        [int(tables.scores("prospects").any())],
        *map(_as_list, [lines, windows, squares, gaps, starts]),
        *steps,
        _as_list(np.array(settings)),
        _as_list(np.array([] if is_stand_in else keys, np.int64)),
    ]
    return _letters(np.concatenate(numbers))


def _length(parts: list[Ints]) -> int:
    return sum(part.shape[2] for part in parts)


def _grid(tables: Tables, kind: str) -> Ints:
    """[seat, turn, and the axes of the kind's states]"""
    return tables.scores(kind).astype(np.int64).reshape(2, 2, *tables.states.shapes[kind])


# The parts of the table whose sizes are the same on any board.


def _crossings(tables: Tables) -> Ints:
    """By seat, odd row, lines that miss 2 and lines that miss 3."""
    empty_squares = _grid(tables, "crossings")[:, :, :, :2]
    *_, twos, threes = empty_squares.shape
    part = np.zeros((2, 2, 2, 2, 64, 64), np.int64)
    part[..., :twos, :threes] = empty_squares
    return part.reshape(2, 2, -1)


@cache
def _trait_counts(traits: int) -> tuple[Ints, Ints]:
    """By the traits seen twice and those seen once: their counts in base 3, and 1 if possible."""
    twice, once = np.indices((1 << traits, 1 << traits))
    bits = np.arange(traits)
    counts = ((twice[..., None] >> bits & 1) + (once[..., None] >> bits & 1)) @ 3**bits
    return counts, twice & ~once == 0


def _by_traits(scores: Ints, traits: int) -> Ints:
    """From a last axis of counts from 0 to 2 to the traits seen twice, and those seen once."""
    counts, is_possible = _trait_counts(traits)
    return (scores[..., counts] * is_possible).reshape(2, 2, -1)


def _summaries(tables: Tables) -> Ints:
    """By phase and traits. Without gravity a position that is scored has no hot square."""
    by_phase = tables.scores("board").reshape(2, 2, 3, -1)
    scores = np.zeros((2, 2, 3, 3**_TRAITS), np.int64)
    used = by_phase.shape[3] if tables.game.gravity else 1
    scores[..., :used] = by_phase[..., :used]
    return _by_traits(scores, _TRAITS)


def _prospects(tables: Tables) -> Ints:
    """By each seat's count, and the traits that are about zugzwang."""
    scores = np.zeros((2, 2, 9, 3**_ZUGZWANG_TRAITS), np.int64)
    if tables.game.gravity:
        scores[:] = tables.scores("prospects").reshape(scores.shape)
    return _by_traits(scores, _ZUGZWANG_TRAITS)


def _columns(tables: Tables) -> Ints:
    scores = tables.scores("columns")
    part = np.zeros((2, 2, _MAX_SIDE * 3 * 256), np.int64)
    part[..., : scores.shape[2]] = scores
    return part


# The parts that the engines find through lists of first entries.


def _nearest_classes(game: Game, classes: Ints) -> Ints:
    """For each direction, row and ring, the class of lines that has them or else is most alike.

    Without gravity there is only row 0.
    """
    wanted = np.indices((_DIRECTIONS, _MAX_SIDE if game.gravity else 1, _RINGS)).reshape(3, -1, 1)
    direction, row, ring = abs(wanted - classes.T[:, None])
    return np.lexsort([ring, row, row % 2, direction])[:, 0]


def _lines(tables: Tables) -> Ints:
    """[seat, turn, class of line, pattern]

    An engine's pattern has a bit for each seat with a piece in the line, then a bit for each
    filled square, then a bit for each neutral piece.
    """
    game, patterns = tables.game, tables.states.line_patterns
    live = np.flatnonzero(patterns.live.any(axis=0))
    cells, places = patterns.cells[live], 4 << np.arange(game.k)
    seats = (cells == 1).any(axis=1) + 2 * (cells == 2).any(axis=1)
    numbers = seats + (cells != EMPTY) @ places + (cells == NEUTRAL) @ (places << game.k)
    scores = _grid(tables, "lines")
    part = np.zeros((*scores.shape[:3], 4 << (2 * game.k if game.neutral else game.k)), np.int64)
    part[..., numbers] = scores[..., live]
    return part


def _windows(tables: Tables) -> Ints:
    """By class, and a digit in base 3 for each inner square and one that counts the filled ends."""
    k, patterns = tables.game.k, tables.states.window_patterns
    live = np.flatnonzero(patterns.live.any(axis=0))
    by_pattern = _grid(tables, "windows")
    scores = np.zeros((*by_pattern.shape[:3], 3**k), np.int64)
    scores[..., patterns.cells[live, 1:-1] @ 3 ** np.arange(k - 1)] = by_pattern[..., live]
    return scores


def _gaps(tables: Tables) -> Ints:
    """By a line's count of each piece, the drops that would fill it, and its playable squares."""
    game, states = tables.game, tables.states
    counts = np.indices((game.k + 1,) * (3 if game.neutral else 2))
    by_tally = _grid(tables, "gaps")
    scores = np.zeros((2, 2, *counts.shape[1:], *by_tally.shape[3:]), np.int64)
    for held in np.argwhere(counts.sum(axis=0) <= game.k):
        example = np.pad(np.repeat(_PIECES[: len(held)], held), (0, game.k - held.sum()))
        tally = tallies(states)[1][states.line_patterns.numbers(example)]
        scores[:, :, *held] = by_tally[:, :, tally]
    return scores


# From arrays to letters.


def _by_move(game: Game, steps: Ints) -> list[ArrayLike]:
    """An engine's move is 4 * (32 * column + row) + piece."""
    pieces = _PIECES if game.neutral else _PIECES[:2]
    numbers: list[ArrayLike] = [[game.area * len(pieces)]]
    for square in range(game.area):
        column, row = divmod(square, game.height)
        for piece in pieces:
            changes = steps[square, piece - 1]
            (tuples,) = changes.nonzero()
            numbers.append([4 * (32 * column + row) + piece, len(tuples)])
            numbers.append(np.column_stack([tuples, changes[tuples]]).ravel())
    return numbers


def _as_list(values: Ints) -> Ints:
    values = values.copy()
    blocks = values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    distances, originals = np.zeros(len(blocks), np.int64), dict[bytes, int]()
    for place in np.flatnonzero(blocks.any(axis=1)).tolist():
        key = blocks[place].tobytes()
        distances[place], originals[key] = place - originals.get(key, place), place
    blocks[distances > 0] = 0
    return np.append(_as_series(values), _as_series(distances))


def _as_series(values: Ints) -> Ints:
    follows_zero = np.append(False, values[:-1] == 0)[: len(values)]
    (starts,) = np.nonzero((values != 0) | ~follows_zero)
    pairs = np.column_stack([values[starts], np.diff(starts, append=len(values))])
    wanted = np.column_stack([np.ones(len(starts), bool), values[starts] == 0])
    return np.append(len(values), pairs[wanted])


def _letters(numbers: Ints) -> str:
    """Base 26, lowest digit first, the last as a capital. 0, -1, 1, -2... become 0, 1, 2, 3..."""
    natural = np.where(numbers < 0, -2 * numbers - 1, 2 * numbers)
    lengths = 1 + np.searchsorted(26 ** np.arange(1, 7), natural, "right")  # enough for 32 bits
    letters, places = np.empty(lengths.sum(), np.uint8), np.cumsum(lengths) - lengths
    while len(natural):
        natural, digits = np.divmod(natural, 26)
        goes_on = natural > 0
        letters[places] = digits + np.where(goes_on, ord("a"), ord("A"))
        natural, places = natural[goes_on], places[goes_on] + 1
    return letters.tobytes().decode()
