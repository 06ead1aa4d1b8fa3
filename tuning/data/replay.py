"""The rules, applied to many records at once. `Position` is far too slow for a million.

Arrays only screen: whatever they find wrong is played again by `Position`, which words the error.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import product, zip_longest

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, InputError, Position
from ck_engine.errors import located
from ck_engine.game import (
    EMPTY,
    NEUTRAL,
    NO_MOVE,
    PIECE_LETTERS,
    PIECE_OF_SEAT,
    cells_after,
    completed_by,
    lines,
)
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record, empty_board_numbers, result_of

Moves = NDArray[np.uint16]
Cells = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]

_CHUNK_SQUARES = 400_000
_CHUNK_KEYS = 20_000
# The search for a board's move order gives up after this many dead ends.
_MAX_DEAD_ENDS = 200_000
_PIECE_OF_LETTER = bytes.maketrans(PIECE_LETTERS.encode(), bytes(range(len(PIECE_LETTERS))))


def chunks_of(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """Slices whose arrays stay small."""
    size = _CHUNK_SQUARES // records[0].game.area if records else 1
    for start in range(0, len(records), size):
        yield records[start : start + size]


def check(records: Sequence[Record]) -> None:
    """Refuse illegal moves and impossible boards, and fill in each record's `ending`."""
    for chunk in chunks_of(records):
        if played := [record for record in chunk if not record.board]:
            _check_moves(played)
        if boards := [record for record in chunk if record.board]:
            _check_boards(boards)


def move_numbers(records: Sequence[Record]) -> Moves:
    """A padded row for each checked record. A board gets some order of moves that leads to it."""
    moves, _ = _pack(records)
    for row, record in zip(moves, records, strict=True):
        if record.board:
            order = _move_order(record)
            row[: len(order)] = order
    return moves


