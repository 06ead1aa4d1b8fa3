"""Gomocup's opening books, and c-gomoku-cli's training samples. Rows count from the top."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ck_engine import Game, InputError
from tuning.data.formats import positions
from tuning.data.formats.base import Format, Source, head, move_at, one_record_a_line
from tuning.data.formats.stones import gomoku_on
from tuning.data.record import Record, result_of_score

_GOMOKU, _LARGE_GOMOKU = Game.parse("gomoku"), Game.parse("20x20k5-nogravity")
_OFFSET = re.compile(r"(-?[0-9]{1,2}) *, *(-?[0-9]{1,2})")
_OFFSETS = re.compile(rf"{_OFFSET.pattern}(?:[, ]+{_OFFSET.pattern})*,?")
_SQUARE = "[a-z][0-9]{1,2}"
PACKED_SQUARES = re.compile(rf'^[ "]*{_SQUARE}{_SQUARE}', re.IGNORECASE | re.MULTILINE)
_SQUARES_APART = re.compile(rf'^[ "]*(?:{_SQUARE}){{1,400}}[ ,;]+{_SQUARE}', re.I | re.MULTILINE)
_SAMPLE = re.compile(rf"((?:{_SQUARE})*) *[,;\t] *{_SQUARE} *[,;\t] *([012])(?:\.0+)?[,;]*")


def _book_game(source: Source) -> Game:
    """A book is for a game without gravity, whatever else was assumed."""
    game = source.game
    if not game.gravity:
        return game
    return gomoku_on(game.width, game.height, _GOMOKU) if source.has_heading else _GOMOKU


def _reader(fill_in: Callable[[Record, str], None]) -> Callable[[Source], Iterator[Record]]:
    return lambda source: one_record_a_line(replace(source, game=_book_game(source)), fill_in)


def _moves(game: Game, squares: Iterable[tuple[int, int]]) -> str:
    """The text of moves to squares that count from 0 at the top left."""
    try:
        return " ".join([str(move_at(game, x, game.height - 1 - y)) for x, y in squares])
    except InputError as error:
        hint = f"; for a larger one give --game {_LARGE_GOMOKU}" if game == _GOMOKU else ""
        raise InputError(f"{error}{hint}") from None


def _packed_moves(game: Game, text: str) -> str:
    squares = re.findall(_SQUARE, text.lower())
    if "".join(squares) != text.lower():
        raise InputError("an opening is squares with nothing between them, like h8i7f11")
    return _moves(game, [(ord(square[0]) - ord("a"), int(square[1:]) - 1) for square in squares])


def _has_offsets(source: Source) -> bool:
    lines = [line for line in head(source) if _OFFSETS.fullmatch(line.replace('"', ""))]
    return any("-" in line or not source.game.gravity for line in lines)


def _has_pairs(source: Source) -> bool:
    return any(re.match(r"[0-9]+,[0-9]+, [0-9]|0,0$", line) for line in head(source))


def _fill_in_offsets(record: Record, line: str) -> None:
    if not _OFFSETS.fullmatch(line.replace('"', "")):
        raise InputError("an opening is pairs of offsets from the center, like 0,0, 1,-1")
    game, offsets = record.game, _OFFSET.findall(line.replace('"', ""))
    squares = [(game.width // 2 + int(x), game.height // 2 + int(y)) for x, y in offsets]
    record.moves = _moves(game, squares)


def _is_pos(source: Source) -> bool:
    """Our own moves may be packed too, so this is for Gomocup's boards and no heading of ours."""
    book = _book_game(source)
    is_ours = source.has_heading and not source.game.gravity
    if is_ours or book.k != 5 or book.width != book.height or book.width < 15:
        return False
    if not PACKED_SQUARES.search(source.text):
        return False
    if apart := _SQUARES_APART.search(source.text):
        line = source.text.count("\n", 0, apart.start()) + 1
        raise InputError(
            f"line {line}: has moves that stand apart (h8 i9), but other lines join them (h8i9) "
            "and may count rows from the top; join them all, or give --input-format positions to "
            "count from the bottom"
        )
    return True


def _fill_in_pos(record: Record, line: str) -> None:
    """A line of a positions file with its notes, but for the way that its squares are written."""
    positions.fill_in(record, line)
    record.moves = _packed_moves(record.game, record.moves.rstrip(",; "))


def _sample_in(line: str) -> re.Match[str] | None:
    return _SAMPLE.fullmatch(line.lower().replace('"', ""))


def _fill_in_sample(record: Record, line: str) -> None:
    found = _sample_in(line)
    if not found:
        raise InputError("a sample is moves, the next move, and 0, 1 or 2, like h8i9g7,i8,0")
    record.moves = _packed_moves(record.game, found[1])
    record.result = result_of_score(int(found[2]) - 1, record.count % 2)
    record.opening = record.count  # the earlier positions are samples of their own


OFFSET = Format(_has_offsets, _reader(_fill_in_offsets), may_match=_has_pairs)
POS = Format(_is_pos, _reader(_fill_in_pos))
SAMPLES = Format(lambda source: any(map(_sample_in, head(source))), _reader(_fill_in_sample))
