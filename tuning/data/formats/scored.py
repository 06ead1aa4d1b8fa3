"""Moves with scores: Pascal Pons's lines, and tables saved as CSV."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ck_engine import Game, InputError
from ck_engine.errors import quoted
from tuning.data.formats.base import (
    HEAD_LINES,
    Format,
    Source,
    content_lines,
    data_lines,
    head,
    one_record_a_line,
    result_in,
    whole_number,
)
from tuning.data.formats.boards import cells_of, checked_board, flat_board
from tuning.data.record import Record

_PONS_LINE = re.compile(r"([0-9]+) +([-+]?[0-9]{1,3}) *(?:\t.*)?")
# "4 5" is two moves: only packed digits show that the second number is a score.
_PACKED_PONS_LINE = re.compile(r"^ *[0-9]{2,} +[-+]?[0-9]{1,3} *(?:[\t#]|$)", re.MULTILINE)
_CSV_ROW = re.compile(
    r'"?([0-9]+)"? *([,;\t]) *"?(?:[-+]?[0-9]{1,3}(?:\.0+)?|(1-0|0-1|1/2-1/2))"?[,;]*'
)
_OTHER_NAMES_FOR_MOVES = ("sequence", "position")


def _has_packed_moves(game: Game) -> bool:
    return game.gravity and game.width < 10


def _is_pons(source: Source) -> bool:
    return _has_packed_moves(source.game) and bool(_PACKED_PONS_LINE.search(source.text))


def _fill_in_pons(record: Record, line: str) -> None:
    found = _PONS_LINE.fullmatch(line)
    if not found:
        raise InputError("is not moves and a score, as other lines are; write them all in one form")
    record.moves, record.score = found[1], int(found[2])


def _is_table(source: Source) -> bool:
    return any(map(_header, head(source))) or _has_scored_rows(source, shortest=3)


def _has_scored_rows(source: Source, shortest: int = 2) -> bool:
    """Whether lines hold packed moves, a separator and a score. Short ones could be moves alone."""
    rows = [found for line in head(source) if (found := _CSV_ROW.fullmatch(line))]
    longest = max((len(row[1]) for row in rows), default=0)
    if longest < 2 or not _has_packed_moves(source.game):
        return False
    if rows[0][2] == "\t":  # a positions file may have any note there, and results
        matches = (_CSV_ROW.fullmatch(line) for _, line in content_lines(source.text))
        return all(found and not found[3] for found in matches)
    return longest >= shortest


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


def _read_csv(source: Source) -> Iterator[Record]:
    lines, header = content_lines(source.text), None
    for _, line in islice(lines, HEAD_LINES):
        if header := _header(line):
            break
    else:
        lines = data_lines(source)

    def fill_in(record: Record, line: str) -> None:
        separator, columns = header or (_separator(line), ["moves", "score or result"])
        if '"' in line:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            fields = line.split(separator)
        if any(fields[len(columns) :]):
            raise InputError(f"has more than {len(columns)} fields; put the moves in quotes")
        _fill_in_row(record, dict(zip(columns, map(str.strip, fields), strict=False)))

    return one_record_a_line(source, fill_in, lines)


def _separator(line: str) -> str:
    return max(",;\t", key=line.count)


def _fill_in_row(record: Record, row: dict[str, str]) -> None:
    game = record.game
    if moves := row.get("moves"):
        record.moves = _undo_number_format(moves)
    elif board := row.get("board"):
        is_flat = "/" not in board
        record.board = flat_board(cells_of(board), game) if is_flat else checked_board(board, game)
    else:
        raise InputError("has no moves")
    if either := row.get("score or result"):
        row["result" if result_in(either) else "score"] = either
    if score := row.get("score"):
        record.score = whole_number(score, "the score")
        if abs(record.score) > game.area // 2 + 1:
            raise InputError(f"score {quoted(score)} is beyond Pons's scale for {game}")
    if result := row.get("result"):
        record.result = result_in(result)
        if not record.result:
            raise InputError(f"a result is 1-0, 0-1 or 1/2-1/2, not {quoted(result)}")


def _undo_number_format(moves: str) -> str:
    """Spreadsheets take packed moves for a number."""
    if found := re.fullmatch(r"([0-9])[.,]?([0-9]*)[eE]\+([0-9]{1,3})", moves):
        if len(found[2]) != int(found[3]):
            raise InputError(
                f"a spreadsheet has rounded the moves to {quoted(moves)}; save that column as text"
            )
        return found[1] + found[2]
    return moves.removesuffix(".0")


PONS = Format(_is_pons, partial(one_record_a_line, fill_in=_fill_in_pons))
CSV = Format(_is_table, _read_csv, may_match=_has_scored_rows)
