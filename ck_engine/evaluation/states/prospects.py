"""With gravity, a second state of the whole board: each seat's prospects, clipped at 2, and the
board's ZUGZWANG_COUNTERS.
"""

import numpy as np

from ck_engine.evaluation.states.board import ZUGZWANG_COUNTERS, Board
from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind


class Prospects(Kind):
    """The whole board again: each player's prospects, and the columns that `Board` counts.

    A prospect is a live line that zugzwang could complete. All its empty squares suit its player
    (odd ones the opener, even ones the closer), and none is above a hot square that is the
    opponent's and suits the opponent.
    """

    name = "prospects"
    gravity = True

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        return (3 if geometry.game.gravity else 0, 3) + (3,) * len(ZUGZWANG_COUNTERS)

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        odd, counts = geometry.is_odd(np.arange(geometry.game.height)), []
        for seat in range(2):
            suits = ~odd if seat == geometry.closer else odd
            lids = scan.hot[:, 1 - seat].any(axis=0) & ~suits
            usable = (suits & ~np.logical_or.accumulate(lids, axis=1)).ravel()
            fits = (usable[geometry.lines] | ~scan.empty).all(axis=1)
            counts.append((scan.live[seat] & fits & (scan.missing > 0)).sum())
        return *np.minimum(counts, 2), *Board.find(geometry, scan)[-len(ZUGZWANG_COUNTERS) :]

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        counts = self.grid(geometry)
        self.own, self.other = counts[seat], counts[1 - seat]
        self.odd_opener, self.odd_closer, self.odd_shared = counts[2:5]
        self.even_opener, self.even_closer = counts[5:]
        return np.ones(len(self.own), bool)
