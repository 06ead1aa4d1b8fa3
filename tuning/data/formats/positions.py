"""Our own positions file: moves or a board, and after tabs what is known about them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ck_engine import Game, InputError
from tuning.data.formats.base import Format, Likeness, data_lines, one_record_a_line
from tuning.data.formats.boards import checked_board
from tuning.data.listed import DRAW, WIN_OF_SEAT, Listed

_HEADING = re.compile(r'(?:```.*)?\s*"?# *([0-9]+x[0-9]+[\w-]*) *(?:[:,;"\t]|$)', re.I | re.M)
_RESULTS = (*WIN_OF_SEAT, DRAW)
# A spreadsheet may have saved the file with another separator, which then follows the moves.
_BEFORE_RESULT = re.compile(r"[,;](?= *(1-0|0-1|1/2-1/2|score ))")
_NUMBER = r"-?[0-9]{1,9}(?:\.[0-9]{1,17})?"
_NOTE = re.compile(
    rf"score (?P<score>-?[0-9]{{1,9}})|opening (?P<opening>[0-9]{{1,3}})"
    rf"|move scores(?P<move_scores>(?: {_NUMBER})+)"
)


def game_in_heading(text: str) -> Game | None:
    """The game that a first line like `# 7x6k4: anything` names."""
    if found := _HEADING.match(text[:200]):
        with suppress(InputError):
            return Game.parse(found[1])
    return None


def _read(text: str, game: Game) -> Iterator[Listed]:
    return one_record_a_line(data_lines(text), game, _fill_in)


def _fill_in(listed: Listed, line: str) -> None:
    line = line.replace('"', "")
    if "\t" not in line and (found := _BEFORE_RESULT.search(line)):
        line = line[: found.start()] + line[found.start() :].replace(found[0], "\t")
    position, *notes = line.split("\t")
    if not position and re.match(r"\s*[a-zA-Z]?[0-9]", line) and notes[0] not in _RESULTS:
        raise InputError("starts with a tab, so it could be moves or a note on the empty board")
    if "/" in position:
        listed.board = checked_board(position, listed.game)
    else:
        listed.moves = position.strip()
    for note in notes:
        _read_note(note.strip(), listed)


def _read_note(note: str, listed: Listed) -> None:
    """Any note that is not one of these is the user's own."""
    first, against, second = note.partition(" against ")
    if note in _RESULTS:
        listed.result = note
    elif against and listed.result and not listed.players:
        listed.players = first, second
    elif found := _NOTE.fullmatch(note.lower()):
        if found["score"]:
            listed.score = int(found["score"])
        elif found["opening"]:
            listed.opening = int(found["opening"])
        elif len(scores := found["move_scores"].split()) == listed.game.width:
            listed.move_scores = tuple(map(float, scores))


def write(records: Sequence[Listed]) -> str:
    return f"# {records[0].game}\n" + "".join(f"{line_of(listed)}\n" for listed in records)


def line_of(listed: Listed) -> str:
    fields = [listed.board or " ".join(listed.words()) or listed.position.board]
    if listed.result:
        fields.append(listed.result)
    if listed.score is not None:
        fields.append(f"score {listed.score}")
    if listed.move_scores:
        fields.append("move scores " + " ".join(f"{score:g}" for score in listed.move_scores))
    if listed.opening:
        fields.append(f"opening {listed.opening}")
    if listed.players:
        fields.append(" ".join(" against ".join(listed.players).split()))
    return "\t".join(fields)


POSITIONS = Format("a positions file", lambda text, game: Likeness.YES, _read)
