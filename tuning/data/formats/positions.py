"""Our own positions file: moves or a board, and after tabs what is known about them."""

import re
from collections.abc import Sequence
from functools import partial

from ck_engine import InputError
from tuning.data.formats.base import RESULT, Format, one_record_a_line, result_in
from tuning.data.formats.boards import checked_board
from tuning.data.record import Record

# A spreadsheet may have saved the file with another separator, which then follows the moves.
_BEFORE_NOTES = re.compile(rf"[,;](?= *(?:{RESULT}|score\b))", re.IGNORECASE)
_NUMBER = r"[-+]?[0-9]{1,9}(?:\.[0-9]{1,17})?"
_SCORE = re.compile(r"score[ :=]*([-+]?[0-9]{1,9})(?:\.0+)?")
_OPENING = re.compile(r"opening[ :=]*([0-9]{1,3})")
_MOVE_SCORES = re.compile(rf"move scores:?((?:,? {_NUMBER})+)")


def fill_in(record: Record, line: str) -> None:
    line = line.replace('"', "")
    if "\t" not in line and (found := _BEFORE_NOTES.search(line)):
        line = line[: found.start()] + line[found.start() :].replace(found[0], "\t")
    position, *notes = line.split("\t")
    if not position and re.match(r"\s*[a-zA-Z]?[0-9]", line) and not result_in(notes[0]):
        raise InputError("starts with a tab, so it could be moves or a note on the empty board")
    if "/" in position:
        record.board = checked_board(position, record.game)
    else:
        record.moves = position.strip()
    for note in notes:
        _read_note(" ".join(note.split()), record)


def _read_note(note: str, record: Record) -> None:
    """Any note that is not one of these is the user's own."""
    first, against, second = note.partition(" against ")
    plain = note.lower().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if result := result_in(note):
        record.result = result
    elif against and record.result and not record.players:
        record.players = first, second
    elif plain.startswith("forfeit") or plain in ("a moved first", "b moved first"):
        record.is_forfeit = True  # in our own matches, nothing else ends a game early
    elif found := _SCORE.fullmatch(plain):
        record.score = int(found[1])
    elif found := _OPENING.fullmatch(plain):
        record.opening = int(found[1])
    elif found := _MOVE_SCORES.fullmatch(plain):
        record.move_scores = tuple(map(float, found[1].replace(",", " ").split()))
        if len(record.move_scores) != record.game.width:
            raise InputError(f"move scores must be {record.game.width} numbers, one for a column")


def write(records: Sequence[Record]) -> str:
    return f"# {records[0].game}\n" + "".join(f"{line_of(record)}\n" for record in records)


def line_of(record: Record) -> str:
    fields = [record.board or " ".join(record.words()) or record.position.board]
    if record.result:
        fields.append(record.result)
    if record.is_forfeit:
        fields.append("forfeit")
    if record.score is not None:
        fields.append(f"score {record.score}")
    if record.move_scores:
        fields.append("move scores " + " ".join(f"{score:g}" for score in record.move_scores))
    if record.opening:
        fields.append(f"opening {record.opening}")
    if record.players:
        fields.append(" ".join(" against ".join(record.players).split()))
    return "\t".join(fields)


POSITIONS = Format(lambda source: True, partial(one_record_a_line, fill_in=fill_in))
