"""Reading a file of any format: which one it is, where its columns start, and the limits."""

import logging
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ck_engine import Game, InputError
from ck_engine.errors import unknown
from ck_engine.game import NO_MOVE
from ck_engine.text import MEGABYTE, read_text
from tuning.data.formats import FORMATS
from tuning.data.formats.base import Likeness
from tuning.data.formats.positions import game_in_heading
from tuning.data.listed import Listed
from tuning.data.replay import Moves, batches, check, move_numbers

MAX_MEGABYTES = 256
MAX_LINES = 2_000_000
# How much of a finished game is its opening, if the file does not say.
OPENING_OF_A_GAME = 4
# These may count columns from 0. Their names with a 0 added say so.
_FROM_THE_TOP = "its rows are counted from the top; --input-format positions counts from the bottom"
_EITHER_BASE = ("positions", "pons", "csv")
FORMAT_NAMES = (*FORMATS, *(f"{name}0" for name in _EITHER_BASE))
_COLUMNS = re.compile(r"[0-9gG\s,;]*")
_ONE_HIGHER = str.maketrans("0123456789", "1234567890")

log = logging.getLogger(__name__)


def read_positions(
    file: str | Path,
    game: Game | str | None = None,
    input_format: str | None = None,
    *,
    default_game: Game | str = "connect4",
    trust_scores: bool = True,
) -> list[Listed]:
    """The positions and games in a file of any format that docs/files.md lists.

    `default_game` applies if neither `game` nor the file names one. Scored moves that could count
    their columns from 0 or from 1 are refused, unless the caller does not `trust_scores` anyway.

    >>> _ = Path("solved.csv").write_text("moves,score\\n115633404226,7")
    >>> (listed,) = read_positions("solved.csv")
    >>> listed.position, listed.score
    (Position('7x6k4', '2 2 6 7 4 4 5 1 5 3 3 7'), 7)
    """
    path, name = Path(file), _format_name(input_format)
    given = None if game is None else Game.parse(game)
    text = _text_within_limits(path)
    assumed = given or game_in_heading(text) or Game.parse(default_game)
    try:
        if name:
            records, notice = _read_named(text, assumed, name)
        else:
            records, notice = _read_unnamed(text, assumed, given is not None, trust_scores)
        if given and records[0].game != given:
            raise InputError(f"holds positions of {records[0].game}, but the game is {given}")
    except InputError as error:
        raise InputError(f"{path}{',' if str(error).startswith('line') else ':'} {error}") from None
    if notice:
        log.warning("%s: %s", path, notice)
    _correct_results(path, records)
    return records


def read_openings(file: str | Path, game: Game, input_format: str | None = None) -> Moves:
    """A padded row of move numbers for each position in a file, and for each game's opening."""
    records = read_positions(file, game, input_format, trust_scores=False)
    try:
        parts = [_openings(batch) for batch in batches(records)]
    except InputError as error:
        raise InputError(f"{file}, {error}") from None
    if any(listed.ending and not listed.opening for listed in records):
        log.warning("%s: a finished game's opening is its first %d moves", file, OPENING_OF_A_GAME)
    longest = max(part.shape[1] for part in parts)
    padding = (((0, 0), (0, longest - part.shape[1])) for part in parts)
    return np.concatenate(
        [
            np.pad(part, pad, constant_values=NO_MOVE)
            for part, pad in zip(parts, padding, strict=True)
        ]
    )


def _openings(records: Sequence[Listed]) -> Moves:
    lengths = np.array([_opening_length(listed) for listed in records])
    moves = move_numbers(records)
    moves[np.arange(moves.shape[1]) >= lengths[:, None]] = NO_MOVE
    return moves[:, : (moves != NO_MOVE).sum(axis=1).max()].copy()


def _opening_length(listed: Listed) -> int:
    """At most, and never so long that the game would be over."""
    if not listed.ending:
        return listed.opening or listed.game.area
    if listed.board or not listed.result:
        raise InputError(f"line {listed.line}: the game is already over")
    return min(listed.opening or OPENING_OF_A_GAME, listed.count - 1)


def _format_name(input_format: str | None) -> str | None:
    name = input_format and input_format.strip().lower()
    if name is not None and name not in FORMAT_NAMES:
        raise unknown("input format", name, FORMAT_NAMES)
    return name


def _text_within_limits(path: Path) -> str:
    if os.path.isfile(path) and os.path.getsize(path) > MAX_MEGABYTES * MEGABYTE:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
    text = read_text(path, MAX_MEGABYTES)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: holds more than the limit of {MAX_LINES:,} lines")
    return text


