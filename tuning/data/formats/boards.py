"""Boards as lists of cells: flat boards of numbers, and the UCI data set's letters."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from ck_engine import Game, InputError, Position
from ck_engine.errors import quoted
from tuning.data.formats.base import (
    LONGEST_LINE,
    Format,
    Lines,
    Source,
    data_lines,
    head,
    one_record_a_line,
    whole_number,
)
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record

_LETTER_OF_CELL = {0: ".", 1: "x", 2: "o", -1: "o", "0": ".", "1": "x", "2": "o"}
_RESULT_OF_WINNER = {0: DRAW, 1: FIRST_WINS, 2: SECOND_WINS, -1: SECOND_WINS}
_LETTER_OF_UCI = {"b": ".", "x": "x", "o": "o"}
_RESULT_OF_UCI = {"win": FIRST_WINS, "loss": SECOND_WINS, "draw": DRAW}
_CELL = re.compile(r"(-?1|0|2)(\.0+)?([eE]\+0+)?")
_SEPARATORS = str.maketrans(",;\"'[]", "      ")


def checked_board(text: str, game: Game) -> str:
    """A board in our own notation, in its plainest spelling."""
    text = text.strip().lower()
    return text if _board_pattern(game).fullmatch(text) else Position(game, board=text).board


@lru_cache(maxsize=16)
def _board_pattern(game: Game) -> re.Pattern[str]:
    letters = ".xog" if game.neutral else ".xo"
    return re.compile("/".join([f"[{letters}]{{{game.width}}}"] * game.height))


def cells_of(line: str) -> list[str]:
    """Cells stand apart, or else they are one run of digits."""
    cells = line.translate(_SEPARATORS).split()
    return list(cells[0]) if len(cells) == 1 and cells[0].isdecimal() else cells


def flat_board(cells: Sequence[object], game: Game) -> str:
    """The board whose cells are listed row by row from the top."""
    if len(cells) != game.area:
        raise InputError(f"has {len(cells)} cells, but a {game} board has {game.area}")
    try:
        letters = "".join([_LETTER_OF_CELL[cell] for cell in cells])
    except (KeyError, TypeError):  # another spelling, which takes longer to read
        letters = "".join(map(_letter, cells))
    return "/".join([letters[at : at + game.width] for at in range(0, game.area, game.width)])


def _letter(cell: object) -> str:
    number = whole_number(cell, "a cell")
    if number not in _LETTER_OF_CELL:
        raise InputError(f"a cell is 0 (empty), 1 (first player) or 2, not {quoted(cell)}")
    return _LETTER_OF_CELL[number]


def _row_lengths(source: Source) -> list[int]:
    """The number of cells in each of the first lines that holds nothing but cells."""
    rows = map(cells_of, head(source))
    return [len(cells) for cells in rows if all(map(_CELL.fullmatch, cells))]


def _is_flat(source: Source) -> bool:
    is_json = any(line.startswith("[") for line in head(source)[:1])
    # That would be more moves than three columns hold.
    return is_json or max(_row_lengths(source), default=0) > 3 * source.game.height


def _read_flat(source: Source) -> Iterator[Record]:
    text, game = source.text, source.game
    is_json = re.match(r"\s*\[", text)
    header, rows = _split_header(_json_lists(text) if is_json else data_lines(source))
    has_winner = header[-1:] == ["winner"]

    def fill_in(record: Record, line: str) -> None:
        cells = cells_of(line)
        if has_winner and len(cells) > game.area:
            record.result = _RESULT_OF_WINNER.get(whole_number(cells.pop(), "the winner"))
            if record.result is None:
                raise InputError("the winner is 1, 2 or -1, or 0 for a draw")
        record.board = flat_board(cells, game)

    return one_record_a_line(source, fill_in, rows)


def _split_header(rows: Lines) -> tuple[list[str], Lines]:
    """The columns' names, if the first row has them, and the other rows."""
    first = list(islice(rows, 1))
    cells = cells_of(first[0][1].lower()) if first else []
    if len(cells) > 1 and _is_header(cells):
        return cells, rows
    return [], chain(first, rows)


def _is_header(cells: list[str]) -> bool:
    """No cell holds a piece, or else the cells are numbered."""
    numbered = cells[:4] in (["0", "1", "2", "3"], ["1", "2", "3", "4"])
    return numbered or all(len(cell) > 1 and cell[0].isalpha() for cell in cells)


def _json_lists(text: str) -> Lines:
    """The innermost lists, however they are nested or spread over lines."""
    number, counted = 1, 0
    for found in re.finditer(r"\[[^\[\]]*(?:\]|\Z)", text):
        number += text.count("\n", counted, found.start())
        counted = found.start()
        yield number, found[0][:LONGEST_LINE]


def _is_uci(source: Source) -> bool:
    return any(cells_of(line.lower()).count("b") > 3 for line in head(source))


def _read_uci(source: Source) -> Iterator[Record]:
    _, rows = _split_header(data_lines(source))
    return one_record_a_line(source, _fill_in_uci, rows)


def _fill_in_uci(record: Record, line: str) -> None:
    game, cells = record.game, cells_of(line.lower())
    if len(cells) != game.area + 1 or cells[-1] not in _RESULT_OF_UCI:
        raise InputError(f"must be {game.area} cells, then win, loss or draw")
    record.result = _RESULT_OF_UCI[cells.pop()]
    try:
        letters = "".join(map(_LETTER_OF_UCI.__getitem__, cells))
    except KeyError as error:
        raise InputError(f"a cell is x, o or b, not {quoted(error.args[0])}") from None
    # Cells run up each column in turn.
    record.board = "/".join([letters[row :: game.height] for row in reversed(range(game.height))])


FLAT = Format(_is_flat, _read_flat, lambda source: source.game.area in _row_lengths(source))
UCI = Format(_is_uci, _read_uci)
