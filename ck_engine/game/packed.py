"""Games as rows of move numbers: the form that kernels play and runs store.

A move's number is twice its square (`column * height + row`), plus one for a neutral piece. Rows
of different lengths are padded with NO_MOVE.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import MAX_SIDE, NEUTRAL, PIECE_OF_SEAT, Game

NO_MOVE = 2 * MAX_SIDE**2


def encode_move(position: Position, move: Move) -> int:
    return 2 * position.square_of(move) + move.neutral


def decode_move(game: Game, code: int) -> Move:
    column, row = divmod(int(code) // 2, game.height)
    return Move(column, None if game.gravity else row, bool(code % 2))


def padded(rows: Sequence[Sequence[int]] | NDArray[np.uint16], width: int) -> NDArray[np.uint16]:
    """Rows of move numbers, of any lengths, as one array."""
    moves = np.full((len(rows), width), NO_MOVE, np.uint16)
    if isinstance(rows, np.ndarray):
        moves[:, : rows.shape[1]] = rows
        return moves
    for row, numbers in zip(moves, rows, strict=True):
        row[: len(numbers)] = numbers
    return moves


def unpadded(moves: NDArray[np.uint16]) -> list[list[int]]:
    return [row[row != NO_MOVE].tolist() for row in moves]


def replay(game: Game, codes: Iterable[int]) -> Position:
    """The position after a row of move numbers, which may be padded."""
    return Position(game, [decode_move(game, code) for code in codes if code != NO_MOVE])


def encode_moves(position: Position) -> list[int]:
    """The moves that led to `position`, as kernels number them."""
    return [
        encode_move(after.previous, after.last_move)
        for after in position.history
        if after.previous is not None and after.last_move is not None
    ]


def cells_after(
    game: Game, moves: NDArray[np.uint16], counts: NDArray[np.integer]
) -> NDArray[np.uint8]:
    """[row, square]: the board after the first `counts[row]` moves of each row."""
    cells = np.zeros((len(moves), game.area), np.uint8)
    for ply in range(counts.max(initial=0)):
        rows = np.flatnonzero(counts > ply)
        squares, neutral = np.divmod(moves[rows, ply], 2)
        cells[rows, squares] = np.where(neutral, NEUTRAL, PIECE_OF_SEAT[ply % 2])
    return cells


def check_games(game: Game, moves: NDArray[np.uint16]) -> None:
    """Refuse rows of move numbers, as read from a file, that kernels could not safely play."""
    played = moves != NO_MOVE
    legal = (moves[played] < 2 * game.area).all() and (played[:, :-1] >= played[:, 1:]).all()
    legal = legal and (game.neutral or not (moves % 2).any())
    filled = np.zeros((len(moves), game.area), bool)
    for ply in range(moves.shape[1] if legal else 0):
        rows, squares = np.flatnonzero(played[:, ply]), moves[played[:, ply], ply].astype(int) // 2
        supported = (squares % game.height == 0) | filled[rows, squares - 1] | (not game.gravity)
        legal = legal and supported.all() and not filled[rows, squares].any()
        filled[rows, squares] = True
    if not legal:
        raise InputError("holds games with illegal moves")
