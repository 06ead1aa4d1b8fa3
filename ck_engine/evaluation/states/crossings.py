"""A square's state for each seat: its place, and the seat's lines through it that miss 2 and 3.

Only live lines that hold a piece count.
"""

import numpy as np

from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind
from ck_engine.game.rules import EMPTY

# The places: an empty square is even (0) or odd (1), and a filled one scores nothing.
FILLED = 2


class Crossings(Kind):
    """Every empty square, by the player's started live lines through it that miss 2 and 3.

    `missing3` is counted only without gravity.
    """

    name = "crossings"

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        counts = 4 * geometry.game.k + 1
        # With gravity, lines that miss 3 cost a fifth of the speed and measured no Elo.
        return 2, FILLED + 1, counts, 1 if geometry.game.gravity else counts

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        game = geometry.game
        odd = geometry.is_odd(np.arange(game.area) % game.height)
        place = np.where(scan.cells == EMPTY, odd, FILLED)
        counts = np.zeros((2, 2, game.area), np.int64)  # [missing - 2, seat, square]
        for missing in (2,) if game.gravity else (2, 3):
            for seat in range(2):
                chosen = scan.live[seat] & (scan.missing == missing) & (missing < game.k)
                squares = geometry.lines[chosen][scan.empty[chosen]]
                counts[missing - 2, seat] = np.bincount(squares, minlength=game.area)
        return np.arange(2)[:, None], place, counts[0], counts[1]

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        owner, place, missing2, missing3 = self.grid(geometry)
        shown = (owner == seat) & (place < (FILLED if geometry.game.gravity else 1))
        self.odd = place[shown] == 1
        self.missing2, self.missing3 = missing2[shown], missing3[shown]
        return shown
