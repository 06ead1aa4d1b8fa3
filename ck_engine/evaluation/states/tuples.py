"""A tuple's state: the arrangement of pieces on a small set of squares.

Arrangements are numbered so that the empty board has number 0, and a piece adds a constant.

Without gravity the number has a digit for each square: 0 if empty, 1 or 2 for a piece. All the
tuples of a figure share one table, wherever they lie and however they are turned.

With gravity it has a digit for each run of squares that lie above one another. For a run of two,
where `_` is a square that can be played now and `-` one that cannot:

    upper square   -  -  _  _  x  x  o  o
    lower square   -  _  x  o  x  o  x  o
    digit          0  1  2  3  4  5  6  7

So filling the square under the run adds 1, the lower square 1 or 2, and the upper one 2 or 4. A
run on the floor is always playable, and its digits are one less. Each place on the board has its
own table, which its mirror image shares.
"""

import itertools
import math
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError, quoted
from ck_engine.evaluation.states.geometry import Ints
from ck_engine.evaluation.states.kind import Group
from ck_engine.evaluation.states.shapes import (
    Squares,
    figures,
    images,
    places,
    plain_shape,
    to_corner,
)
from ck_engine.game.rules import EMPTY, FIRST, NEUTRAL, PIECE_OF_SEAT, SECOND, Game

PLAYABLE, OUTSIDE = NEUTRAL + 1, NEUTRAL + 2  # what else a picture of a tuple may show
SECTION_PREFIX = "tuples "
MAX_TABLE = 1 << 16
MAX_ENTRIES = 1 << 21
MAX_TUPLES = 4096


class TupleTable:
    """The arrangements on `squares`, which are sorted, and the tuples that are numbered alike."""

    def __init__(self, game: Game, squares: Squares, tuples: list[Squares]) -> None:
        self.game, self.squares, self.tuples = game, squares, tuples
        self._pieces = (FIRST, SECOND, NEUTRAL) if game.neutral else (FIRST, SECOND)
        # The indices of the squares that make up each digit.
        self._runs: list[list[int]] = []
        for index, (column, row) in enumerate(squares):
            if game.gravity and (column, row - 1) in squares:
                self._runs[-1].append(index)
            else:
                self._runs.append([index])
        self._bases = [self._base(run) for run in self._runs]
        self.size = math.prod(self._bases)

    def _floats(self, run: list[int]) -> bool:
        return self.game.gravity and self.squares[run[0]][1] > 0

    def _base(self, run: list[int]) -> int:
        stacks = sum(len(self._pieces) ** height for height in range(len(run) + 1))
        return stacks + 1 if self._floats(run) else stacks

    def steps(self, squares: Squares) -> NDArray[np.uint16]:
        """[square of the board, piece - 1]: what a piece adds to the number of one tuple."""
        steps = np.zeros((self.game.width, self.game.height, NEUTRAL), np.uint16)
        pieces, unit = np.array(self._pieces), 1
        for run, base in zip(self._runs, self._bases, strict=True):
            for level, index in enumerate(run):
                steps[*squares[index], pieces - 1] = unit * len(pieces) ** level * pieces
            if self._floats(run):
                column, row = squares[run[0]]
                steps[column, row - 1, pieces - 1] = unit
            unit *= base
        return steps.reshape(self.game.area, NEUTRAL)

    @cached_property
    def contents(self) -> NDArray[np.int8]:
        """[arrangement, square]: a piece, EMPTY or PLAYABLE."""
        digits = np.unravel_index(np.arange(self.size), self._bases, order="F")
        columns = [self._stacks(run)[digit] for run, digit in zip(self._runs, digits, strict=True)]
        return np.hstack(columns)

    def _stacks(self, run: list[int]) -> NDArray[np.int8]:
        """[digit, square of the run]"""
        above = (PLAYABLE if self.game.gravity else EMPTY,) + (EMPTY,) * len(run)
        stacks = [(EMPTY,) * len(run)] if self._floats(run) else []
        for height in range(len(run) + 1):
            for pieces in itertools.product(self._pieces, repeat=height):
                stacks.append((pieces[::-1] + above)[: len(run)])
        return np.array(stacks, np.int8)

    def first_images(self) -> Ints:
        """For each arrangement, the lowest number among its images on the same squares."""
        lowest = np.arange(self.size)
        corner = to_corner(self.squares)
        if self.game.gravity and set(_mirror(self.game, self.squares)) != set(self.squares):
            return lowest
        for image in images(self.game, corner)[1:]:
            if set(image) == set(corner):
                # Sorting both by content lines each arrangement up with its image.
                moved = self.contents[:, [corner.index(square) for square in image]]
                numbers = np.empty_like(lowest)
                numbers[np.lexsort(moved.T)] = np.lexsort(self.contents.T)
                lowest = np.minimum(lowest, numbers)
        return lowest

    def pictures(self, squares: Squares, size: tuple[int, int]) -> NDArray[np.int8]:
        """[arrangement, column, row]: `contents`, laid on an image of the squares."""
        pictures = np.full((self.size, *size), OUTSIDE, np.int8)
        pictures[:, *np.transpose(squares)] = self.contents
        return pictures


