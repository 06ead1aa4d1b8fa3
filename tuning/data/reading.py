"""Reading a file of any format: which one it is, where its columns start, and the limits."""

import logging
import os
import re
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from ck_engine import Game, InputError
from ck_engine.errors import located, unknown
from ck_engine.game import NO_MOVE
from ck_engine.text import MEGABYTE, read_text
from tuning.data.formats import FORMATS
from tuning.data.formats.base import Source, head
from tuning.data.formats.gomocup import PACKED_SQUARES
from tuning.data.headings import choose_game, source_of
from tuning.data.record import WIN_OF_SEAT, Record
from tuning.data.replay import Moves, check, chunks_of, move_numbers

MAX_MEGABYTES = 256
MAX_LINES = 2_000_000
# How much of a finished game is its opening, if the file does not say.
OPENING_OF_A_GAME = 4
_ROWS = "its rows are counted from the {}; --input-format {} counts from the {}"
# These may count columns from 0. Their names with a 0 added say so.
_EITHER_BASE = ("positions", "pons", "csv")
FORMAT_NAMES = (*FORMATS, *(f"{name}0" for name in _EITHER_BASE))
_COLUMNS = re.compile(r"[0-9gG\s,;]*")
# How a line of a positions file starts: with a board, with squares or with columns.
_LIKE_A_POSITION = re.compile(
    r'[\t"]*([.xog ]+/|[a-z][0-9]|[0-9]g|[0-9]+( |\t|$)|[0-9]([,;][0-9]\b)*(?![,;]?[0-9]))', re.I
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_ONE_HIGHER = str.maketrans("0123456789", "1234567890")

log = logging.getLogger(__name__)


def read_positions(
    file: str | Path,
    game: Game | str | None = None,
    input_format: str | None = None,
    *,
    default_game: Game | str = "connect4",
    trust_scores: bool = True,
) -> list[Record]:
    """The positions and games in a file of any format that docs/formats.md lists.

    `default_game` applies if neither `game` nor the file names one. A file with scores is refused
    if its columns could count from either 0 or 1, unless `trust_scores` is False.

    >>> _ = Path("solved.csv").write_text("moves,score\\n115633404226,7")
    >>> (record,) = read_positions("solved.csv")
    >>> record.position, record.score
    (Position('7x6k4', '2 2 6 7 4 4 5 1 5 3 3 7'), 7)
    """
    path, name = Path(file), _format_name(input_format)
    given = None if game is None else Game.parse(game)
    text = _text_within_limits(path)
    with located(path):
        source = source_of(text, given, Game.parse(default_game))
        records = _read_named(source, name) if name else _read_unnamed(source, trust_scores)
    _settle_results(source, records)
    for words, lines in source.notices.items():
        others = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        place = f"{path}, line {min(lines)}{others}" if lines else path
        log.warning("%s: %s", place, words)
    return records


def saved_games(text: str) -> list[Record]:
    """The games in the text that a match saves, whose heading names their rules."""
    source = source_of(text, None, Game.parse("connect4"))
    records = _read_named(source, "positions")
    _settle_results(source, records)
    return records


def read_openings(file: str | Path, game: Game, input_format: str | None = None) -> Moves:
    """A padded row of move numbers for each position in a file, and for each game's opening."""
    records = read_positions(file, game, input_format, trust_scores=False)
    with located(file):
        lengths = np.array([_opening_length(record) for record in records])
        longest = lengths.max()
        moves = np.vstack([move_numbers(chunk)[:, :longest].copy() for chunk in chunks_of(records)])
    moves[np.arange(longest) >= lengths[:, None]] = NO_MOVE
    if any(record.ending and not record.opening for record in records):
        log.warning("%s: a finished game's opening is its first %d moves", file, OPENING_OF_A_GAME)
    return moves


def _opening_length(record: Record) -> int:
    """Never so long that the game would be over."""
    if not record.ending:
        return min(record.opening or record.game.area, record.count)
    if record.board or not record.result:
        raise InputError(f"line {record.line}: the game is already over")
    return min(record.opening or OPENING_OF_A_GAME, record.count - 1)


def _format_name(input_format: str | None) -> str | None:
    name = input_format and input_format.strip().lower()
    if name is not None and name not in FORMAT_NAMES:
        raise unknown("input format", name, FORMAT_NAMES)
    return name


def _text_within_limits(path: Path) -> str:
    if os.path.isfile(path) and os.path.getsize(path) > MAX_MEGABYTES * MEGABYTE:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
    text = read_text(path, MAX_MEGABYTES, errors="surrogateescape")  # SGF has its own charsets
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: holds more than the limit of {MAX_LINES:,} lines")
    return text


def _read(source: Source, name: str) -> list[Record]:
    """The unchecked records of one game."""
    if name != "sgf" and not source.text.isascii() and _NOT_UTF8.search(source.text):
        raise InputError("not UTF-8 text; save it as UTF-8")
    records = list(islice(FORMATS[name].read(source), MAX_LINES + 1))
    if not records:
        raise InputError("holds no positions")
    if len(records) > MAX_LINES:
        raise InputError(f"holds more than the limit of {MAX_LINES:,} positions")
    games = [game for game, _ in groupby(record.game for record in records)]
    chosen = choose_game(games, source.game if source.is_given else None)
    if len(games) == 1:
        return records
    for record in records:
        if record.game != chosen:
            source.notice(record.line, f"the positions of {record.game} are left out")
    return [record for record in records if record.game == chosen]


def _read_named(source: Source, name: str) -> list[Record]:
    records = _read(source, name.removesuffix("0"))
    if name.endswith("0"):
        _check_from_zero(records)
    else:
        check(records)
    return records


def _read_unnamed(source: Source, trust_scores: bool) -> list[Record]:
    for name, known in FORMATS.items():
        if known.matches(source):
            break
        if known.may_match(source):
            name = _only_reading(source, name)
            break
    try:
        return _read_as(source, name, trust_scores)
    except InputError:
        if name != "positions" or not _is_foreign(source):
            raise
    if re.match(r"(?i)\s*<(!doctype html|html)", source.text):
        raise InputError("this is a web page; of Kaggle's replays, the JSON episodes are read")
    raise InputError(f"its format is unknown; these are read: {', '.join(FORMATS)}")


def _only_reading(source: Source, name: str) -> str:
    """Either `name` or "positions". A file that both can read is refused."""
    for tried, other in (("positions", name), (name, "positions")):
        try:
            _read_as(replace(source, notices={}), tried, trust_scores=False)
        except InputError:
            return other
    moves_name = "positions0" if _first_with(_read(source, "positions"), 0) else "positions"
    raise InputError(
        "could be lists of moves, or of another format; "
        f"say which with --input-format {moves_name} or --input-format {name}"
    )


def _is_foreign(source: Source) -> bool:
    lines = head(source)
    if not lines or source.has_heading or _NOT_UTF8.search(source.text):
        return False
    return not any(map(_LIKE_A_POSITION.match, lines))


def _read_as(source: Source, name: str, trust_scores: bool) -> list[Record]:
    """With a notice of the way that its rows or columns were counted, if that is in doubt."""
    if name in _EITHER_BASE and source.game.gravity:
        return _read_with_either_base(source, name, trust_scores)
    records = _read_named(source, name)
    if name == "pos":
        source.notice(None, _ROWS.format("top", "positions", "bottom"))
    if name in _EITHER_BASE and any(PACKED_SQUARES.match(record.moves) for record in records):
        source.notice(None, _ROWS.format("bottom", "pos", "top"))
    return records


def _read_with_either_base(source: Source, name: str, trust_scores: bool) -> list[Record]:
    """Column 0 shows a count from 0, and the board's width a count from 1."""
    game, records = source.game, _read(source, name)
    zero, last = _first_with(records, 0), _first_with(records, game.width)
    if zero and last:
        raise InputError(
            f"line {zero.line}: has a column 0, but line {last.line} has a column {game.width}; "
            "count every line from 0, or from 1"
        )
    if zero:
        _check_from_zero(records)
        source.notice(None, f"its columns are counted from 0, since line {zero.line} has a 0")
        return records
    check(records)
    if not last and name != "positions" and any(record.moves for record in records):
        doubt = f"its columns could count from 1 or from 0, since none is 0 or {game.width}"
        choice = f"--input-format {name} (from 1) or --input-format {name}0 (from 0)"
        if trust_scores:
            raise InputError(f"{doubt}; say which with {choice}")
        source.notice(None, f"{doubt}. It is read from 1; to be sure, give {choice}")
    return records


def _first_with(records: list[Record], column: int) -> Record | None:
    is_packed = records[0].game.width < 10
    search = re.compile(str(column) if is_packed else rf"(?<![0-9]){column}(?![0-9])").search
    found = (record for record in records if search(record.moves))
    return next((record for record in found if _COLUMNS.fullmatch(record.moves)), None)


def _check_from_zero(records: list[Record]) -> None:
    """Check records whose columns count from 0, and make them count from 1."""
    game = records[0].game
    if not game.gravity:
        raise InputError(f"{game} has no column numbers to count from 0")
    for record in records:
        if not _COLUMNS.fullmatch(record.moves):
            continue  # the check will quote it as it was written
        if game.width < 10:
            record.moves = record.moves.translate(_ONE_HIGHER)
        else:
            record.moves = re.sub("[0-9]{1,3}", lambda found: str(int(found[0]) + 1), record.moves)
    try:
        check(records)
    except InputError as error:
        raise InputError(
            f"{error} (the file counts columns from 0, but this message counts them from 1)"
        ) from None


def _settle_results(source: Source, records: list[Record]) -> None:
    """The board has the last word."""
    for record in records:
        if record.ending and record.result not in (None, record.ending):
            words = f"says {record.result}, but the board shows {record.ending}, which is believed"
            source.notice(record.line, words)
            record.result = record.ending
        if record.ending or record.result not in WIN_OF_SEAT:
            record.is_forfeit = False
