"""The lines of a board, and the traits of places, which several kinds of state share."""

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.states.patterns import Patterns
from ck_engine.game.rules import EMPTY, NEUTRAL, Game, lines

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

HORIZONTAL, VERTICAL, DIAGONAL = range(3)
RINGS = 4


class Geometry:
    """Squares are numbered `column * height + row`. `lines` and `windows` are [line, square]."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.closer = (game.area - 1) % 2  # the seat that would fill the last square
        self.line_patterns = Patterns(game)
        self.window_patterns = Patterns(game, open_ends=True)
        self.lines = np.array(lines(game))
        windows = () if game.gravity else lines(game, game.k + 1)
        self.windows = np.array(windows, np.int64).reshape(-1, game.k + 1)
        self.line_classes, self.line_class = self._classify(self.lines)
        self.window_classes, self.window_class = self._classify(self.windows)

    def ring(self, column: NDArray[np.number], row: NDArray[np.number]) -> Ints:
        """Distance from the center, from 0 to 3 on any board. With gravity, only across."""
        game = self.game
        distance = np.abs(2 * column + 1 - game.width) / game.width
        if not game.gravity:
            distance = np.maximum(distance, np.abs(2 * row + 1 - game.height) / game.height)
        return (distance * RINGS).astype(np.int64)

    def is_odd(self, row: Ints) -> Bools:
        """Whether an odd number of squares lies above: rows 1, 3 and 5 in Connect Four."""
        return ((self.game.height - 1 - row) % 2 == 1) & self.game.gravity

    def _classify(self, squares: Ints) -> tuple[Ints, Ints]:
        """Lines that agree in direction, ring and, with gravity, row share their states."""
        column, row = np.divmod(squares, self.game.height)
        direction = np.select(
            [row[:, 0] == row[:, 1], column[:, 0] == column[:, 1]], [HORIZONTAL, VERTICAL], DIAGONAL
        )
        ring = self.ring(column.mean(axis=1), row.mean(axis=1))
        first_row = row[:, 0] if self.game.gravity else np.zeros_like(ring)
        return np.unique(np.column_stack([direction, first_row, ring]), axis=0, return_inverse=True)


class Scan:
    """One position as arrays, from which each kind of state finds its own states."""

    def __init__(self, geometry: Geometry, cells: bytes) -> None:
        game, patterns = geometry.game, geometry.line_patterns
        self.cells = np.frombuffer(cells, np.uint8).astype(np.int64)
        self.grid = self.cells.reshape(game.width, game.height)
        self.heights = (self.grid != EMPTY).sum(axis=1)
        # By line.
        held = self.cells[geometry.lines]
        self.patterns = patterns.numbers(held)
        self.live = patterns.live[:, self.patterns]  # [seat, line]
        self.empty = held == EMPTY  # [line, square]
        self.missing = self.empty.sum(axis=1)
        # A hot square completes a line. hot[1] are those that need a neutral piece for it.
        needs_neutral = ((held == NEUTRAL).sum(axis=1) == 1) & game.neutral
        hot = np.zeros((2, 2, game.area), bool)
        for seat, line in np.argwhere(self.live & (self.missing == 1)):
            hot[int(needs_neutral[line]), seat, geometry.lines[line, self.empty[line]]] = True
        self.hot = hot.reshape(2, 2, game.width, game.height)  # [piece, seat, column, row]
