"""The numbering of the small states that features are functions of.

A position is a bag of states: one per line, square and column, and so on. Each kind of state is a
grid (its shape is in `shapes`), and the kinds lie end to end in one score table. The compiled
board keeps the numbers up to date; `views.py` turns them back into named arrays for features.

Weights files store user-defined families over these numbers, so the numbering is part of the file
format.
"""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.patterns import Patterns
from ck_engine.game.rules import NEUTRAL, Game, lines

Ints = NDArray[np.int64]

HORIZONTAL, VERTICAL, DIAGONAL = range(3)
RINGS = 4
PHASES = 3
# Crossing states tell even and odd empty squares apart. Filled ones go where nothing is scored.
FILLED = 2
# A column state sees this many levels of distance below its lowest hot square, and 8 bits from it
# upward: four rows for two players, or in 2-Connect-2 two rows for two players and two kinds.
DROPS = 3
WINDOWS = 256
# What columns add to the board state. Each sum is clipped to 0, 1 or 2.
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
# A feature has a value for each state in each of four views: (seat, is that seat to move).
VIEWS = ((0, False), (0, True), (1, False), (1, True))


class States:
    """Every state of one game."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.closer = (game.area - 1) % 2  # the seat that would fill the last square
        self.window_rows = 2 if game.neutral else 4
        self.line_patterns = Patterns(game)
        self.window_patterns = Patterns(game, open_ends=True)
        self.lines = np.array(lines(game))
        windows = () if game.gravity else lines(game, game.k + 1)
        self.windows = np.array(windows, np.int64).reshape(-1, game.k + 1)
        self.line_classes, self.line_class = self._classify(self.lines)
        self.window_classes, self.window_class = self._classify(self.windows)

        # Gap states know how many pieces of each kind a line holds, not where they are.
        patterns = self.line_patterns
        tallies = np.column_stack(
            [*patterns.live, patterns.missing, (patterns.cells == NEUTRAL).sum(axis=1)]
        )
        self.tallies, self.tally_of_pattern = np.unique(tallies, axis=0, return_inverse=True)
        self.vertical_gaps = game.k * game.height + 1  # vertical lines count their gap from here

        most_lines = 4 * game.k + 1
        gap_shape = (len(self.tallies), self.vertical_gaps + game.height + 1, game.k + 1)
        self.shapes: dict[str, tuple[int, ...]] = {
            "lines": (len(self.line_classes), patterns.size),
            "windows": (len(self.window_classes), self.window_patterns.size),
            "gaps": gap_shape if game.gravity else (0, 0, 0),
            "squares": (game.area, NEUTRAL + 1, 1 if game.gravity else 9),
            # With gravity, lines that miss 3 cost a fifth of the speed and measured no Elo.
            "crossings": (2, FILLED + 1, most_lines, 1 if game.gravity else most_lines),
            "columns": (game.height, DROPS, WINDOWS) if game.gravity else (1, 3, 3),
            "board": (PHASES,) + (3,) * (len(COUNTERS) if game.gravity else 2),
            "prospects": (3 * game.gravity, 3) + (3,) * len(ZUGZWANG_COUNTERS),
        }
        self.sizes = {kind: math.prod(shape) for kind, shape in self.shapes.items()}
        ends = np.cumsum(list(self.sizes.values()))
        self.offsets = {
            kind: int(end) - self.sizes[kind] for kind, end in zip(self.sizes, ends, strict=True)
        }
        self.size = int(ends[-1])

    @cached_property
    def numbers(self) -> Ints:
        """[view, state]: the number under which a family's value is stored.

        Prospects come after all four views of the other kinds, so that files without them agree.
        """
        blocks = np.split(
            np.arange(len(VIEWS) * self.size), [len(VIEWS) * self.offsets["prospects"]]
        )
        return np.hstack([block.reshape(len(VIEWS), -1) for block in blocks])

    def grid(self, kind: str) -> Ints:
        """The coordinates of every state of a kind, one array per axis of its shape."""
        return np.indices(self.shapes[kind]).reshape(len(self.shapes[kind]), self.sizes[kind])

    def ring(self, column: NDArray[np.number], row: NDArray[np.number]) -> Ints:
        """Distance from the center, from 0 to 3 on any board. With gravity, only across."""
        game = self.game
        distance = np.abs(2 * column + 1 - game.width) / game.width
        if not game.gravity:
            distance = np.maximum(distance, np.abs(2 * row + 1 - game.height) / game.height)
        return (distance * RINGS).astype(np.int64)

    def is_odd(self, row: Ints) -> NDArray[np.bool_]:
        """Whether an odd number of squares lies above: rows 1, 3 and 5 in Connect Four."""
        return ((self.game.height - 1 - row) % 2 == 1) & self.game.gravity

    def hot_windows(self) -> NDArray[np.bool_]:
        """[column state, kind, rows above the lowest hot square].

        Kinds 0 and 1 need that seat's own piece; kinds 2 and 3 need a neutral one.
        """
        bits = (self.grid("columns")[2][:, None] >> np.arange(8)) & 1
        hot = bits.reshape(len(bits), -1, self.window_rows).astype(bool)
        return np.pad(hot, ((0, 0), (0, 4 - hot.shape[1]), (0, 0)))

    def column_counters(self) -> Ints:
        """[column state, counter]: what a column adds to each of COUNTERS."""
        if not self.game.gravity:
            return self.grid("columns")[1:].T
        row, drops, _ = self.grid("columns")
        kinds = self.hot_windows()
        hot = kinds[:, :2] | kinds[:, 2:]
        opener, closer = hot[:, 1 - self.closer], hot[:, self.closer].copy()
        odd = self.is_odd(row[:, None] + np.arange(self.window_rows))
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

    def _classify(self, squares: Ints) -> tuple[Ints, Ints]:
        """Lines that agree in direction, row and ring share their states."""
        column, row = np.divmod(squares, self.game.height)
        direction = np.select(
            [row[:, 0] == row[:, 1], column[:, 0] == column[:, 1]], [HORIZONTAL, VERTICAL], DIAGONAL
        )
        ring = self.ring(column.mean(axis=1), row.mean(axis=1))
        traits = np.column_stack([direction, row[:, 0] * self.game.gravity, ring])
        return np.unique(traits, axis=0, return_inverse=True)


@lru_cache(maxsize=16)
def states_of(game: Game) -> States:
    return States(game)
