"""The small states that features are functions of.

A position is a bag of states: one for each line, square and column, and so on. Each kind of state
is declared in one file of this package, and listed in KINDS. Tuples, whose shapes a user chooses,
have tables of their own; see tuples.py.
"""

import math
from functools import cached_property, lru_cache

import numpy as np

from ck_engine.evaluation.states import board, columns, crossings, gaps, lines, prospects, squares
from ck_engine.evaluation.states.geometry import Geometry, Ints, Scan
from ck_engine.evaluation.states.kind import SHARED, VIEWS, Kind
from ck_engine.game.rules import Game

# Their order is free: nothing that is stored depends on it.
KINDS: tuple[type[Kind], ...] = (
    lines.Lines,
    lines.Windows,
    gaps.Gaps,
    squares.Squares,
    crossings.Crossings,
    columns.Columns,
    board.Board,
    prospects.Prospects,
)
# How the shared section is numbered: block by block, then by view, by kind and by state.
# This is the file format. A new kind does not belong here; it gets a section of its own.
_SHARED_BLOCKS = (
    ("lines", "windows", "gaps", "squares", "crossings", "columns", "board"),
    ("prospects",),
)


class States(Geometry):
    """Every state of one game. In memory the kinds lie end to end, each from its offset."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.kinds = {kind.name: kind for kind in KINDS}
        self.shapes = {kind.name: kind.shape(self) for kind in KINDS}
        self.sizes = {name: math.prod(shape) for name, shape in self.shapes.items()}
        self.offsets, self.size = {}, 0
        for name, size in self.sizes.items():
            self.offsets[name] = self.size
            self.size += size

    def span(self, kind: str) -> slice:
        return slice(self.offsets[kind], self.offsets[kind] + self.sizes[kind])

    def find(self, cells: bytes) -> dict[str, Ints]:
        """A position's states, by kind, each numbered within its kind."""
        scan = Scan(self, cells)
        return {
            name: np.ravel(np.ravel_multi_index(kind.find(self, scan), self.shapes[name]))  # type: ignore[arg-type]
            for name, kind in self.kinds.items()
            if kind.exists_in(self.game)
        }

    @cached_property
    def per_position(self) -> int:
        """How many states a position has at most."""
        count = sum(map(len, self.find(bytes(self.game.area)).values()))
        # Without gravity, the kernel still keeps a state for each column.
        return count if self.game.gravity else count + self.game.width

    def stored(self, kind: str) -> tuple[str, Ints]:
        """A kind's section, and [view, state]: the numbers that its values are stored under."""
        first, views, numbers = 0, np.arange(len(VIEWS))[:, None], np.arange(self.sizes[kind])
        for block in _SHARED_BLOCKS:
            sizes = [self.sizes[name] for name in block]
            if kind in block:
                offset = sum(sizes[: block.index(kind)])
                return SHARED, first + views * sum(sizes) + offset + numbers
            first += len(VIEWS) * sum(sizes)
        return kind, views * self.sizes[kind] + numbers

    @cached_property
    def places(self) -> dict[str, Ints]:
        """By section and stored number: where a value lies in memory, in [view, state]."""
        in_memory = np.arange(len(VIEWS) * self.size).reshape(len(VIEWS), -1)
        pairs: dict[str, list[Ints]] = {}
        for kind in self.kinds:
            section, numbers = self.stored(kind)
            pair = np.stack([numbers.ravel(), in_memory[:, self.span(kind)].ravel()])
            pairs.setdefault(section, []).append(pair)
        places = {}
        for section, found in pairs.items():
            numbers, where = np.hstack(found)
            places[section] = np.empty_like(where)
            places[section][numbers] = where
        return places


@lru_cache(maxsize=16)
def states_of(game: Game) -> States:
    return States(game)
