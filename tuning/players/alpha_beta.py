"""A plain alpha-beta search in Python, for any game, around a function that scores positions."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Limit, Move, Position, Searcher, Switches, Weights
from ck_engine.game import EMPTY, NEUTRAL, PIECE_OF_SEAT
from ck_engine.players import Reply

Board = NDArray[np.int64]
Placing = tuple[Move, int]  # a move, and the square that it fills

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
    columns = np.frombuffer(position.cells, np.uint8).reshape(position.game.width, -1)
    return _pieces_for(seat).take(columns.T[::-1])


class AlphaBeta:
    """One search. `evaluate` scores a position for the player who is to move at the `root`.

    `reply` is always the best move so far. To a fixed depth, it is the very move that the engine
    makes with the `PLAIN` switches and the same scores.
    """

    def __init__(self, root: Position, evaluate: Callable[[Position], float]) -> None:
        self._root, self._evaluate = root, evaluate
        self._empty = root.game.area - root.count
        self._killers: dict[int, Placing] = {}  # by ply, the latest move that ended a node early
        self._most_nodes = self._deadline = math.inf
        self._depth = self._nodes = 0

    @property
    def reply(self) -> Reply:
        return Reply(self._best, self._nodes, self._depth)

    def run(self, limit: Limit, stop: threading.Event, like_engine: bool) -> None:
        """The first depth is finished whatever the limit, so that no win in one is missed.

        Of equal moves it takes the first in the engine's order, if it is to be `like_engine`. If
        not, it takes that which was better at the depth before, or else is nearer to the center.
        """
        self._is_stopped, started = stop.is_set, time.monotonic()
        root, last = self._root, min(limit.depth or self._empty, self._empty)
        moves = _in_engines_order(root) if like_engine else [move for move, _ in _placings(root)]
        self._best = moves[0]
        with suppress(_LimitReached):
            for depth in range(last if like_engine else 1, last + 1):
                scores, best = {}, -math.inf
                for move in moves:
                    scores[move] = self._score(root.play(move), 1, depth, best, math.inf)
                    if scores[move] > best:
                        best, self._best = scores[move], move
                self._depth = depth
                if abs(best) > MOST:
                    break
                moves.sort(key=scores.__getitem__, reverse=True)
                self._most_nodes = limit.nodes or math.inf
                self._deadline = started + (limit.time or math.inf)

    def _score(self, position: Position, ply: int, depth: int, alpha: float, beta: float) -> float:
        """The searcher's score. Outside `alpha` to `beta` it is only a bound."""
        if (
            self._nodes >= self._most_nodes
            or time.monotonic() > self._deadline
            or self._is_stopped()
        ):
            raise _LimitReached
        self._nodes += 1
        if position.is_over:
            sign = {self._root.turn: 1, None: 0}.get(position.winner, -1)
            return sign * MOST * (2 + self._empty - ply)  # sooner is better
        if ply == depth:
            return min(max(self._evaluate(position), -MOST), MOST)
        is_own, killer = position.turn == self._root.turn, self._killers.get(ply)
        best = -math.inf if is_own else math.inf
        for placing in sorted(_placings(position), key=lambda one: one != killer):
            score = self._score(position.play(placing[0]), ply + 1, depth, alpha, beta)
            if is_own:
                best, alpha = max(best, score), max(alpha, score)
            else:
                best, beta = min(best, score), min(beta, score)
            if alpha >= beta:
                self._killers[ply] = placing
                break
        return best


def _placings(position: Position) -> Iterator[Placing]:
    """The legal moves, from the center out."""
    reach = position.game.height if position.game.gravity else 1
    for move, lowest in _first_placings(position.game):
        if (square := position.cells.find(EMPTY, lowest, lowest + reach)) >= 0:
            yield move, square


@lru_cache(maxsize=16)
def _first_placings(game: Game) -> list[Placing]:
    start, center = Position(game), ((game.width - 1) / 2, (game.height - 1) / 2)
    placings = ((move, start.square_of(move)) for move in start.legal_moves())
    return sorted(placings, key=lambda one: math.dist(divmod(one[1], game.height), center))


def _in_engines_order(position: Position) -> list[Move]:
    result = _blind_searcher(position.game).search(position, Limit(depth=1), every_move=True)
    return list(result.values)


@lru_cache(maxsize=4)
def _blind_searcher(game: Game) -> Searcher:
    return Searcher(game, Weights(game), PLAIN)


@cache
def _pieces_for(seat: int) -> Board:
    """For each of the engine's pieces, that of a `Board`."""
    pieces = np.full(max(*PIECE_OF_SEAT, NEUTRAL) + 1, OTHER, np.int64)
    pieces[[EMPTY, NEUTRAL, PIECE_OF_SEAT[seat]]] = 0, NOBODYS, OWN
    return pieces
