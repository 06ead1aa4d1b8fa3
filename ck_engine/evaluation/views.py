"""The states of a game as one player sees them: the arrays that feature functions compute with.

Every attribute has one entry per state. A family gives that player's own terms; the opponent's
terms come from calling it again with the opponent's view, and are subtracted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine.errors import InputError
from ck_engine.evaluation.patterns import Patterns
from ck_engine.evaluation.states import (
    COUNTERS,
    DIAGONAL,
    FILLED,
    HORIZONTAL,
    VERTICAL,
    Ints,
    States,
)
from ck_engine.game.rules import EMPTY, NEUTRAL, PIECE_OF_SEAT


@dataclass(frozen=True)
class Term:
    """One feature's values over the states where it is not zero."""

    name: str
    meaning: str
    guess: float
    states: Ints
    values: NDArray[np.float64]


class Group:
    """The states of one kind that can occur and that concern the player."""

    def __init__(self, states: States, kind: str, shown: NDArray[np.bool_]) -> None:
        self._numbers = states.offsets[kind] + np.flatnonzero(shown)

    def __len__(self) -> int:
        return len(self._numbers)

    def feature(self, name: str, values: ArrayLike, meaning: str = "", guess: float = 0.0) -> Term:
        """A feature that adds up `values` over a position's states. `guess` is a first weight."""
        array = np.asarray(values)
        if array.shape not in ((), (len(self),)):
            raise InputError(
                f"feature {name!r} needs one value for each of {len(self)} states, "
                f"not an array of shape {array.shape}"
            )
        array = array if array.shape else np.full(len(self), array)
        (used,) = array.nonzero()
        return Term(name, meaning, float(guess), self._numbers[used], array[used].astype(float))


class Lines(Group):
    """The player's live lines. `own`, `neutral`, `empty`, `rows` and `odd` are [state, square]."""

    def __init__(self, states: States, seat: int, kind: str, classes: Ints, patterns: Patterns):
        line_class, pattern = states.grid(kind)
        shown = patterns.live[seat, pattern]
        super().__init__(states, kind, shown)
        direction, self.row, self.ring = classes[line_class[shown]].T
        self.horizontal = direction == HORIZONTAL
        self.vertical = direction == VERTICAL
        self.diagonal = direction == DIAGONAL
        cells = patterns.cells[pattern[shown]]
        self.own = cells == PIECE_OF_SEAT[seat]
        self.neutral = cells == NEUTRAL
        self.empty = cells == EMPTY
        self.missing = patterns.missing[pattern[shown]]
        rise = ~self.horizontal & states.game.gravity
        self.rows = self.row[:, None] + rise[:, None] * np.arange(patterns.length)
        self.odd = states.is_odd(self.rows)


class Gaps(Group):
    """The player's live lines again, by drops needed to fill them and squares playable now."""

    def __init__(self, states: States, seat: int) -> None:
        tally, code, playable = states.grid("gaps")
        vertical = code >= states.vertical_gaps
        gap = code - vertical * states.vertical_gaps
        missing, neutrals = states.tallies[tally, 2:].T
        floating = missing - playable
        possible = np.where(
            vertical,
            (playable == ((gap == missing) & (missing > 0)))
            & ((gap == missing) | ((missing == states.game.k) & (gap > missing))),
            (playable + 2 * floating <= gap) & (gap <= playable + states.game.height * floating),
        )
        shown = possible & (states.tallies[tally, seat] == 1)
        super().__init__(states, "gaps", shown)
        self.vertical, self.gap, self.playable = vertical[shown], gap[shown], playable[shown]
        self.missing, self.neutrals = missing[shown], neutrals[shown]


class Squares(Group):
    """Every square: its place, its content and, without gravity, its occupied neighbors."""

    def __init__(self, states: States, seat: int) -> None:
        square, piece, neighbors = states.grid("squares")
        shown = (piece != NEUTRAL) | states.game.neutral
        super().__init__(states, "squares", shown)
        self.column, self.row = np.divmod(square[shown], states.game.height)
        self.ring = states.ring(self.column, self.row)
        self.odd = states.is_odd(self.row)
        self.own = piece[shown] == PIECE_OF_SEAT[seat]
        self.other = piece[shown] == PIECE_OF_SEAT[1 - seat]
        self.neutral = piece[shown] == NEUTRAL
        self.empty = piece[shown] == EMPTY
        self.neighbors = neighbors[shown]


