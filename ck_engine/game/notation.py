"""Moves and boards as text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ck_engine.errors import InputError, quoted
from ck_engine.game.rules import EMPTY, FIRST, SECOND, Game

PIECE_LETTERS = ".xogv"


class Move(NamedTuple):
    """A column from 0, with a row from 0 at the bottom when there is no gravity.

    >>> str(Move(3)), str(Move(3, neutral=True)), str(Move(7, 7))
    ('4', '4g', 'h8')
    """

    column: int
    row: int | None = None
    neutral: bool = False

    def __str__(self) -> str:
        if self.row is None:
            return f"{self.column + 1}{'g' if self.neutral else ''}"
        return f"{chr(ord('a') + self.column)}{self.row + 1}"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))


def parse_moves(game: Game, text: str) -> Iterator[Move]:
    """The moves in `text`. Whether they are legal is for a position to say."""
    if not game.gravity:
        form, hint = r"[a-z][0-9]{1,2}", "a column letter and a row, like c3"
    else:
        form = r"[0-9]g?" if game.width < 10 else r"[0-9]{1,2}g?"
        hint = "a column number" + (", with g for a neutral piece" if game.neutral else "")
    # On wide boards "12" could be one move or two, so there moves must stand apart.
    packed = "" if game.gravity and game.width >= 10 else "+"
    for word in re.findall(r"[^\s,;]+", text.lower()):
        if not re.fullmatch(f"(?:{form}){packed}", word):
            raise InputError(f"cannot read move {quoted(word)}; in {game} a move is {hint}")
        for move in re.findall(form, word):
            if game.gravity:
                yield Move(int(move.rstrip("g")) - 1, neutral=move.endswith("g"))
            else:
                yield Move(ord(move[0]) - ord("a"), int(move[1:]) - 1)


def parse_board(game: Game, text: str) -> bytes:
    """The cells of a board written top row first, like `.../.x./..o`."""
    letters = ".xog" if game.neutral else ".xo"
    rows = ["".join(row.split()) for row in re.split(r"[/\n]", text.lower()) if row.strip()]
    if len(rows) != game.height or any(len(row) != game.width for row in rows):
        raise InputError(
            f"a {game} board is {game.height} rows of {game.width} squares, "
            "top row first, separated by /"
        )
    if strange := set("".join(rows)) - set(letters):
        raise InputError(f"a board holds only {' '.join(letters)}, not {quoted(min(strange))}")
    cells = from_rows(game, [letters.index(letter) for letter in "".join(rows)])
    pieces = game.area - cells.count(EMPTY)
    first, second = cells.count(FIRST), cells.count(SECOND)
    if first > (pieces + 1) // 2 or second > pieces // 2:
        raise InputError(
            f"the first player has {first} pieces and the second {second}, "
            "which taking turns cannot give"
        )
    return cells


def from_rows(game: Game, pieces: list[int]) -> bytes:
    """Cells from pieces listed in reading order: top row first, left to right."""
    return bytes(
        pieces[(game.height - 1 - row) * game.width + column]
        for column in range(game.width)
        for row in range(game.height)
    )


def to_rows(game: Game, cells: bytes) -> list[bytes]:
    """The rows of a board, top row first."""
    return [cells[row :: game.height] for row in reversed(range(game.height))]
