"""What a format is, and the pieces that readers share."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from ck_engine import Game, InputError, Move
from ck_engine.errors import quoted
from ck_engine.game import MAX_SIDE
from tuning.data.listed import Listed

HEAD_LINES = 20
_HEAD_CHARACTERS = 50_000
_BLOCK_CHARACTERS = 1_000_000
_LONGEST_LINE = 20_000
_MOST_TITLE_FIELDS = 8
# After a tab, a # may be part of a name. A spreadsheet's #N/A or #REF! is a broken value.
_COMMENT = re.compile(r"(?:^[^\t#]*|\s)#(?!N/A|[A-Z/0]{3,9}[!?])")

log = logging.getLogger(__name__)


class Likeness(Enum):
    """How much a file looks like a format."""

    NO = auto()
    YES = auto()
    OR_MOVES = auto()  # it does, but it might also be a positions file


class Format(NamedTuple):
    """Both functions take the text, and the game to assume where the text names none.

    A reader only translates. Its errors start with the line, and the rules are checked later.
    """

    description: str
    likeness: Callable[[str, Game], Likeness]
    read: Callable[[str, Game], Iterator[Listed]]


def yes_if(found: object) -> Likeness:
    return Likeness.YES if found else Likeness.NO


def starts_like(pattern: str) -> Callable[[str, Game], Likeness]:
    """The likeness of a format that shows `pattern` near its start."""
    compiled = re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    return lambda text, game: yes_if(compiled.search(text, endpos=_HEAD_CHARACTERS))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Split a block at a time, since a list of all the lines would double the memory."""

    def blocks() -> Iterator[list[str]]:
        start = 0
        while (end := text.find("\n", start + _BLOCK_CHARACTERS)) >= 0:
            yield text[start:end].split("\n")
            start = end + 1
        yield text[start:].split("\n")

    return enumerate(chain.from_iterable(blocks()), start=1)


def one_record_a_line(
    lines: Iterable[tuple[int, str]], game: Game, fill_in: Callable[[Listed, str], None]
) -> Iterator[Listed]:
    for number, line in lines:
        listed = Listed(game, number)
        try:
            fill_in(listed, line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        yield listed


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines without their comments. Empty rows and the fences of pasted text are left out."""
    for number, line in numbered_lines(text):
        if "#" in line and (comment := _COMMENT.search(line)):
            line = line[: comment.end() - 1]
        if len(line) > _LONGEST_LINE:
            raise InputError(f"line {number}: is too long to be a position or a game")
        line = line.rstrip().lstrip(" ")
        if line.lstrip(',;" \t') and not line.startswith("```"):
            yield number, line


def data_lines(text: str) -> Iterator[tuple[int, str]]:
    """The content lines below any title."""
    lines = content_lines(text)
    for number, line in lines:
        if number > HEAD_LINES or not _is_title(line):
            return chain([(number, line)], lines)
        log.warning("line %d is taken for a title, and skipped: %s", number, quoted(line))
    return lines


def head(text: str) -> list[str]:
    """The first content lines, which are enough to recognize a format by."""
    lines = content_lines(text[:_LONGEST_LINE])
    return [line for _, line in islice(lines, HEAD_LINES)]


def _is_title(line: str) -> bool:
    """It starts with a word, and has neither a row of cells nor a run of moves."""
    starts_with_word = re.match(r'"?(?![xog.]+\s*/)[^\W\d_]{3}', line, re.IGNORECASE)
    has_cells = len(re.findall("[,;\t]", line.rstrip(",;"))) >= _MOST_TITLE_FIELDS
    has_moves = re.search(r"\d{5}|(\b[a-z]?\d\d? ){4}", line)
    return bool(starts_with_word) and not has_cells and not has_moves


def whole_number(text: str, what: str) -> int:
    """Also as spreadsheets write one: 3.0, 3E+00, or with a typographic minus."""
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = 0.5
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {quoted(text)}")
    return int(number)


def move_at(game: Game, column: int, row: int | None) -> str:
    """The text of the move to a square, counted from 0 at the bottom left."""
    if not (0 <= column < game.width and 0 <= (row or 0) < game.height):
        raise InputError(f"the move is off the {game.width}x{game.height} board")
    return _move_text(column, None if game.gravity else row)


@cache
def _move_text(column: int, row: int | None) -> str:
    return str(Move(column, row))


def gomoku_on(width: int, height: int, assumed: Game) -> Game:
    """The game of a file that gives only its size: the one assumed if it fits, or else Gomoku."""
    if (assumed.width, assumed.height) == (width, height):
        return assumed
    if max(width, height) > MAX_SIDE:
        raise InputError(f"the board is {width}x{height}, but sides go up to {MAX_SIDE}")
    return Game(width, height, min(5, max(width, height, 3)), gravity=False)


def place_stones(listed: Listed, stones: list[tuple[int, int, int]]) -> None:
    """Give a record its moves, from each stone's line, column and row."""
    game, words = listed.game, []
    heights = [0] * game.width
    for line, column, row in stones:
        try:
            words.append(move_at(game, column, row))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if game.gravity and row != heights[column]:
            raise InputError(f"line {line}: in {game} a stone would not land there; give --game")
        heights[column] += 1
    listed.moves, listed.move_lines = " ".join(words), tuple(line for line, _, _ in stones)