def _read(text: str, game: Game, name: str) -> list[Listed]:
    records = list(islice(FORMATS[name].read(text, game), MAX_LINES + 1))
    if not records:
        raise InputError("holds no positions")
    if len(records) > MAX_LINES:
        raise InputError(f"holds more than the limit of {MAX_LINES:,} positions")
    game = records[0].game
    if other := next((it for it in records if it.game is not game and it.game != game), None):
        raise InputError(f"line {other.line}: is a {other.game} game, among {game} ones")
    return records


class _Reading(NamedTuple):
    """Checked records, and what the user should know of how they were read."""

    records: list[Listed]
    notice: str | None = None


def _read_named(text: str, game: Game, name: str) -> _Reading:
    records = _read(text, game, name.removesuffix("0"))
    _check_from(records, 0 if name.endswith("0") else 1)
    return _Reading(records)


def _read_unnamed(text: str, game: Game, is_given: bool, trust_scores: bool) -> _Reading:
    likenesses = ((name, known.likeness(text, game)) for name, known in FORMATS.items())
    name, likeness = next(pair for pair in likenesses if pair[1] != Likeness.NO)
    if name == "pos":
        return _Reading(_read_named(text, game, name).records, _FROM_THE_TOP)
    if likeness == Likeness.YES:
        return _read_with_either_base(text, game, name, trust_scores)
    try:
        as_moves = _read_with_either_base(text, game, "positions", trust_scores)
    except InputError:
        return _read_with_either_base(text, game, name, trust_scores)
    try:
        other = _read_with_either_base(text, game, name, trust_scores=False)
    except InputError:
        return as_moves
    if is_given and other.records[0].game != game:
        return as_moves
    moves_name = "positions0" if as_moves.notice else "positions"
    raise InputError(
        f"could be {FORMATS[name].description}, or lists of moves; "
        f"say which with --input-format {name} or --input-format {moves_name}"
    )


def _read_with_either_base(text: str, game: Game, name: str, trust_scores: bool) -> _Reading:
    """Column 0 shows a count from 0, and the board's width a count from 1."""
    if name not in _EITHER_BASE or not game.gravity:
        return _read_named(text, game, name)
    records, notice = _read(text, game, name), None
    zero, last = _first_with(records, 0), _first_with(records, game.width)
    if zero and last:
        raise InputError(
            f"line {zero.line}: has a column 0, but line {last.line} has a column {game.width}; "
            "count every line from 0, or from 1"
        )
    _check_from(records, 0 if zero else 1)
    if zero:
        notice = f"its columns are counted from 0, since line {zero.line} has a 0"
    elif not last and name != "positions" and any(listed.moves for listed in records):
        doubt = f"its columns could count from 1 or from 0, since none is 0 or {game.width}"
        choice = f"--input-format {name} (from 1) or --input-format {name}0 (from 0)"
        if trust_scores:
            raise InputError(f"{doubt}; say which with {choice}")
        notice = f"{doubt}. It is read from 1; to be sure, give {choice}"
    return _Reading(records, notice)


def _first_with(records: list[Listed], column: int) -> Listed | None:
    is_packed = records[0].game.width < 10
    search = re.compile(str(column) if is_packed else rf"(?<![0-9]){column}(?![0-9])").search
    found = (it for it in records if search(it.moves) and _COLUMNS.fullmatch(it.moves))
    return next(found, None)


def _check_from(records: list[Listed], first_column: int) -> None:
    if first_column == 1:
        check(records)
        return
    _count_from_one(records)
    try:
        check(records)
    except InputError as error:
        raise InputError(f"{error} (the file counts columns from 0, and we from 1)") from None


def _count_from_one(records: list[Listed]) -> None:
    game = records[0].game
    if not game.gravity:
        raise InputError(f"{game} has no column numbers to count from 0")
    for listed in records:
        if not _COLUMNS.fullmatch(listed.moves):
            continue  # the check will quote it as it was written
        if game.width < 10:
            listed.moves = listed.moves.translate(_ONE_HIGHER)
        else:
            listed.moves = re.sub("[0-9]{1,3}", lambda found: str(int(found[0]) + 1), listed.moves)


def _correct_results(path: Path, records: list[Listed]) -> None:
    wrong = [it for it in records if it.ending and it.result not in (None, it.ending)]
    if wrong:
        log.warning(
            "%s: %d of its results disagree with the board, which is believed; line %d says %s, "
            "but the board shows %s",
            *(path, len(wrong), wrong[0].line, wrong[0].result, wrong[0].ending),
        )
    for listed in wrong:
        listed.result = listed.ending