class Crossings(Group):
    """Every empty square, by the player's started live lines through it that miss 2 and 3.

    `missing3` is counted only without gravity.
    """

    def __init__(self, states: States, seat: int) -> None:
        owner, place, missing2, missing3 = states.grid("crossings")
        shown = (owner == seat) & (place < (FILLED if states.game.gravity else 1))
        super().__init__(states, "crossings", shown)
        self.odd = place[shown] == 1
        self.missing2, self.missing3 = missing2[shown], missing3[shown]


class Columns(Group):
    """Columns with a hot square, seen from the lowest one upward.

    `own`, `other` and their `_neutral` parts are [state, rows above the lowest hot square].
    """

    def __init__(self, states: States, seat: int) -> None:
        row, drops, _ = states.grid("columns")
        hot = states.hot_windows()
        beyond = row[:, None] + np.arange(states.window_rows) >= states.game.height
        shown = hot[:, :, 0].any(axis=1) & (drops <= row) & ~(hot.any(axis=1) & beyond).any(axis=1)
        super().__init__(states, "columns", shown)
        hot = hot[shown]
        self.row, self.drops = row[shown], drops[shown]
        self.odd = states.is_odd(self.row)
        self.own_neutral, self.other_neutral = hot[:, 2 + seat], hot[:, 3 - seat]
        self.own = hot[:, seat] | self.own_neutral
        self.other = hot[:, 1 - seat] | self.other_neutral


class Board(Group):
    """The whole board: its phase, and counts of hot squares across columns, clipped at 2."""

    def __init__(self, states: States, seat: int) -> None:
        self.phase, *counts = states.grid("board")
        super().__init__(states, "board", np.ones(len(self.phase), bool))
        counts += [np.zeros_like(self.phase)] * (len(COUNTERS) - len(counts))
        self.own_ready, self.other_ready = counts[seat], counts[1 - seat]
        self.odd_opener, self.odd_closer, self.odd_shared = counts[2:5]
        self.even_opener, self.even_closer = counts[5:]


class Prospects(Group):
    """The whole board again: each player's prospects, and the columns that `Board` counts.

    A prospect is a live line that zugzwang could complete. All its empty squares suit its player
    (odd ones the opener, even ones the closer), and none is above a hot square that is the
    opponent's and suits the opponent.
    """

    def __init__(self, states: States, seat: int) -> None:
        counts = states.grid("prospects")
        super().__init__(states, "prospects", np.ones(states.sizes["prospects"], bool))
        self.own, self.other = counts[seat], counts[1 - seat]
        self.odd_opener, self.odd_closer, self.odd_shared = counts[2:5]
        self.even_opener, self.even_closer = counts[5:]


class View:
    """What a feature family is given: one player's view of every state of a game.

    `first`, `closer` and `to_move` say whether that player moved first, would fill the last
    square, and is to move. docs/features.md lists the attributes of each group of states.

    >>> from ck_engine import FeatureSet, family
    >>> @family
    ... def tempo(view):
    ...     yield view.board.feature("turn", view.to_move, "It is the player's turn")
    >>> "tempo.turn" in FeatureSet("connect4", [tempo]).names
    True
    """

    def __init__(self, states: States, seat: int, to_move: bool) -> None:
        self._states, self._seat = states, seat
        self.game = states.game
        self.first = seat == 0
        self.closer = seat == states.closer
        self.to_move = to_move

    @cached_property
    def lines(self) -> Lines:
        states = self._states
        return Lines(states, self._seat, "lines", states.line_classes, states.line_patterns)

    @cached_property
    def windows(self) -> Lines:
        self._require("windows", gravity=False)
        states = self._states
        return Lines(states, self._seat, "windows", states.window_classes, states.window_patterns)

    @cached_property
    def gaps(self) -> Gaps:
        self._require("gaps", gravity=True)
        return Gaps(self._states, self._seat)

    @cached_property
    def squares(self) -> Squares:
        return Squares(self._states, self._seat)

    @cached_property
    def crossings(self) -> Crossings:
        return Crossings(self._states, self._seat)

    @cached_property
    def columns(self) -> Columns:
        self._require("columns", gravity=True)
        return Columns(self._states, self._seat)

    @cached_property
    def board(self) -> Board:
        return Board(self._states, self._seat)

    @cached_property
    def prospects(self) -> Prospects:
        self._require("prospects", gravity=True)
        return Prospects(self._states, self._seat)

    def _require(self, group: str, gravity: bool) -> None:
        if self.game.gravity != gravity:
            raise InputError(f"view.{group} does not exist in {self.game.rules}")
