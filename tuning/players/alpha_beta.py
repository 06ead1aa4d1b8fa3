"""A plain alpha-beta search in Python, for any game, around a function that scores boards."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Limit, Move, Position, Searcher, Switches, Weights
from ck_engine.game import EMPTY, NEUTRAL, PIECE_OF_SEAT, completed_by, lines_through
from ck_engine.players import Reply

Board = NDArray[np.int64]
Evaluate = Callable[[Board, Position | None], float]
Placing = tuple[int, int]  # a square, and the piece that goes there
Masks = tuple[int, int, int]  # a bit for each square of the searcher, the opponent and neutral

OWN, OTHER, NOBODYS = 1, -1, 2  # the pieces of a `Board`
# Scores are clipped to this, so that even an infinite one counts for less than a finished game.
MOST = 1e300


class _EverySquare(Switches):
    tries_every_square = True


# Without sorting, the order of the root's moves depends on the position alone.
PLAIN = _EverySquare(quiescence=False, sorting=False, selective=False)


class _LimitReached(Exception):
    pass


def board_of(position: Position, seat: int) -> Board:
    """The top row first, from the side of `seat`."""
    pieces = np.full(max(*PIECE_OF_SEAT, NEUTRAL) + 1, OTHER, np.int64)
    pieces[[EMPTY, NEUTRAL, PIECE_OF_SEAT[seat]]] = 0, NOBODYS, OWN
    return _upright(position.game, pieces[list(position.cells)]).copy()


class AlphaBeta:
    """One search. `evaluate` gets a board of its own, and the position if `with_positions`.

    `reply` is always the best move so far. To a fixed depth, it is the very move that the engine
    makes with the `PLAIN` switches and the same scores.
    """

    def __init__(self, position: Position, evaluate: Evaluate, with_positions: bool) -> None:
        self._game, self._evaluate = position.game, evaluate
        self._position, self._root = position, position if with_positions else None
        self._cells = board_of(position, position.turn)[::-1].T.flatten()
        self._board = _upright(self._game, self._cells)  # a view, which follows the cells
        self._lines, self._order = _geometry(self._game)
        self._wins = _wins(self._game)
        own, other, neutral = (
            sum(1 << square for square in np.flatnonzero(self._cells == piece).tolist())
            for piece in (OWN, OTHER, NOBODYS)
        )
        self._masks, self._empty = (own, other, neutral), self._game.area - position.count
        self._killers: dict[int, Placing] = {}  # by ply, the latest move that ended a node early
        self._most_nodes = self._deadline = math.inf
        self._best, self._depth, self._nodes = next(self._placings(self._masks, OWN)), 0, 0

    @property
    def reply(self) -> Reply:
        return Reply(self._move(self._best), self._nodes, self._depth)

    def run(self, limit: Limit, stop: threading.Event, like_engine: bool) -> None:
        """The first depth is finished whatever the limit, so that no win in one is missed.

        Of equal moves it takes the first in the engine's order, if it is to be `like_engine`. If
        not, it takes that which was better at the depth before, or else is nearer to the center.
        """
        self._is_stopped = stop.is_set
        started, placings = time.monotonic(), list(self._placings(self._masks, OWN))
        last = min(limit.depth or self._empty, self._empty)
        if like_engine:
            placings = _in_engines_order(self._position)
            self._best = placings[0]
        with suppress(_LimitReached):
            for depth in range(last if like_engine else 1, last + 1):
                scores, best = {}, -math.inf
                for placing in placings:
                    score = self._score(placing, self._masks, self._root, 1, depth, best, math.inf)
                    scores[placing] = score
                    if score > best:
                        best, self._best = score, placing
                self._depth = depth
                if abs(best) > MOST:
                    break
                placings.sort(key=scores.__getitem__, reverse=True)
                self._most_nodes = limit.nodes or math.inf
                self._deadline = started + (limit.time or math.inf)

    def _score(
        self,
        placing: Placing,
        masks: Masks,
        position: Position | None,
        ply: int,
        depth: int,
        alpha: float,
        beta: float,
    ) -> float:
        """The searcher's score after `placing`. Outside `alpha` to `beta` it is only a bound."""
        if (
            self._nodes >= self._most_nodes
            or time.monotonic() > self._deadline
            or self._is_stopped()
        ):
            raise _LimitReached
        self._nodes += 1
        (square, piece), (own, other, neutral) = placing, masks
        if piece == OWN:
            masks = own | 1 << square, other, neutral
        elif piece == OTHER:
            masks = own, other | 1 << square, neutral
        else:
            masks = own, other, neutral | 1 << square
        if winners := self._winners(square, masks):
            return sum(winners) * MOST * (2 + self._empty - ply)  # sooner is better
        if ply == self._empty:
            return 0.0
        position = position and position.play(self._move(placing))
        self._cells[square] = piece
        if ply == depth:
            best = min(max(self._evaluate(self._board.copy(), position), -MOST), MOST)
        else:
            mover = OTHER if ply % 2 else OWN
            best, killer = -mover * math.inf, self._killers.get(ply)
            for reply in sorted(self._placings(masks, mover), key=lambda one: one != killer):
                score = self._score(reply, masks, position, ply + 1, depth, alpha, beta)
                if mover == OWN:
                    best, alpha = max(best, score), max(alpha, score)
                else:
                    best, beta = min(best, score), min(beta, score)
                if alpha >= beta:
                    self._killers[ply] = reply
                    break
        self._cells[square] = 0
        return best

    def _winners(self, square: int, masks: Masks) -> set[int]:
        """Those who have a line through `square`. In 2-Connect-2 both may, which is a draw."""
        own, other, neutral = masks
        taken, winners = own | other | neutral, set()
        for line in self._lines[square]:
            if line & taken == line:
                counts = (line & own).bit_count(), (line & other).bit_count()
                if counts in self._wins:
                    winners.add(self._wins[counts])
        return winners

    def _placings(self, masks: Masks, mover: int) -> Iterator[Placing]:
        game, taken = self._game, masks[0] | masks[1] | masks[2]
        for square in self._order:
            if game.gravity:  # then it is the foot of a column
                filled = (taken >> square & (1 << game.height) - 1).bit_length()
                square += min(filled, game.height - 1)
            if not taken >> square & 1:
                yield square, mover
                if game.neutral:
                    yield square, NOBODYS

    def _move(self, placing: Placing) -> Move:
        column, row = divmod(placing[0], self._game.height)
        return Move(column, None if self._game.gravity else row, placing[1] == NOBODYS)


