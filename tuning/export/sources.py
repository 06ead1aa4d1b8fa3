"""Turns a source in engines/ into an entry: a header, the settings, and the tables."""

import re
import string
import textwrap
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ck_engine import __version__
from ck_engine.evaluation import Tables
from ck_engine.search import SELECTED_MOVES
from tuning.export.entry import Entry
from tuning.export.packing import pack

ENGINES = Path(__file__).with_name("engines")

_TABLES_MARK = re.compile(r"^( *)(?://|#) The export puts the tables here\.\n", re.MULTILINE)
_WIDTH = 88
_LINES_PER_CHUNK = 180  # under 16 kB, the longest string that Microsoft's compiler takes
# Even inside a comment, a backslash can join lines in C++ or stand for a line break in Java, and
# ??/ is a backslash.
_HARMLESS = "".join(set(string.punctuation) - set("\\?*")) + " "
_LONGEST_REMARK = 600


def read_source(name: str) -> str:
    return (ENGINES / name).read_text(encoding="utf-8")


def header(entry: Entry, comment: str, usage: list[str]) -> str:
    """Line comments that say where the weights came from, and how to build the file."""
    lines = [f"{entry.name}, exported by ck-tuning {__version__}.", ""]
    for board in entry.boards:
        verdict = board.weights.source.get("verdict", "No match has measured these weights.")
        if board.game not in board.weights.games:
            verdict = f"They were made for {board.weights.game}, and not measured on this board."
        remark = f"{board.game}: weights from {board.name}. {verdict}"[:_LONGEST_REMARK]
        text = quote(remark, _HARMLESS, errors="replace")
        lines += textwrap.wrap(text, _WIDTH + 8, subsequent_indent="    ")
    lines += ["", *usage, ""]
    return "".join(f"{comment} {line}".rstrip() + "\n" for line in lines)


def with_settings(source: str, entry: Entry) -> str:
    limit = entry.limit
    settings = {
        "MAX_DEPTH": limit.depth,
        "MAX_NODES": limit.nodes and float(limit.nodes),
        "MAX_SECONDS": limit.time,
        "SELECTED_MOVES": SELECTED_MOVES,
    }
    for constant, value in settings.items():
        if value is not None:
            source = re.sub(rf"\b{constant} = [0-9e]+", f"{constant} = {value}", source)
    return source.replace("TeamAI", entry.name)


def with_tables(source: str, lines: list[str]) -> str:
    before, indent, after = _TABLES_MARK.split(source)
    return before + "".join(f"{indent}{line}\n" for line in lines) + after


def table_lines(entry: Entry) -> Iterator[tuple[str, list[str]]]:
    """Each board's name, and its tables as lines of letters."""
    for board in entry.boards:
        letters = pack(Tables(board.weights, board.game))
        yield str(board.game), [letters[at : at + _WIDTH] for at in range(0, len(letters), _WIDTH)]


def string_array(entry: Entry, joint: str) -> list[str]:
    """The items of an array of strings. `joint` ends a line that the next one continues."""
    items = []
    for name, lines in table_lines(entry):
        items.append(f'"{name}",')
        for number, line in enumerate(lines, 1):
            ends_chunk = number % _LINES_PER_CHUNK == 0 or number == len(lines)
            items.append(f'"{line}"' + ("," if ends_chunk else joint))
    return items
