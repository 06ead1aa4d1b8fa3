"""Files with one position a line."""

import re
from pathlib import Path
from typing import NamedTuple

from ck_engine import Game, Position
from ck_engine.errors import InputError, located
from ck_engine.text import read_text

MAX_MEGABYTES = 16
MAX_POSITIONS = 100_000
_PONS_LINE = re.compile(r"([0-9]+) +(-?[0-9]{1,3})")


class Listed(NamedTuple):
    """A position as a file gives it. Only Pons's format has a score."""

    line: int
    text: str
    position: Position
    score: int | None


def content_lines(path: Path) -> dict[int, str]:
    """A file's lines by number, without comments and empty lines."""
    lines = enumerate(read_text(path, MAX_MEGABYTES).split("\n"), start=1)
    content = {
        number: text for number, line in lines if (text := line.split("#")[0].rstrip().lstrip(" "))
    }
    if not content:
        raise InputError(f"{path}: holds no positions")
    if len(content) > MAX_POSITIONS:
        raise InputError(f"{path}: holds more than the limit of {MAX_POSITIONS:,} positions")
    return content


def read_positions(path: Path, game: Game) -> list[Listed]:
    """Read unfinished positions: moves, then optionally a tab and anything else."""
    lines = {}
    for number, text in content_lines(path).items():
        if re.match(r"\t\s*[a-zA-Z]?[0-9]", text):
            raise InputError(
                f"{path}, line {number}: starts with a tab, so it could be moves or a note on the "
                "empty board"
            )
        lines[number] = text.split("\t")[0].strip()
    scored = {number: _PONS_LINE.fullmatch(text) for number, text in lines.items()}
    # "4 5" is two moves: only packed digits show that the second number is a score.
    packed = [number for number, found in scored.items() if found and len(found[1]) > 1]
    is_pons = game.gravity and game.width < 10 and bool(packed)
    if is_pons and not all(scored.values()):
        odd = next(number for number, found in scored.items() if not found)
        raise InputError(
            f"{path}, line {odd}: is not moves and a score, as line {packed[0]} is; "
            "write every line in one form"
        )
    listed = []
    for number, text in lines.items():
        found = scored[number] if is_pons else None
        moves, score = (found[1], int(found[2])) if found else (text, None)
        with located(f"{path}, line {number}"):
            position = Position(game, moves)
            if position.is_over:
                raise InputError("the game is already over")
        listed.append(Listed(number, moves, position, score))
    return listed
