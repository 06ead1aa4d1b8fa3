"""A square's state: which it is, what it holds and, without gravity, its occupied neighbors."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind
from ck_engine.game.rules import EMPTY, NEUTRAL, PIECE_OF_SEAT


class Squares(Kind):
    """Every square: its place, its content and, without gravity, its occupied neighbors."""

    name = "squares"

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        return geometry.game.area, NEUTRAL + 1, 1 if geometry.game.gravity else 9

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        squares = np.arange(geometry.game.area)
        if geometry.game.gravity:
            return squares, scan.cells, np.zeros_like(squares)
        filled = scan.grid != EMPTY
        around = sliding_window_view(np.pad(filled, 1), (3, 3)).sum(axis=(2, 3))
        return squares, scan.cells, (around - filled).ravel()

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        square, piece, neighbors = self.grid(geometry)
        shown = (piece != NEUTRAL) | geometry.game.neutral
        self.column, self.row = np.divmod(square[shown], geometry.game.height)
        self.ring = geometry.ring(self.column, self.row)
        self.odd = geometry.is_odd(self.row)
        self.own = piece[shown] == PIECE_OF_SEAT[seat]
        self.other = piece[shown] == PIECE_OF_SEAT[1 - seat]
        self.neutral = piece[shown] == NEUTRAL
        self.empty = piece[shown] == EMPTY
        self.neighbors = neighbors[shown]
        return shown
