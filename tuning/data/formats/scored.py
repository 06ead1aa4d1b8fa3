"""Moves with scores: Pascal Pons's lines, and tables saved as CSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from ck_engine import Game, InputError
from ck_engine.errors import quoted
from tuning.data.formats.base import (
    HEAD_LINES,
    Format,
    Likeness,
    content_lines,
    data_lines,
    head,
    one_record_a_line,
    whole_number,
    yes_if,
)
from tuning.data.formats.boards import cells_of, checked_board, flat_board
from tuning.data.listed import DRAW, FIRST_WINS, SECOND_WINS, Listed

_PONS_LINE = re.compile(r"([0-9]+) +([-+]?[0-9]{1,3}) *(?:\t.*)?")
# "4 5" is two moves: only packed digits show that the second number is a score.
_PACKED_PONS_LINE = re.compile(r"^ *[0-9]{2,} +[-+]?[0-9]{1,3} *(?:[\t#]|$)", re.MULTILINE)
_CSV_ROW = re.compile(
    r'"?([0-9]+)"? *([,;\t]) *"?(?:[-+]?[0-9]{1,3}(?:\.0+)?|(1-0|0-1|1/2-1/2))"?[,;]*'
)
_OTHER_NAMES_FOR_MOVES = ("sequence", "position")
_RESULTS = {"1-0": FIRST_WINS, "0-1": SECOND_WINS, "1/2-1/2": DRAW, "draw": DRAW}


def _has_packed_moves(game: Game) -> bool:
    return game.gravity and game.width < 10


def _pons_likeness(text: str, game: Game) -> Likeness:
    return yes_if(_has_packed_moves(game) and _PACKED_PONS_LINE.search(text))


def _read_pons(text: str, game: Game) -> Iterator[Listed]:
    return one_record_a_line(data_lines(text), game, _fill_in_pons)


def _fill_in_pons(listed: Listed, line: str) -> None:
    found = _PONS_LINE.fullmatch(line)
    if not found:
        raise InputError("is not moves and a score, as other lines are; write them all in one form")
    listed.moves, listed.score = found[1], int(found[2])


def _csv_likeness(text: str, game: Game) -> Likeness:
    lines = head(text)
    if any(map(_header, lines)):
        return Likeness.YES
    rows = [found for line in lines if (found := _CSV_ROW.fullmatch(line))]
    longest = max((len(row[1]) for row in rows), default=0)
    if longest < 2 or not _has_packed_moves(game):
        return Likeness.NO
    if rows[0][2] == "\t":  # a positions file may have any note there, and results
        matches = (_CSV_ROW.fullmatch(line) for _, line in content_lines(text))
        return yes_if(all(found and not found[3] for found in matches))
    return Likeness.YES if longest > 2 else Likeness.OR_MOVES


def _header(line: str) -> tuple[str, list[str]] | None:
    """The separator, and what each column holds, if this line names the columns."""
    separator = _separator(line)
    names = [name.strip(' "').lower() for name in line.split(separator)]
    columns = names
    if not {"moves", "board"} & set(names):
        columns = ["moves" if name in _OTHER_NAMES_FOR_MOVES else name for name in names]
    if separator == "\t" and re.search(r"[0-9/]", names[0]):
        return None  # a position, with a note that happens to be such a word
    return (separator, columns) if {"moves", "board"} & set(columns) else None


def _read_csv(text: str, game: Game) -> Iterator[Listed]:
    lines, header = content_lines(text), None
    for _, line in islice(lines, HEAD_LINES):
        if header := _header(line):
            break
    else:
        lines = data_lines(text)

    def fill_in(listed: Listed, line: str) -> None:
        separator, columns = header or (_separator(line), ["moves", "score or result"])
        if '"' in line:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            fields = line.split(separator)
        if any(fields[len(columns) :]):
            raise InputError(f"has more than {len(columns)} fields; put the moves in quotes")
        _fill_in_row(listed, dict(zip(columns, map(str.strip, fields), strict=False)))

    return one_record_a_line(lines, game, fill_in)


def _separator(line: str) -> str:
    return max(",;\t", key=line.count)


def _fill_in_row(listed: Listed, row: dict[str, str]) -> None:
    game = listed.game
    if moves := row.get("moves"):
        listed.moves = _undo_number_format(moves)
    elif board := row.get("board"):
        is_flat = "/" not in board
        listed.board = flat_board(cells_of(board), game) if is_flat else checked_board(board, game)
    else:
        raise InputError("has no moves")
    if either := row.get("score or result"):
        row["result" if either.lower() in _RESULTS else "score"] = either
    if score := row.get("score"):
        listed.score = whole_number(score, "the score")
        if abs(listed.score) > game.area // 2 + 1:
            raise InputError(f"score {quoted(score)} is beyond Pons's scale for {game}")
    if result := row.get("result"):
        if result.lower() not in _RESULTS:
            raise InputError(f"a result is 1-0, 0-1 or 1/2-1/2, not {quoted(result)}")
        listed.result = _RESULTS[result.lower()]


def _undo_number_format(moves: str) -> str:
    """Spreadsheets take packed moves for a number."""
    if found := re.fullmatch(r"([0-9])[.,]?([0-9]*)[eE]\+([0-9]{1,3})", moves):
        if len(found[2]) != int(found[3]):
            raise InputError(
                f"a spreadsheet has rounded the moves to {quoted(moves)}; save that column as text"
            )
        return found[1] + found[2]
    return moves.removesuffix(".0")


PONS = Format("Pons's moves and scores", _pons_likeness, _read_pons)
CSV = Format("a table of moves and scores", _csv_likeness, _read_csv)
