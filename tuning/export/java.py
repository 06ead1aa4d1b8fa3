"""One Java 8 file: engines/java/TeamAI.java with the other classes and the tables inside it."""

import re
import textwrap
from pathlib import Path

from ck_engine import InputError
from tuning.export import sources
from tuning.export.entry import SHELL_GAMES, Entry, Exported, check_file_name
from tuning.export.ownership import stamped
from tuning.export.proof import (
    MOVE_MILLISECONDS,
    Executable,
    find_tool,
    run_tool,
    write_proven,
)

_CLASSES = ("Game", "Tables", "Reader", "Board", "MoveList", "Threats", "Memory", "Search", "Data")
_CLASSES_MARK = "    // The export puts the other classes here.\n"
_IMPORT = re.compile(r"^import .*;\n+", re.MULTILINE)


def export(entry: Entry, out: Path) -> Exported:
    """`out` is a folder, or the file itself."""
    file_name = f"{entry.name}.java"
    entry.check_tournament_name()
    if "class" in entry.name[1:]:
        raise InputError(f"the shell cannot load {entry.name}: it cuts a name short at 'class'")
    for board in entry.boards:
        if board.game.neutral:
            raise InputError(f"the Connect-K shell cannot play {board.game}; use --format cpp")
    if out.suffix.lower() != ".java":
        if out.is_file():
            raise InputError(f"{out}: expected a folder to write {file_name} in")
        out /= file_name
    if out.name != file_name:
        raise InputError(f"{out}: the class {entry.name} must be in {file_name}; set its --name")
    check_file_name(out, ".java")
    entry = entry.covering(SHELL_GAMES)
    usage = [f"Build it with Java 8 or later:  javac -cp ConnectK.jar {file_name}"]
    code = sources.with_settings(_one_class(), entry)
    code = sources.with_tables(code, sources.string_array(entry, joint=" +"))
    source = stamped(sources.header(entry, "//", usage) + code, "//")
    return write_proven(entry, source, out, build, file_name)


def _one_class() -> str:
    """Nested classes cannot clash with those of other entries in the same folder."""
    player = sources.read_source("java/TeamAI.java")
    parts = "\n".join(sources.read_source(f"java/{name}.java") for name in _CLASSES)
    imports = sorted({line.strip() for line in _IMPORT.findall(player + parts)})
    nested = re.sub("(?m)^final class", "static final class", _IMPORT.sub("", parts))
    introduction, *_, code = _IMPORT.split(player)
    code = code.replace(_CLASSES_MARK, textwrap.indent(nested, "    "))
    return introduction + "\n".join(imports) + "\n\n" + code


def build(source: Path, folder: Path) -> Executable:
    """Beside stand-ins for the shell's classes."""
    find_tool(["javac"], "-version")
    find_tool(["java"], "-version")
    run_tool(["javac", "-d", folder, source, *(sources.ENGINES / "shell").rglob("*.java")])
    command = ("java", "-cp", str(folder.resolve()), "Shell", source.stem)
    return Executable("javac", command, (str(MOVE_MILLISECONDS),))