class Tiling:
    """All the tuples of one shape on one board. Their tables lie end to end, as entries."""

    def __init__(self, game: Game, shape: str) -> None:
        self.game, self.shape = game, shape
        self.tables = [table for figure in figures(game, shape) for table in _tables(game, figure)]
        sizes = [table.size for table in self.tables]
        self.size = sum(sizes)
        if max(sizes, default=0) > MAX_TABLE or self.size > MAX_ENTRIES:
            raise InputError(
                f"tuple {quoted(shape)} has too many arrangements: the limits are {MAX_TABLE:,} "
                f"in one place and {MAX_ENTRIES:,} in all"
            )
        self.starts = np.cumsum([0, *sizes])[:-1]
        # By tuple: the entry where its table starts.
        self.firsts = np.repeat(self.starts, [len(table.tuples) for table in self.tables])

    def check_fits(self) -> None:
        if not len(self.firsts):
            raise InputError(f"tuple {quoted(self.shape)} does not fit on the board of {self.game}")

    @cached_property
    def steps(self) -> NDArray[np.uint16]:
        """[square, piece - 1, tuple]: what a piece adds to a tuple's entry."""
        steps = np.zeros((self.game.area, NEUTRAL, len(self.firsts)), np.uint16)
        tuples = [(table, squares) for table in self.tables for squares in table.tuples]
        for number, (table, squares) in enumerate(tuples):
            steps[:, :, number] = table.steps(squares)
        return steps

    def find(self, cells: NDArray[np.integer]) -> Ints:
        """[position, tuple]: the entries of positions that are given as [position, square]."""
        holds = cells[:, :, None] == np.array([FIRST, SECOND, NEUTRAL])
        steps = self.steps.reshape(self.game.area * NEUTRAL, -1).astype(np.float32)
        # Whole numbers this small are exact as floats, which NumPy multiplies much faster.
        return self.firsts + (holds.reshape(len(cells), len(steps)) @ steps).astype(np.int64)

    @cached_property
    def arrangement_of(self) -> Ints:
        """By entry: its place among the arrangements that are not images of earlier ones."""
        lowest = [
            table.first_images() + start
            for table, start in zip(self.tables, self.starts, strict=True)
        ]
        first_images = np.concatenate([np.zeros(0, np.int64), *lowest])
        return np.cumsum(first_images == np.arange(self.size))[first_images] - 1

    @property
    def arrangements(self) -> int:
        return int(self.arrangement_of.max(initial=-1)) + 1


class Tuples(Group):
    """Every arrangement on a shape, wherever it fits, read both as drawn and mirrored.

    `own`, `other`, `neutral`, `empty` and `playable` are [state, column, row] of the shape, with
    rows from the bottom. With gravity, `row` is the board's row of the shape's lowest one.
    """

    def __init__(self, tiling: Tiling, seat: int, view: int) -> None:
        game = tiling.game
        tiling.check_fits()
        width, height = np.vstack(figures(game, tiling.shape)).max(axis=0) + 1
        pictures, entries, rows = [], [], []
        for table, start in zip(tiling.tables, tiling.starts, strict=True):
            corner = to_corner(table.squares)
            for image in images(game, corner):
                if set(image) == set(corner):
                    pictures.append(table.pictures(image, (width, height)))
                    entries.append(start + np.arange(table.size))
                    rows.append(np.full(table.size, min(row for _, row in table.squares)))
        super().__init__(
            SECTION_PREFIX + tiling.shape, view * tiling.size + np.concatenate(entries)
        )
        shown = np.concatenate(pictures)
        self.row = np.concatenate(rows)
        self.own = shown == PIECE_OF_SEAT[seat]
        self.other = shown == PIECE_OF_SEAT[1 - seat]
        self.neutral = shown == NEUTRAL
        self.empty = (shown == EMPTY) | (shown == PLAYABLE)
        self.playable = shown == PLAYABLE if game.gravity else self.empty


def end_to_end(game: Game, tilings: Iterable[Tiling]) -> tuple[Ints, NDArray[np.uint16]]:
    """The `firsts` and `steps` of several tilings, whose entries are numbered on and on."""
    firsts, steps = [np.zeros(0, np.int64)], [np.zeros((game.area, NEUTRAL, 0), np.uint16)]
    start = 0
    for tiling in tilings:
        firsts.append(start + tiling.firsts)
        steps.append(tiling.steps)
        start += tiling.size
    return np.concatenate(firsts), np.concatenate(steps, axis=2)


def tiling_of(game: Game, shape: str) -> Tiling:
    return _tiling(game, plain_shape(shape))


@lru_cache(maxsize=64)
def _tiling(game: Game, shape: str) -> Tiling:
    return Tiling(game, shape)


def _mirror(game: Game, squares: Squares) -> Squares:
    return tuple((game.width - 1 - column, row) for column, row in squares)


def _tables(game: Game, figure: Squares) -> list[TupleTable]:
    if not game.gravity:
        distinct = {frozenset(image): image for image in reversed(images(game, figure))}
        tuples = [squares for image in distinct.values() for squares in places(game, image)]
        return [TupleTable(game, figure, tuples)]
    tables = []
    seen: set[frozenset[tuple[int, int]]] = set()
    for squares in places(game, figure):
        if frozenset(squares) not in seen:
            pair = {frozenset(image): image for image in (_mirror(game, squares), squares)}
            tables.append(TupleTable(game, squares, list(pair.values())))
            seen.update(pair)
    return tables
