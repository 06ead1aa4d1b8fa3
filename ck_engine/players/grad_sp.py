"""Stefan Pantazi's 2003 2-Connect-2 engine, grad-SP v23, rebuilt from its described behavior.

It is a baseline with known faults, kept apart from the real search: it scores the last move rather
than the position, forgets lines that were completed earlier, and does not hurry to win. Its moves
depend on float32 rounding and on the order in which groups are added, so both are kept exactly.

As in the original, rows count from the top, and the player at the root is red.
"""

import threading
import time
from functools import lru_cache

import numpy as np

from ck_engine.errors import InputError
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import EMPTY, MAX_SIDE, NEUTRAL, PIECE_OF_SEAT, Game
from ck_engine.search.compiler.intrinsics import flag_at
from ck_engine.search.compiler.jit import (
    float32,
    float64,
    from_dtype,
    helper,
    inlined,
    int64,
    kernel,
    program_of,
)
from ck_engine.search.limits import Limit
from ck_engine.search.results import Score, SearchResult
from ck_engine.search.stopping import deadline_for, run_until
from ck_engine.search.structs import Struct

RED, BLACK, GREEN = 1, 2, 3
TERRITORY, ZOOM, HOT_BONUS = 100_000.0, 10.0, 1000.0
INFINITY = float(np.float32(1e13))

_BOARD = np.dtype(
    [
        *((name, "i8") for name in ("width", "last_ply", "empty", "nodes", "stop_address")),
        ("best", "i8", 2),  # column and piece
        ("order", "i8", MAX_SIDE),
        ("room", "i8", MAX_SIDE),  # empty squares in each column
        ("cells", "u1", (MAX_SIDE, MAX_SIDE)),
        ("group_counts", "u1", (MAX_SIDE, MAX_SIDE)),
        ("groups", "u1", (MAX_SIDE, MAX_SIDE, 16, 4, 2)),  # the (y, x) of each group's squares
    ],
    align=True,
)


@inlined
def _rounded(value: float) -> float:
    return float64(float32(value))


@helper
def _evaluate(board: Struct, x: int) -> float:
    """Score the piece just dropped in column `x`, by the groups through it and above it."""
    red = black = 0.0
    red_hot = black_hot = 0
    red_wins = black_wins = False
    for y in range(board.room[x] + 1):
        for number in range(board.group_counts[y, x]):
            group = board.groups[y, x, number]
            vertical = group[0, 1] == group[1, 1]
            reds = blacks = greens = gap = 0
            for index in range(4):
                piece = board.cells[group[index, 0], group[index, 1]]
                reds, blacks, greens = (
                    reds + (piece == RED),
                    blacks + (piece == BLACK),
                    greens + (piece == GREEN),
                )
                if not vertical or index == 0:
                    gap += max(board.room[group[index, 1]] - int64(group[index, 0]), 0)
            if (reds and blacks) or max(reds, blacks, greens) >= 3:
                continue
            pieces = reds + blacks + greens
            if pieces == 4:
                red_wins, black_wins = red_wins or reds > 0, black_wins or blacks > 0
                continue
            value = TERRITORY / (1 + ZOOM * (gap - (1 if reds or blacks else 2)))
            if not blacks:
                red, red_hot = _rounded(red + value), red_hot + (pieces == 3 and not vertical)
            if not reds:
                black, black_hot = (
                    _rounded(black + value),
                    black_hot + (pieces == 3 and not vertical),
                )
    if red_wins or black_wins:
        return INFINITY * (int64(red_wins) - int64(black_wins))
    return _rounded(_rounded(red + HOT_BONUS * red_hot) - _rounded(black + HOT_BONUS * black_hot))


@kernel(float64(from_dtype(_BOARD), int64, float64, float64))
def _search(board: Struct, ply: int, alpha: float, beta: float) -> float:
    """Fail-hard alpha-beta over the `ply`th move. Red moves at odd plies and raises alpha."""
    red = ply % 2 == 1
    for number in range(2 * board.width):
        x = board.order[number // 2]
        piece = GREEN if number % 2 else RED if red else BLACK
        if board.room[x] == 0:
            continue
        board.room[x] -= 1
        board.cells[board.room[x], x] = piece
        board.nodes += 1
        score = _evaluate(board, x)
        # Below the root, only a win for the mover ends a line.
        ends = abs(score) == INFINITY if ply == 1 else score == (INFINITY if red else -INFINITY)
        if not (ends or ply == board.empty or ply == board.last_ply):
            score = _search(board, ply + 1, alpha, beta)
        board.cells[board.room[x], x] = EMPTY
        board.room[x] += 1
        if board.last_ply > 1 and flag_at(board.stop_address):
            break
        if ply == 1 and (score > alpha or (board.best[1] == EMPTY and board.last_ply == 1)):
            board.best[0], board.best[1] = x, piece
        alpha, beta = (max(alpha, score), beta) if red else (alpha, min(beta, score))
        if alpha >= beta:
            break
    return alpha if red else beta


def load() -> None:
    """Compile or load the kernel now, so that a first move need not."""
    program_of(__name__).build()


def choose(
    position: Position, limit: Limit, sorting: bool = True, stop: threading.Event | None = None
) -> SearchResult:
    """The 2003 engine's move. It has no clock: if stopped, it plays the best move so far."""
    load()
    started, deadline = time.perf_counter(), deadline_for(limit.time)
    if position.is_over:
        raise InputError("the game is over, so there is no move to find")
    board = _set_up(position, sorting)

    def work() -> float:
        board["last_ply"] = limit.depth
        score = _search(board, 1, -INFINITY, INFINITY)
        if board["best"][1] != EMPTY:
            return score
        board["last_ply"] = 1  # every move loses: take the one that looks best by itself
        return _search(board, 1, -INFINITY, 2 * INFINITY)

    score = run_until(board, work, deadline, stop)
    move = Move(int(board["best"][0]), neutral=bool(board["best"][1] == GREEN))
    seconds = time.perf_counter() - started
    return SearchResult(
        move, Score(score), limit.depth or 0, int(board["nodes"]), seconds, (move,), (), {}
    )


def _set_up(position: Position, sorting: bool) -> Struct:
    game, board = position.game, _empty_board(position.game).copy()[0]
    colors = np.full(NEUTRAL + 1, BLACK)
    colors[[EMPTY, PIECE_OF_SEAT[position.turn], NEUTRAL]] = EMPTY, RED, GREEN
    cells = colors[np.frombuffer(position.cells, np.uint8).reshape(game.width, game.height).T[::-1]]
    area = np.s_[: game.height, : game.width]
    board["cells"][area] = cells
    board["room"][: game.width] = (cells == EMPTY).sum(axis=0)
    board["empty"] = board["room"].sum()
    crossed = (board["group_counts"][area].astype(int) * (cells == EMPTY)).sum(axis=0)
    board["order"][: game.width] = (
        np.argsort(-crossed, kind="stable") if sorting else np.arange(game.width)
    )
    return board


@lru_cache(maxsize=8)
def _empty_board(game: Game) -> Struct:
    boards = np.zeros(1, _BOARD)
    board = boards[0]
    board["width"] = game.width
    for dy, dx in ((0, 1), (1, 0), (1, 1), (-1, 1)):
        for x, y in np.ndindex(game.width, game.height):
            if 0 <= y + 3 * dy < game.height and x + 3 * dx < game.width:
                group = [(y + i * dy, x + i * dx) for i in range(4)]
                for square in group:
                    board["groups"][square][board["group_counts"][square]] = group
                    board["group_counts"][square] += 1
    return boards
