"""With gravity, a column's state: its lowest hot square's row, the drops below it, and a window.

The window has 8 bits, for the hot squares from that row upward: four rows for each seat, or in
2-Connect-2 two rows for each seat's own piece and then two for each seat's neutral one.
"""

import numpy as np

from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind
from ck_engine.game.rules import Game

DROPS = 3  # 0, 1, or more
WINDOWS = 256


def window_rows(game: Game) -> int:
    return 2 if game.neutral else 4


def hot_windows(geometry: Geometry) -> Bools:
    """[column state, kind, rows above the lowest hot square].

    Kinds 0 and 1 need that seat's own piece; kinds 2 and 3 need a neutral one.
    """
    bits = (Columns.grid(geometry)[2][:, None] >> np.arange(8)) & 1
    hot = bits.reshape(len(bits), -1, window_rows(geometry.game)).astype(bool)
    return np.pad(hot, ((0, 0), (0, 4 - hot.shape[1]), (0, 0)))


class Columns(Kind):
    """Columns with a hot square, seen from the lowest one upward.

    `own`, `other` and their `_neutral` parts are [state, rows above the lowest hot square].
    They cover that square and 3 more, or 1 more in 2-Connect-2, where the `_neutral` parts mark
    where a neutral piece would win. `drops` counts the empty squares under that square, up to 2.
    """

    name = "columns"
    gravity = True

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        """Without gravity, it holds each seat's hot squares up to 2, which no feature sees."""
        return (geometry.game.height, DROPS, WINDOWS) if geometry.game.gravity else (1, 3, 3)

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        game, rows = geometry.game, window_rows(geometry.game)
        hot = scan.hot.reshape(4, game.width, game.height)
        hot = np.pad(hot, ((0, 0), (0, 0), (0, rows)))
        found = np.zeros((game.width, 3), np.int64)  # a column with no hot square has state 0
        for column in np.flatnonzero(hot.any(axis=(0, 2))):
            row = hot[:, column].any(axis=0).argmax()
            bits = hot[:, column, row : row + rows].ravel()[:8]
            drops = min(row - scan.heights[column], DROPS - 1)
            found[column] = row, drops, bits @ (1 << np.arange(8))
        return tuple(found.T)

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        row, drops, _ = self.grid(geometry)
        hot = hot_windows(geometry)
        beyond = row[:, None] + np.arange(window_rows(geometry.game)) >= geometry.game.height
        shown = hot[:, :, 0].any(axis=1) & (drops <= row) & ~(hot.any(axis=1) & beyond).any(axis=1)
        hot = hot[shown]
        self.row, self.drops = row[shown], drops[shown]
        self.odd = geometry.is_odd(self.row)
        self.own_neutral, self.other_neutral = hot[:, 2 + seat], hot[:, 3 - seat]
        self.own = hot[:, seat] | self.own_neutral
        self.other = hot[:, 1 - seat] | self.other_neutral
        return shown
