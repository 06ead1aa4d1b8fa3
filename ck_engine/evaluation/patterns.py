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
        self.length = game.k + open_ends
        per_seat = [_live_contents(game, piece, open_ends) for piece in (FIRST, SECOND)]
        contents = sorted(per_seat[0] | per_seat[1])
        self.size = len(contents) + 1
        self.cells = np.array([contents[0], *contents], np.int8)
        self.live = np.array([[False] + [held in live for held in contents] for live in per_seat])
        self.missing = (self.cells == EMPTY).sum(axis=1)
        self.after = self._successors()

    def _successors(self) -> NDArray[np.int64]:
        """[pattern, slot, piece - 1]: the pattern once that piece fills that slot."""
        places = 4 ** np.arange(self.length)[::-1]
        codes = self.cells[1:] @ places
        wanted = codes[:, None, None] + places[:, None] * np.array([FIRST, SECOND, NEUTRAL])
        found = np.minimum(np.searchsorted(codes, wanted), len(codes) - 1)
        lives = (codes[found] == wanted) & (self.cells[1:, :, None] == EMPTY)
        return np.pad(np.where(lives, found + 1, DEAD), ((1, 0), (0, 0), (0, 0)))


def _live_contents(game: Game, piece: int, open_ends: bool) -> set[tuple[int, ...]]:
    if open_ends:
        inner = itertools.product((EMPTY, piece), repeat=game.k - 1)
        return {(EMPTY, *held, EMPTY) for held in inner}
    if game.neutral:
        every = itertools.product((EMPTY, piece, NEUTRAL), repeat=game.k)
        return {held for held in every if held.count(piece) <= 2 and held.count(NEUTRAL) <= 2}
    return set(itertools.product((EMPTY, piece), repeat=game.k))
