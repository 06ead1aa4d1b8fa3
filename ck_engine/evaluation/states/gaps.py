"""With gravity, a line's second state: its tally of pieces, its gap, and its playable squares.

The gap is the number of drops that would fill the line. A vertical line's gap has
`vertical_gaps` added, which sets it apart from the others.
"""

from functools import lru_cache

import numpy as np

from ck_engine.evaluation.states.geometry import Bools, Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import Kind
from ck_engine.game.rules import NEUTRAL, Game


def vertical_gaps(game: Game) -> int:
    return game.k * game.height + 1


@lru_cache(maxsize=16)
def tallies(geometry: Geometry) -> tuple[Ints, Ints]:
    """Rows of (live for each seat, squares missing, neutral pieces), and each pattern's row."""
    patterns = geometry.line_patterns
    neutrals = (patterns.cells == NEUTRAL).sum(axis=1)
    rows = np.column_stack([*patterns.live, patterns.missing, neutrals])
    return np.unique(rows, axis=0, return_inverse=True)


def gap_codes(game: Game, lines: Ints) -> tuple[Ints, Ints]:
    """Each line's gap and playable squares as one number, and what a drop adds to that number.

    The first array is for the empty board. The second is by [square of the drop, line].
    """
    columns, rows = np.divmod(lines, game.height)
    vertical = columns[:, 0] == columns[:, 1]
    one_drop = game.k + 1
    drops = np.where(vertical, vertical_gaps(game) + rows[:, -1] + 1, (rows + 1).sum(axis=1))
    steps = np.zeros((game.width, game.height, len(lines)), np.int64)
    numbers = np.arange(len(lines))[:, None]
    # A drop at or under a line's square is one that the line needed. In a vertical line, the top
    # square is written last and covers the rest.
    for column, row in zip(columns.T, rows.T, strict=True):
        steps[column, :, numbers[:, 0]] = -one_drop * (np.arange(game.height) <= row[:, None])
    # Filling a square makes it unplayable, and the one above it playable.
    steps[columns, rows, numbers] -= 1
    steps[columns, rows - 1, numbers] += rows > 0
    return drops * one_drop + (rows == 0).sum(axis=1), steps.reshape(game.area, -1)


class Gaps(Kind):
    """The player's live lines again, by drops needed to fill them and squares playable now."""

    name = "gaps"
    gravity = True

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        game = geometry.game
        if not game.gravity:
            return 0, 0, 0
        return len(tallies(geometry)[0]), vertical_gaps(game) + game.height + 1, game.k + 1

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        column, row = np.divmod(geometry.lines, geometry.game.height)
        drops = np.where(scan.empty, row + 1 - scan.heights[column], 0)
        vertical = column[:, 0] == column[:, 1]
        gap = np.where(
            vertical, vertical_gaps(geometry.game) + drops.max(axis=1), drops.sum(axis=1)
        )
        return tallies(geometry)[1][scan.patterns], gap, (drops == 1).sum(axis=1)

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        game, (rows, _) = geometry.game, tallies(geometry)
        tally, code, playable = self.grid(geometry)
        vertical = code >= vertical_gaps(game)
        gap = np.where(vertical, code - vertical_gaps(game), code)
        missing, neutrals = rows[tally, 2:].T
        floating = missing - playable
        possible = np.where(
            vertical,
            (playable == ((gap == missing) & (missing > 0)))
            & ((gap == missing) | ((missing == game.k) & (gap > missing))),
            (playable + 2 * floating <= gap) & (gap <= playable + game.height * floating),
        )
        shown = possible & (rows[tally, seat] == 1)
        self.vertical, self.gap, self.playable = vertical[shown], gap[shown], playable[shown]
        self.missing, self.neutrals = missing[shown], neutrals[shown]
        return shown