def _in_engines_order(position: Position) -> list[Placing]:
    result = _blind_searcher(position.game).search(position, Limit(depth=1), every_move=True)
    return [(position.square_of(move), NOBODYS if move.neutral else OWN) for move in result.values]


@lru_cache(maxsize=4)
def _blind_searcher(game: Game) -> Searcher:
    return Searcher(game, Weights(game), PLAIN)


def _upright(game: Game, cells: Board) -> Board:
    return cells.reshape(game.width, game.height).T[::-1]


@lru_cache(maxsize=16)
def _wins(game: Game) -> dict[tuple[int, int], int]:
    """Who wins with a full line, by its numbers of own and other pieces. The rest are neutral."""
    first, second, wins = PIECE_OF_SEAT[0], PIECE_OF_SEAT[1], {}
    for pieces in map(list, combinations_with_replacement((first, second, NEUTRAL), game.k)):
        if (piece := completed_by(game, pieces)) in (first, second):
            wins[pieces.count(first), pieces.count(second)] = OWN if piece == first else OTHER
    return wins


@lru_cache(maxsize=16)
def _geometry(game: Game) -> tuple[list[list[int]], list[int]]:
    """The masks of the lines through each square, and the squares to try, from the center out."""
    through = [[sum(1 << at for at in line) for line in held] for held in lines_through(game)]
    center = (game.width - 1) / 2, (game.height - 1) / 2
    squares = range(0, game.area, game.height if game.gravity else 1)
    return through, sorted(squares, key=lambda at: math.dist(divmod(at, game.height), center))
