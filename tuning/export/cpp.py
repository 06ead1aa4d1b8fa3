"""One C++98 file: engines/cpp/main.cpp with its headers and the tables filled in."""

import re
import shutil
from pathlib import Path

from tuning.export import sources
from tuning.export.entry import Entry, Exported, check_file_name
from tuning.export.proof import (
    MOVE_MILLISECONDS,
    Executable,
    MissingToolError,
    run_tool,
    write_proven,
)

_COMPILERS = ("g++", "clang++", "c++")


def export(entry: Entry, out: Path) -> Exported:
    """`out` is the file, or a folder for it: a compiler needs the suffix."""
    if not out.suffix and not out.is_file():
        out /= f"{entry.name}.cpp"
    check_file_name(out, ".cpp")
    usage = [
        f"Build it with any C++ compiler:  g++ THIS_FILE.cpp -o {entry.name}",
        f"For Gomocup, call the program pbrain-{entry.name}64.exe, and link it with -static.",
    ]
    code = re.sub(
        r'#include "(\w+\.h)"\n+',
        lambda found: sources.read_source(f"cpp/{found[1]}") + "\n",
        sources.read_source("cpp/main.cpp"),
    )
    code = sources.with_settings(code, entry)
    code = sources.with_tables(code, sources.string_array(entry, joint=""))
    return write_proven(entry, sources.header(entry, "//", usage) + code, out, build, "entry.cpp")


def build(source: Path, folder: Path) -> Executable:
    """As a judge would: with no options."""
    compiler = next(filter(shutil.which, _COMPILERS), None)
    if compiler is None:
        raise MissingToolError("there is no g++ on the PATH")
    program = folder.resolve() / "entry.exe"
    run_tool([compiler, source, "-o", program])
    return Executable(compiler, (str(program),), ("--time", str(MOVE_MILLISECONDS / 1000)))
