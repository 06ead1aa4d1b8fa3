"""A line's state: its class (direction, ring and row) and its pattern of pieces."""

import numpy as np

from ck_engine.evaluation.states.geometry import (
    DIAGONAL,
    HORIZONTAL,
    VERTICAL,
    Bools,
    Geometry,
    Ints,
    Scan,
)
from ck_engine.evaluation.states.kind import Kind
from ck_engine.evaluation.states.patterns import Patterns
from ck_engine.game.rules import EMPTY, NEUTRAL, PIECE_OF_SEAT


class Lines(Kind):
    """The player's live lines. `own`, `neutral`, `empty`, `rows` and `odd` are [state, square].

    The squares run upward, or from left to right. `row` is that of the lowest square, and is always
    0 without gravity. `ring` is the distance from the center, from 0 to 3.
    """

    name = "lines"

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        return len(geometry.line_classes), geometry.line_patterns.size

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        return geometry.line_class, scan.patterns

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        return self._describe(geometry, seat, geometry.line_classes, geometry.line_patterns)

    def _describe(self, geometry: Geometry, seat: int, classes: Ints, patterns: Patterns) -> Bools:
        line_class, pattern = self.grid(geometry)
        shown = patterns.live[seat, pattern]
        direction, self.row, self.ring = classes[line_class[shown]].T
        self.horizontal = direction == HORIZONTAL
        self.vertical = direction == VERTICAL
        self.diagonal = direction == DIAGONAL
        cells = patterns.cells[pattern[shown]]
        self.own = cells == PIECE_OF_SEAT[seat]
        self.neutral = cells == NEUTRAL
        self.empty = cells == EMPTY
        self.missing = patterns.missing[pattern[shown]]
        rises = ~self.horizontal & geometry.game.gravity
        self.rows = self.row[:, None] + np.where(rises[:, None], np.arange(patterns.length), 0)
        self.odd = geometry.is_odd(self.rows)
        return shown


class Windows(Lines):
    """Without gravity: runs of K+1 squares whose two ends are empty, seen as lines are."""

    name = "windows"
    gravity = False

    @staticmethod
    def shape(geometry: Geometry) -> tuple[int, ...]:
        return len(geometry.window_classes), geometry.window_patterns.size

    @staticmethod
    def find(geometry: Geometry, scan: Scan) -> tuple[Ints, ...]:
        return geometry.window_class, geometry.window_patterns.numbers(scan.cells[geometry.windows])

    def describe(self, geometry: Geometry, seat: int) -> Bools:
        return self._describe(geometry, seat, geometry.window_classes, geometry.window_patterns)
