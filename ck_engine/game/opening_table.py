"""Exact results of Connect Four's positions with up to eight pieces.

experiments/opening_table.py writes the file: a byte for each position's score, and then a byte for
each position's best column. A win scores 22 minus the winner's final count of pieces, a loss the
negative, and a draw 0. The byte is the score plus `OFFSET`, or 0 for a finished game and for a
board that no game reaches. Of two mirror images, the file holds one.
"""

import lzma
from functools import cache
from itertools import combinations, combinations_with_replacement
from pathlib import Path

from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import SECOND, Game

GAME = Game(7, 6, 4)
PIECES = 8
OFFSET = 22
FILE = Path(__file__).with_name("opening_table.xz")

Numbers = tuple[int, ...]


@cache
def layout() -> tuple[dict[Numbers, int], list[list[Numbers]], int]:
    """Where each pile begins in the table, the colorings for each count of pieces, and the size.

    A pile lists the pieces' columns, from the left and from the bottom. A coloring lists the places
    of the second player's pieces in the pile. Each pile is followed through all its colorings.
    """
    colorings = [list(combinations(range(count), count // 2)) for count in range(PIECES + 1)]
    starts, size = {}, 0
    for count in range(PIECES + 1):
        for pile in combinations_with_replacement(range(GAME.width), count):
            if pile <= tuple(GAME.width - 1 - column for column in reversed(pile)):
                starts[pile] = size
                size += len(colorings[count])
    return starts, colorings, size


def place_of(columns: list[bytes]) -> int | None:
    """The place of the board with these columns of cells, if the table holds it that way round."""
    starts, colorings, _ = layout()
    pile = tuple(number for number, column in enumerate(columns) for cell in column if cell)
    pieces = [cell for column in columns for cell in column if cell]
    coloring = tuple(place for place, piece in enumerate(pieces) if piece == SECOND)
    if pile not in starts or coloring not in colorings[len(pile)]:
        return None
    return starts[pile] + colorings[len(pile)].index(coloring)


@cache
def opening_scores_and_columns() -> tuple[bytes, bytes]:
    """The scores and the best columns."""
    both = lzma.decompress(FILE.read_bytes())
    return both[: len(both) // 2], both[len(both) // 2 :]


def look_up(position: Position) -> tuple[int, Move] | None:
    """The margin and a best move, if the table has the position.

    The margin is one more than the squares left empty at the end, negative for a loss, or 0.
    """
    if position.game != GAME or position.count > PIECES or position.turn != position.count % 2:
        return None
    scores, best_columns = opening_scores_and_columns()
    cells, height = position.cells, GAME.height
    columns = [cells[start : start + height] for start in range(0, GAME.area, height)]
    for way in (1, -1):
        place = place_of(columns[::way])
        if place is not None and scores[place]:
            score, column = scores[place] - OFFSET, best_columns[place]
            second_wins = score != 0 and (score > 0) == position.turn
            margin = 2 * abs(score) - second_wins
            return margin if score > 0 else -margin, Move(range(GAME.width)[::way][column])
    return None