def position_keys(game: Game, moves: Moves) -> Keys:
    """A hash of each position that is the same for its mirror images and for any move order."""
    grid = np.arange(game.area).reshape(game.width, game.height)
    images = [grid, grid[::-1]]
    if not game.gravity:
        images += [image[:, ::-1] for image in images]
        images += [image.T for image in images if game.width == game.height]
    # PCG64's raw output is fixed across NumPy versions, so the sets of openings never change.
    random = np.random.PCG64(1).random_raw(3 * game.area).reshape(game.area, 3)
    keys = np.empty(len(moves), np.uint64)
    for start in range(0, len(moves), _CHUNK_KEYS):
        rows = moves[start : start + _CHUNK_KEYS]
        played = rows != NO_MOVE
        squares = np.where(played, rows // 2, 0)
        pieces = np.where(rows % 2, 2, np.arange(rows.shape[1]) % 2)
        terms = (random[image.ravel()[squares], pieces] for image in images)
        hashes = [term.sum(axis=1, where=played) for term in terms]
        keys[start : start + _CHUNK_KEYS] = np.min(hashes, axis=0)
    return keys


def squares_played(record: Record) -> list[tuple[int, int]]:
    """The column and row of each stone, in the order of play."""
    (moves,) = move_numbers([record])
    return [divmod(move // 2, record.game.height) for move in moves[moves != NO_MOVE].tolist()]


def _move_order(record: Record) -> list[int]:
    """Move numbers that build a record's board, with the game going on until the last."""
    game, cells = record.game, _cells([record])[0].tobytes()
    lasts: Sequence[int | None] = [None]
    if record.ending and (winning := record.position.winning_lines):
        lasts = sorted(set.intersection(*map(set, winning)))
    for last in lasts:
        if (squares := _fill_order(game, cells, last)) is not None:
            return [2 * square + (cells[square] == NEUTRAL) for square in squares]
    raise InputError(f"line {record.line}: found no order of moves that leads to this board")


def _fill_order(game: Game, cells: bytes, last: int | None) -> list[int] | None:
    """The filled squares in an order that taking turns allows, ending with `last` if given."""
    count = game.area - cells.count(EMPTY)
    if last is not None and cells[last] == PIECE_OF_SEAT[count % 2]:
        return None
    if not game.gravity:
        squares = sorted(range(game.area), key=lambda at: at == last)
        first = [at for at in squares if cells[at] == PIECE_OF_SEAT[0]]
        second = [at for at in squares if cells[at] == PIECE_OF_SEAT[1]]
        return [at for pair in zip_longest(first, second) for at in pair if at is not None]

    bottoms = range(0, game.area, game.height)
    heights = [game.height - cells.count(EMPTY, at, at + game.height) for at in bottoms]
    dead_ends: set[tuple[int, ...]] = set()

    def take_back(left: int) -> list[int] | None:
        if not left:
            return []
        if tuple(heights) in dead_ends or len(dead_ends) > _MAX_DEAD_ENDS:
            return None
        # The tallest piles go first, since they are the ones that get stranded.
        for column in sorted(range(game.width), key=heights.__getitem__, reverse=True):
            if not heights[column]:
                break
            square = bottoms[column] + heights[column] - 1
            if cells[square] == PIECE_OF_SEAT[left % 2]:
                continue
            if left == count and last not in (None, square):
                continue
            heights[column] -= 1
            order = take_back(left - 1)
            heights[column] += 1
            if order is not None:
                order.append(square)
                return order
        dead_ends.add(tuple(heights))
        return None

    return take_back(count)


def _pack(records: Sequence[Record]) -> tuple[Moves, Flags]:
    """Rows of move numbers, and which rows fit on the board."""
    game = records[0].game
    number_of = empty_board_numbers(game).__getitem__
    numbers: list[int] = []
    lengths = []
    fits = np.ones(len(records), bool)
    for row, record in enumerate(records):
        try:
            found = list(map(number_of, record.words()))
        except (InputError, KeyError):
            found, fits[row] = [], False
        if len(found) > game.area:
            found, fits[row] = [], False
        numbers += found
        lengths.append(len(found))
    moves = np.full((len(records), game.area), NO_MOVE, np.uint16)
    played = np.arange(max(lengths)) < np.array(lengths)[:, None]
    moves[:, : max(lengths)][played] = np.fromiter(numbers, np.uint16, len(numbers))
    if game.gravity:
        heights = np.zeros((len(records), game.width), np.uint16)
        for ply in range(max(lengths)):
            rows = np.flatnonzero(played[:, ply])
            columns = moves[rows, ply] // (2 * game.height)
            moves[rows, ply] += 2 * heights[rows, columns]
            heights[rows, columns] += 1
        fits &= heights.max(axis=1) <= game.height
    moves[~fits] = NO_MOVE
    return moves, fits


def _check_moves(records: Sequence[Record]) -> None:
    game = records[0].game
    moves, legal = _pack(records)
    lengths = (moves != NO_MOVE).sum(axis=1)
    cells = cells_after(game, moves, lengths)
    legal &= np.count_nonzero(cells, axis=1) == lengths  # or else a square was played twice

    first, second = _has_line(game, cells)
    over = np.flatnonzero(first | second | (lengths == game.area))
    before = cells[over]
    before[np.arange(len(over)), moves[over, lengths[over] - 1] // 2] = EMPTY
    legal[over] &= ~np.logical_or(*_has_line(game, before))  # or else play went on after a win
    for row in np.flatnonzero(~legal).tolist():
        with located(f"line {records[row].line}"):
            Position(game, records[row].moves)
    for row in over.tolist():
        if first[row] == second[row]:
            records[row].ending = DRAW
        else:
            records[row].ending = FIRST_WINS if first[row] else SECOND_WINS


def _check_boards(records: Sequence[Record]) -> None:
    game = records[0].game
    cells = _cells(records)
    count = np.count_nonzero(cells, axis=1)
    doubtful = np.logical_or(*_has_line(game, cells)) | (count == game.area)
    doubtful |= (cells == PIECE_OF_SEAT[0]).sum(axis=1) > (count + 1) // 2
    doubtful |= (cells == PIECE_OF_SEAT[1]).sum(axis=1) > count // 2
    if game.gravity:
        filled = cells.reshape(-1, game.width, game.height) != EMPTY
        doubtful |= (filled[..., 1:] & ~filled[..., :-1]).any(axis=(1, 2))
    for row in np.flatnonzero(doubtful).tolist():
        with located(f"line {records[row].line}"):
            records[row].ending = result_of(records[row].position)


def _cells(records: Sequence[Record]) -> Cells:
    """Each record's board in the order of `Position.cells`."""
    game = records[0].game
    pieces = "".join(record.board for record in records).encode().translate(_PIECE_OF_LETTER, b"/")
    rows = np.frombuffer(pieces, np.uint8).reshape(-1, game.height, game.width)
    return rows[:, ::-1].transpose(0, 2, 1).reshape(-1, game.area)


def _has_line(game: Game, cells: Cells) -> tuple[Flags, Flags]:
    """On which boards the first player has a complete line, and on which the second."""
    squares = np.array(lines(game))

    @cache
    def holds(piece: int) -> Cells:
        """[line, place, board], with a bit for each board."""
        return np.packbits(piece == cells.T, axis=1)[squares]

    def complete(piece: int) -> Flags:
        found = np.zeros_like(holds(piece)[:, 0])
        for pieces in product((piece, NEUTRAL) if game.neutral else (piece,), repeat=game.k):
            if completed_by(game, list(pieces)) == piece:
                places = (holds(held)[:, place] for place, held in enumerate(pieces))
                found |= reduce(np.bitwise_and, places)
        return np.unpackbits(np.bitwise_or.reduce(found), count=len(cells)).astype(bool)

    return complete(PIECE_OF_SEAT[0]), complete(PIECE_OF_SEAT[1])
