"""Random boards on which to learn what a heuristic computes.

A board is a row of cells in the engine's order, in which the searching player has the first
player's pieces. Their density and their share of each color vary, and many reach the top row, so
they show states that games seldom do. None is finished, since a search never scores such a board.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game
from ck_engine.evaluation import states_of
from ck_engine.game import EMPTY, NEUTRAL, PIECE_OF_SEAT
from tuning.data.random_positions import random_positions

Ints = NDArray[np.int64]

FIRST, SECOND = PIECE_OF_SEAT[:2]
SWAPPED = np.array([EMPTY, SECOND, FIRST, NEUTRAL])  # by piece, that of the other seat
_REPAIRS, _BLOCK, _OPENING_MOVES = 40, 250, 10


class Boards(NamedTuple):
    cells: Ints  # [board, square]
    seats: Ints  # of the searching player

    @property
    def views(self) -> Ints:
        """Each board's place in the engine's VIEWS."""
        return 2 * self.seats + (np.count_nonzero(self.cells, axis=1) % 2 == self.seats)

    def part(self, rows: slice | Ints) -> "Boards":
        return Boards(self.cells[rows], self.seats[rows])


def random_boards(game: Game, count: int, seed: int = 0) -> Boards:
    """A longer list begins with the shorter one."""
    blocks: list[Ints] = []
    while sum(map(len, blocks)) < count:
        blocks.append(_block(game, seed, len(blocks)))
    return Boards(np.vstack(blocks)[:count], np.arange(count) % 2)


@lru_cache(maxsize=4)
def played_boards(game: Game, count: int) -> Boards:
    """Positions from random games. Half are openings, which random boards seldom look like."""
    positions = random_positions(game, count)
    for place in range(0, count, 2):
        history = positions[place].history
        positions[place] = history[min(1 + place // 4 % _OPENING_MOVES, len(history) - 1)]
    cells = np.array([list(position.cells) for position in positions])
    seats = np.arange(count) // 2 % 2
    return Boards(np.where(seats[:, None], SWAPPED[cells], cells), seats)


def recolorings(game: Game, count: int) -> Boards:
    """Fours of boards: one, then with either of two pieces recolored, and then with both.

    No straight line joins the two, so in a sum over lines their effects add up.
    """
    random, found = np.random.default_rng(0), [np.zeros((0, game.area), np.int64)]
    for cells in random_boards(game, 10 * count).cells:
        one, other = random.permutation(game.area)[:2]
        across, up = np.abs(np.subtract(divmod(one, game.height), divmod(other, game.height)))
        four = np.tile(cells, (4, 1))
        four[1::2, one], four[2:, other] = SWAPPED[cells[[one, other]]]
        is_apart = across and up and across != up
        if is_apart and cells[one] and cells[other] and not _complete(game, four).any():
            found.append(four)
    fours = np.vstack(found[: count + 1])
    return Boards(fours, np.zeros(len(fours), np.int64))


@lru_cache(maxsize=128)
def _block(game: Game, seed: int, number: int) -> Ints:
    random, shape = np.random.default_rng([seed, number]), (_BLOCK, game.width, game.height)
    density, share, grey = random.random((3, _BLOCK, 1, 1))
    pieces = np.where(random.random(shape) < 0.15 + 0.7 * share, FIRST, SECOND)
    pieces[random.random(shape) < 0.6 * grey * game.neutral] = NEUTRAL
    if game.gravity:
        heights = (1.6 * density + random.uniform(-0.7, 0.4, (*shape[:2], 1))) * game.height
        pieces[np.arange(game.height) >= heights] = EMPTY
    else:
        pieces[random.random(shape) > 0.9 * density] = EMPTY
    cells, lines = pieces.reshape(_BLOCK, -1), states_of(game).lines
    for _ in range(_REPAIRS):
        boards, complete = np.nonzero(_complete(game, cells))
        if not len(boards):
            break
        squares = lines[complete, random.integers(game.k, size=len(boards))]
        cells[boards, squares] = SWAPPED[cells[boards, squares]]
    return cells[~_complete(game, cells).any(axis=1) & (cells == EMPTY).any(axis=1)]


def _complete(game: Game, cells: Ints) -> NDArray[np.bool_]:
    """[board, line]"""
    states = states_of(game)
    patterns = states.line_patterns
    return patterns.missing[patterns.numbers(cells[:, states.lines])] == 0
