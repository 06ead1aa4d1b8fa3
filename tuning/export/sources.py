"""Turns the code in engines/ into an entry's source file, and writes it once it is proved."""

import re
import string
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from ck_engine import Game, InputError, __version__
from ck_engine.evaluation import Tables
from ck_engine.text import write_text
from tuning.export import stand_ins
from tuning.export.entry import Entry, Exported
from tuning.export.packing import pack
from tuning.export.proof import BuiltEntry, MissingToolError, prove
from tuning.ownership import check_replaceable, write_files

ENGINES = Path(__file__).with_name("engines")

_TABLES_MARK = re.compile(r"^( *)(//|#) The export puts the tables here\.\n", re.MULTILINE)
_WIDTH = 88
_LINES_PER_CHUNK = 180  # under 16 kB, the longest string that Microsoft's compiler takes
# Even inside a comment, a backslash can join lines in C++ or stand for a line break in Java, and
# ??/ is a backslash.
_HARMLESS = "".join(set(string.punctuation) - set("\\?*")) + " "
_LONGEST_REMARK = 600


def read_source(name: str) -> str:
    return (ENGINES / name).read_text(encoding="utf-8")


def write_source(
    entry: Entry, out: Path, code: str, suffix: str, usage: str, build: Callable[[Path], BuiltEntry]
) -> Exported:
    joint = " +" if suffix == ".java" else ""  # C++ and Python join neighboring strings unasked
    source = source_of(entry, code, usage, _table_strings(entry, joint))
    exported = write_proved(entry, out, source, suffix, build, stand_ins.samples(entry))
    return exported._replace(usage=usage)


def source_of(
    entry: Entry, code: str, usage: str, tables: Iterable[str], shorten: Callable[[str], str] = str
) -> str:
    """Give `code` a header, the settings and the lines of its tables."""
    before, indent, comment, after = _TABLES_MARK.split(_with_settings(code, entry))
    header = "".join(f"{comment} {line}".rstrip() + "\n" for line in _header(entry, usage))
    data = "".join(f"{indent}{line}\n" for line in tables)
    return header + shorten(before) + data + shorten(after)


def write_proved(
    entry: Entry,
    out: Path,
    source: str,
    suffix: str,
    build: Callable[[Path], BuiltEntry],
    unnamed: Sequence[Game] = (),
) -> Exported:
    """Write `source` unless it fails its proof.

    `build` is given a draft whose name ends in `suffix`, and may put more files beside the draft.
    """
    if entry.venue and len(source) > entry.venue.most_characters:
        raise InputError(
            f"the entry has {len(source):,} characters, and the venue has room for "
            f"{entry.venue.most_characters:,}; export fewer boards or smaller tuples"
        )
    check_replaceable(out, entry.force, source)
    checked, note = False, "Not checked, as asked."
    if entry.check:
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, entry.name + suffix).resolve()
            write_text(draft, source)
            try:
                checked, note = True, prove(entry, build(draft), unnamed)
            except MissingToolError as error:
                note = f"Not checked: {error}, so the file was neither built nor played."
    write_files({out: source}, entry.force)
    return Exported(out, entry.boards, checked, note)


def _header(entry: Entry, usage: str) -> list[str]:
    """Where each board's weights came from, and how to build the file."""
    lines = [f"{entry.name}, exported by ck-tuning {__version__}.", ""]
    for game, weights, name in entry.boards:
        verdict = weights.source.get("verdict", "No match has measured these weights.")
        if game not in weights.games:
            verdict = f"They were made for {weights.game}, and not measured on this board."
        remark = f"{game}: weights from {name}. {verdict}"[:_LONGEST_REMARK]
        text = quote(remark, _HARMLESS, errors="replace")
        lines += textwrap.wrap(text, _WIDTH + 8, subsequent_indent="    ")
    return [*lines, "", *usage.splitlines(), ""]


def _with_settings(code: str, entry: Entry) -> str:
    settings = {
        "MAX_DEPTH": entry.limit.depth,
        "MAX_NODES": entry.limit.nodes and float(entry.limit.nodes),
        "MAX_SECONDS": entry.limit.time,
    }
    for constant, value in settings.items():
        if value is not None:
            code = re.sub(rf"\b{constant} = [0-9e]+", f"{constant} = {value}", code)
    return code.replace("TeamAI", entry.name)


def _table_strings(entry: Entry, joint: str) -> Iterator[str]:
    """The lines of an array of strings: each board's name, and then its tables in chunks."""
    packed = [(str(game), pack(Tables(weights, game))) for game, weights, _ in entry.boards]
    packed += [(f"like {game}", letters) for game, letters in stand_ins.carried(entry)]
    for name, letters in packed:
        yield f'"{name}",'
        for number, start in enumerate(range(0, len(letters), _WIDTH), 1):
            ends_chunk = number % _LINES_PER_CHUNK == 0 or start + _WIDTH >= len(letters)
            yield f'"{letters[start : start + _WIDTH]}"' + ("," if ends_chunk else joint)
