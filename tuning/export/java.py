"""One Java 8 file: engines/java/TeamAI.java with the other classes and the tables inside it."""

import re
import textwrap
from pathlib import Path

from ck_engine import InputError
from tuning.export.entry import SHELL_GAMES, Entry, Exported
from tuning.export.proof import MOVE_MILLISECONDS, Executable, find_tool, run_tool
from tuning.export.sources import ENGINES, read_source, write_source

_CLASSES = (
    *("Game", "Settings", "Tables", "Reader", "Board", "Budget"),
    *("MoveList", "Threats", "Memory", "Search", "Data"),
)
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
        out /= file_name
    if out.name != file_name:
        raise InputError(f"{out}: the class {entry.name} must be in {file_name}; set its --name")
    usage = f"Build it with Java 8 or later:  javac -cp ConnectK.jar {file_name}"
    return write_source(entry.covering(SHELL_GAMES), out, _one_class(), ".java", usage, build)


def _one_class() -> str:
    """Nested classes cannot clash with those of other entries in the same folder."""
    player = read_source("java/TeamAI.java")
    parts = "\n".join(read_source(f"java/{name}.java") for name in _CLASSES)
    imports = sorted({line.strip() for line in _IMPORT.findall(player + parts)})
    nested = re.sub("(?m)^final class", "static final class", _IMPORT.sub("", parts))
    introduction, *_, code = _IMPORT.split(player)
    code = code.replace(_CLASSES_MARK, textwrap.indent(nested, "    "))
    return introduction + "\n".join(imports) + "\n\n" + code


def build(source: Path) -> Executable:
    """Build it beside stand-ins for the shell's classes."""
    javac, java = find_tool(["javac"], "-version"), find_tool(["java"], "-version")
    run_tool([javac, "-d", source.parent, source, *(ENGINES / "shell").rglob("*.java")])
    command = (java, "-cp", str(source.parent), "Shell", source.stem)
    return Executable(javac, command, (str(MOVE_MILLISECONDS),))
