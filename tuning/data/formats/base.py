"""What a format is, and the helpers that readers share."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from ck_engine import Game, InputError, Move
from ck_engine.errors import quoted
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record

Lines = Iterator[tuple[int, str]]  # with their numbers

HEAD_LINES = 20
_HEAD_CHARACTERS = 50_000
LONGEST_LINE = 20_000
_MOST_TITLE_FIELDS = 8
# After a tab, a # may be part of a name. A spreadsheet's #N/A or #REF! is a broken value.
_COMMENT = re.compile(r"(?:^[^\t#]*|\s)#(?!N/A|[A-Z/0]{3,9}[!?])")
_DASH = r" ?[-:\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}] ?"
_HALF = r"(?:1/2|\N{VULGAR FRACTION ONE HALF}|0?[.,]5)"
RESULT = rf"(1{_DASH}0)|(0{_DASH}1)|({_HALF}{_DASH}{_HALF}|drawn?|tie)"
_RESULT = re.compile(RESULT, re.IGNORECASE)


@dataclass
class Source:
    """A file's text, and the game to assume where the text names none.

    `notices` has what the user should know of how it was read, with the lines concerned.
    """

    text: str
    game: Game
    is_given: bool = False  # the user named the game
    has_heading: bool = False  # a comment in the file named it
    notices: dict[str, set[int]] = field(default_factory=dict)

    def notice(self, line: int | None, words: str) -> None:
        self.notices.setdefault(words, set()).update([line] if line else [])


class Format(NamedTuple):
    """A reader only translates. Its errors start with the line, and the rules are checked later.

    A file that `matches` is of this format. One that `may_match` could be a positions file too.
    """

    matches: Callable[[Source], object]
    read: Callable[[Source], Iterator[Record]]
    may_match: Callable[[Source], object] = lambda source: False


def starts_like(pattern: str) -> Callable[[Source], object]:
    """The test for a format that shows `pattern` near its start."""
    compiled = re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    return lambda source: compiled.search(source.text, endpos=_HEAD_CHARACTERS)


def numbered_lines(text: str) -> Lines:
    """One at a time, since a list of all the lines would double the memory."""
    return enumerate((line[0] for line in re.finditer("^.*", text, re.MULTILINE)), start=1)


def one_record_a_line(
    source: Source, fill_in: Callable[[Record, str], None], lines: Lines | None = None
) -> Iterator[Record]:
    """From the given lines, or else from the file's `data_lines`."""
    for number, line in data_lines(source) if lines is None else lines:
        record = Record(source.game, number)
        try:
            fill_in(record, line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        yield record


def content_lines(text: str) -> Lines:
    """Lines without their comments. Empty rows and the fences of pasted text are left out."""
    for number, line in numbered_lines(text):
        if "#" in line and (comment := _COMMENT.search(line)):
            line = line[: comment.end() - 1]
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number}: is too long to be a position or a game")
        line = line.rstrip().lstrip(" \ufeff")
        if line.lstrip(',;" \t') and not line.startswith("```"):
            yield number, line


def data_lines(source: Source) -> Lines:
    """The content lines below any title."""
    lines = content_lines(source.text)
    for number, line in lines:
        if number > HEAD_LINES or not is_title(line):
            return chain([(number, line)], lines)
        source.notice(number, f"{quoted(line)} is taken for a title, and skipped")
    return lines


def head(source: Source) -> list[str]:
    """The first content lines, which are enough to recognize a format by."""
    lines = content_lines(source.text.lstrip("\n")[:LONGEST_LINE])
    return [line for _, line in islice(lines, HEAD_LINES)]


def is_title(line: str) -> bool:
    """It starts with a word, and has neither a row of cells nor a run of moves."""
    starts_with_word = re.match(r'"?(?![xog.]+\s*/)[^\W\d_]{2} ?[^\W\d_]', line, re.IGNORECASE)
    has_cells = len(re.findall("[,;\t]", line.rstrip(",;"))) >= _MOST_TITLE_FIELDS
    has_moves = re.search(r"\d{5}|(\b[a-z]?\d\d? ){4}", line)
    return bool(starts_with_word) and not has_cells and not has_moves


def result_in(text: str) -> str | None:
    """A result in any of its spellings, like `1-0`, `0:1` or `draw`."""
    found = _RESULT.fullmatch(text.strip())
    if not found:
        return None
    return FIRST_WINS if found[1] else SECOND_WINS if found[2] else DRAW


def whole_number(value: object, what: str) -> int:
    """Also as spreadsheets write one: 3.0, 3E+00, or with a typographic minus."""
    try:
        number = float(str(value).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = 0.5
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {quoted(value)}")
    return int(number)


@lru_cache(maxsize=2048)
def move_at(game: Game, column: int, row: int = 0) -> Move:
    """The move to a square, counted from 0 at the bottom left."""
    if not (0 <= column < game.width and 0 <= row < game.height):
        raise InputError(f"the move is off the {game.width}x{game.height} board")
    return Move(column, None if game.gravity else row)
