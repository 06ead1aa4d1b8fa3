"""The whole board's state: its phase, and sums over the columns, each clipped to 0, 1 or 2."""

from functools import lru_cache

import numpy as np

from ck_engine.evaluation.states.columns import Columns, hot_windows, window_rows
from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind
from ck_engine.game.rules import EMPTY

PHASES = 3
# Without gravity there are only the first two: each seat's hot squares that can be played now.
COUNTERS = (
    "ready_first",
    "ready_second",
    "odd_opener",
    "odd_closer",
    "odd_shared",
    "even_opener",
    "even_closer",
)
ZUGZWANG_COUNTERS = COUNTERS[2:]


@lru_cache(maxsize=16)
def column_counters(geometry: Geometry) -> Ints:
    """[column state, counter]: what a column adds to each of COUNTERS."""
    if not geometry.game.gravity:
        return Columns.grid(geometry)[1:].T
    row, drops, _ = Columns.grid(geometry)
    kinds = hot_windows(geometry)
    hot = kinds[:, :2] | kinds[:, 2:]
    opener, closer = hot[:, 1 - geometry.closer], hot[:, geometry.closer].copy()
    odd = geometry.is_odd(row[:, None] + np.arange(window_rows(geometry.game)))
    # The lowest hot square speaks for its column, except the opener's even ones: zugzwang
    # never delivers those, so they only spoil the closer's square directly above.
    idle = opener & ~closer & ~odd
    closer[:, 1:] &= ~idle[:, :-1]
    matters = (opener | closer) & ~idle
    pick = np.arange(len(row)), np.where(matters.any(axis=1), matters.argmax(axis=1), 0)
    opener, closer, odd = opener[pick], closer[pick], odd[pick]
    return np.column_stack(
        [
            hot[:, :, 0] & (drops == 0)[:, None],
            odd & opener & ~closer,
            odd & closer & ~opener,
            odd & opener & closer,
            ~odd & opener & ~closer,
            ~odd & closer,
        ]
    ).astype(np.int64)


class Board(Kind):
    """The whole board: its phase, and counts of hot squares across columns, clipped at 2.

    `phase` is 1, 2 or 3, as the board fills up by thirds. `own_ready` and `other_ready` count the
    hot squares that can be played now. The other five count columns, by whether the deciding square
    is odd or even, and for whom it is hot.
    """

    name = "board"

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        return (PHASES,) + (3,) * (len(COUNTERS) if geometry.game.gravity else 2)

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        phase = PHASES * (scan.cells != EMPTY).sum() // geometry.game.area
        if geometry.game.gravity:
            columns = np.ravel_multi_index(Columns.find(geometry, scan), Columns.shape(geometry))
            counts = column_counters(geometry)[columns].sum(axis=0)
        else:
            counts = scan.hot.sum(axis=(0, 2, 3))
        return np.minimum(phase, PHASES - 1), *np.minimum(counts, 2)

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        phase, *counts = self.grid(geometry)
        self.phase = phase + 1  # from 1, as in the names of features
        counts += [np.zeros_like(self.phase)] * (len(COUNTERS) - len(counts))
        self.own_ready, self.other_ready = counts[seat], counts[1 - seat]
        self.odd_opener, self.odd_closer, self.odd_shared = counts[2:5]
        self.even_opener, self.even_closer = counts[5:]
        return np.ones(len(self.phase), bool)
