"""One C++98 file: engines/cpp/main.cpp with its headers and the tables filled in."""

import re
from pathlib import Path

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

_COMPILERS = ("g++", "clang++", "c++")
_GAMES = (*SHELL_GAMES, "15x15k5-nogravity", "20x20k5-nogravity", "8x7-2c2")


def export(entry: Entry, out: Path) -> Exported:
    """`out` is the file, or a folder for it: a compiler needs the suffix."""
    if not out.suffix and not out.is_file():
        out /= f"{entry.name}.cpp"
    check_file_name(out, ".cpp")
    entry = entry.covering(_GAMES)
    usage = [
        f"Build it with any C++ compiler:  g++ THIS_FILE.cpp -o {entry.name}",
        f"For Gomocup, call the program pbrain-{entry.name}64.exe, and link it with -static -s.",
    ]
    code = re.sub(
        r'#include "(\w+\.h)"\n+',
        lambda found: sources.read_source(f"cpp/{found[1]}") + "\n",
        sources.read_source("cpp/main.cpp"),
    )
    code = sources.with_settings(code, entry)
    code = sources.with_tables(code, sources.string_array(entry, joint=""))
    source = stamped(sources.header(entry, "//", usage) + code, "//")
    return write_proven(entry, source, out, build, "entry.cpp")


def build(source: Path, folder: Path) -> Executable:
    """As a judge would: with no options."""
    compiler = find_tool(_COMPILERS, "--version")
    program = folder.resolve() / "entry.exe"
    run_tool([compiler, source, "-o", program])
    return Executable(compiler, (str(program),), ("--time", str(MOVE_MILLISECONDS / 1000)))
