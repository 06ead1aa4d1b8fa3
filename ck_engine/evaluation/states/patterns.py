"""What a line can hold while someone can still win with it, and how a piece changes that."""

import itertools

import numpy as np
from numpy.typing import NDArray

from ck_engine.game.rules import EMPTY, FIRST, NEUTRAL, SECOND, Game

DEAD, BLANK = 0, 1


class Patterns:
    """The numbered contents of a line. All dead lines share pattern 0, and the empty line is 1.

    With `open_ends`, the line is a window of K+1 squares that lives while its ends are empty.
    """

    def __init__(self, game: Game, open_ends: bool = False) -> None:
        self.length = game.k + 1 if open_ends else game.k
        self._places = 4 ** np.arange(self.length)[::-1]
        per_seat = [_live_contents(game, piece, open_ends) for piece in (FIRST, SECOND)]
        contents = sorted(per_seat[0] | per_seat[1])
        self.size = len(contents) + 1
        self.cells = np.array([contents[0], *contents], np.int8)
        self.live = np.array([[False] + [held in live for held in contents] for live in per_seat])
        self.missing = (self.cells == EMPTY).sum(axis=1)
        self.after = self._successors()

    def numbers(self, contents: NDArray[np.integer]) -> NDArray[np.int64]:
        """The patterns of lines whose contents are the last axis."""
        return self._numbers_of_codes(contents @ self._places)

    def _numbers_of_codes(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        live = self.cells[BLANK:] @ self._places
        found = np.minimum(np.searchsorted(live, codes), len(live) - 1)
        return np.where(live[found] == codes, BLANK + found, DEAD)

    def _successors(self) -> NDArray[np.int64]:
        """[pattern, slot, piece - 1]: the pattern once that piece fills that slot."""
        codes = self.cells @ self._places
        added = self._places[:, None] * np.array([FIRST, SECOND, NEUTRAL])
        after = self._numbers_of_codes(codes[:, None, None] + added)
        after[self.cells != EMPTY] = DEAD
        after[DEAD] = DEAD
        return after


def _live_contents(game: Game, piece: int, open_ends: bool) -> set[tuple[int, ...]]:
    if open_ends:
        inner = itertools.product((EMPTY, piece), repeat=game.k - 1)
        return {(EMPTY, *held, EMPTY) for held in inner}
    if game.neutral:
        every = itertools.product((EMPTY, piece, NEUTRAL), repeat=game.k)
        return {held for held in every if held.count(piece) <= 2 and held.count(NEUTRAL) <= 2}
    return set(itertools.product((EMPTY, piece), repeat=game.k))
