"""One board's `Tables`, laid out as the exported engines read them, and written as letters.

The engines know lines, crossings, columns and their summaries, and prospects. To them every other
kind of state is a tuple: an entry to which each piece adds a constant. The numbers are, in order:

    the tables' scale, as a whole number and a power of two
    the first entry that is in coarser units, and that unit
    four lists of scores for the first player: [seat][turn], seat 1 as differences from seat 0
    a list of each column entry's traits
    whether prospects have weights
    each line's first entry
    a list of each tuple's entry on the empty board
    a count of moves; then for each: the move, a count of steps, and each step's tuple and change
    a list of the search settings, as `SETTINGS` in ck_engine/search/structs.py has them
    a list of the low 20 bits of each square's and piece's key

A list is its length and its numbers, with each run of zeros as 0 and the run's length.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import Game, InputError
from ck_engine.evaluation import States, Tables, column_counters, gap_codes, tallies
from ck_engine.game import EMPTY, NEUTRAL
from ck_engine.search import search_numbers

Ints = NDArray[np.int64]

_MAX_SIDE = 30  # of the engines, which also play boards that have no tables
_PIECES = np.arange(1, NEUTRAL + 1)
_TRAITS, _ZUGZWANG_TRAITS = 7, 5


class _Tuples(NamedTuple):
    """States of one kind. `starts` and the sums of `steps` are entries of `scores`."""

    scores: Ints  # [seat, turn, entry]
    starts: Ints  # [tuple]
    steps: Ints  # [square, piece - 1, tuple]


def pack(tables: Tables) -> str:
    game, states = tables.game, tables.states
    if not tables.weights.searcher.get("quiescence", True):
        raise InputError("exported engines cannot turn quiescence off; use --format engine")
    for kind in states.kinds.keys() - _OWN_KINDS - _AS_TUPLES.keys():
        if tables.scores(kind).any():
            raise InputError(f"exported engines cannot score features over view.{kind}")
    parts = [_crossings(tables), _summaries(tables), _prospects(tables), _columns(tables)]
    patterns = _lines(tables)
    line_entries = _length(parts) + states.line_class * patterns.shape[3]
    parts.append(patterns.reshape(2, 2, -1))

    groups = [make(tables) for kind, make in _AS_TUPLES.items() if tables.scores(kind).any()]
    first_coarse, unit = _length(parts + [group.scores for group in groups]), 1
    if learned := tables.tuples:
        shared = int(np.gcd.reduce(learned.scores, axis=None)) or 1  # of weights that were rounded
        groups.append(_Tuples(learned.scores // shared, learned.firsts, learned.steps))  # type: ignore[arg-type]
        unit = learned.unit * shared
    starts, steps = [np.zeros(0, np.int64)], [np.zeros((game.area, NEUTRAL, 0), np.int64)]
    for group in groups:
        starts.append(_length(parts) + group.starts)
        steps.append(group.steps)
        parts.append(group.scores)

    first, second = np.concatenate(parts, axis=2, dtype=np.int64)
    traits = np.zeros(0, np.int64)
    if game.gravity:
        traits = column_counters(states) @ (1 << np.arange(_TRAITS)[::-1])
    fraction, exponent = math.frexp(tables.scale)
    numbers: list[ArrayLike] = [
        [int(fraction * 2**30), exponent - 30],
        [first_coarse, unit],
        *map(_as_list, [*first, *(-second - first)]),
        _as_list(traits),
        [int(tables.scores("prospects").any())],
        line_entries,
        _as_list(np.concatenate(starts)),
        *_by_move(game, np.concatenate(steps, axis=2)),
        *(_as_list(np.array(part)) for part in search_numbers(tables.weights, game)),
    ]
    return _letters(np.concatenate(numbers))


def _length(parts: list[Ints]) -> int:
    return sum(part.shape[2] for part in parts)


def _grid(tables: Tables, kind: str) -> Ints:
    """[seat, turn, and the axes of the kind's states]"""
    return tables.scores(kind).astype(np.int64).reshape(2, 2, *tables.states.shapes[kind])


# The parts of the table that the engines index themselves. Their sizes are the same on any board.

_OWN_KINDS = {"crossings", "board", "prospects", "columns", "lines"}


def _crossings(tables: Tables) -> Ints:
    """By seat, odd row, lines that miss 2 and lines that miss 3."""
    empty_squares = _grid(tables, "crossings")[:, :, :, :2]
    *_, twos, threes = empty_squares.shape
    part = np.zeros((2, 2, 2, 2, 64, 64), np.int64)
    part[..., :twos, :threes] = empty_squares
    return part.reshape(2, 2, -1)


def _by_traits(scores: Ints, traits: int) -> Ints:
    """From a last axis of counts from 0 to 2 to the traits seen twice, and those seen once."""
    twice, once = np.indices((1 << traits, 1 << traits))
    bits = np.arange(traits)
    counts = ((twice[..., None] >> bits & 1) + (once[..., None] >> bits & 1)) @ 3**bits
    return np.where(twice & ~once, 0, scores[..., counts]).reshape(2, 2, -1)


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


# The kinds of state that become tuples.


def _no_steps(states: States, count: int) -> Ints:
    return np.zeros((states.game.area, NEUTRAL, count), np.int64)


def _squares(tables: Tables) -> _Tuples:
    """A square's state already is a sum: of its piece, and of its occupied neighbors."""
    game = tables.game
    area, contents, levels = tables.states.shapes["squares"]
    squares, steps = np.arange(area), _no_steps(tables.states, area)
    if not game.gravity:
        column, row = np.divmod(squares, game.height)
        distance = np.maximum(abs(column[:, None] - column), abs(row[:, None] - row))
        steps += (distance == 1)[:, None, :]
    steps[squares, :, squares] = _PIECES * levels
    return _Tuples(_grid(tables, "squares").reshape(2, 2, -1), squares * contents * levels, steps)


def _windows(tables: Tables) -> _Tuples:
    """A digit in base 3 for each inner square, and one that counts the filled ends."""
    states, patterns = tables.states, tables.states.window_patterns
    places, size = 3 ** np.arange(tables.game.k - 1), 3**tables.game.k
    live = np.flatnonzero(patterns.live.any(axis=0))
    by_pattern = _grid(tables, "windows")
    scores = np.zeros((*by_pattern.shape[:3], size), np.int64)
    scores[..., patterns.cells[live, 1:-1] @ places] = by_pattern[..., live]
    steps = _no_steps(states, len(states.windows))
    for number, (first, *inner, last) in enumerate(states.windows):
        steps[inner, :, number] = places[:, None] * _PIECES
        steps[[first, last], :, number] = size // 3
    return _Tuples(scores.reshape(2, 2, -1), states.window_class * size, steps)


def _gaps(tables: Tables) -> _Tuples:
    """A line's count of each piece, the drops that would fill it, and its playable squares."""
    game, states = tables.game, tables.states
    _, gaps, per_drop = states.shapes["gaps"]
    counts = np.indices((game.k + 1,) * (3 if game.neutral else 2))
    pieces = _PIECES[: len(counts)]
    by_tally = _grid(tables, "gaps")
    scores = np.zeros((2, 2, *counts.shape[1:], gaps, per_drop), np.int64)
    for held in np.argwhere(counts.sum(axis=0) <= game.k):
        example = np.pad(np.repeat(pieces, held), (0, game.k - held.sum()))
        tally = tallies(states)[1][states.line_patterns.numbers(example)]
        scores[:, :, *held] = by_tally[:, :, tally]
    per_piece = gaps * per_drop * (game.k + 1) ** np.arange(len(pieces))[::-1]

    starts, gap_steps = gap_codes(game, states.lines)
    steps = _no_steps(states, len(states.lines)) + gap_steps[:, None]
    for number, line in enumerate(states.lines):
        steps[line, : len(pieces), number] += per_piece
    return _Tuples(scores.reshape(2, 2, -1), starts, steps)


_AS_TUPLES: dict[str, Callable[[Tables], _Tuples]] = {
    "squares": _squares,
    "windows": _windows,
    "gaps": _gaps,
}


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
    follows_zero = np.append(False, values[:-1] == 0)[: len(values)]
    (starts,) = np.nonzero((values != 0) | ~follows_zero)
    pairs = np.column_stack([values[starts], np.diff(starts, append=len(values))])
    wanted = np.column_stack([np.ones(len(starts), bool), values[starts] == 0])
    return np.append(len(values), pairs[wanted])


def _letters(numbers: Ints) -> str:
    """Base 26, lowest digit first, the last as a capital. 0, -1, 1, -2... become 0, 1, 2, 3..."""
    natural = np.where(numbers < 0, -2 * numbers - 1, 2 * numbers)
    higher = natural[:, None] // 26 ** np.arange(7)  # enough for 32 bits
    letters = higher % 26 + np.where(higher < 26, ord("A"), ord("a"))
    wanted = higher > 0
    wanted[:, 0] = True
    return letters[wanted].astype(np.uint8).tobytes().decode()
