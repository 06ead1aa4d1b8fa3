"""One C++98 file: engines/cpp/main.cpp with its headers and the tables filled in."""

import re
from pathlib import Path

from tuning.export import VENUES
from tuning.export.entry import SHELL_GAMES, Entry, Exported
from tuning.export.proof import MOVE_MILLISECONDS, Executable, find_tool, run_tool
from tuning.export.sources import read_source, write_source

_GAMES = (*SHELL_GAMES, *VENUES["gomocup"].games, *VENUES["2c2"].games)
_PROTOCOLS = "tournaments.h"


def export(entry: Entry, out: Path) -> Exported:
    """`out` is the file, or a folder for it: a compiler needs the suffix."""
    if not out.suffix and not out.is_file():
        out /= f"{entry.name}.cpp"
    usage = (
        f"Build it with any C++ compiler:  g++ THIS_FILE.cpp -o {entry.name}\n"
        "For Gomocup, export with --venue gomocup to stay within its limit on size.\n"
        f"Call that program pbrain-{entry.name}64.exe, and link it with -static -s."
    )
    return write_source(entry.covering(_GAMES), out, one_file(_PROTOCOLS), ".cpp", usage, build)


def one_file(*protocols: str) -> str:
    """main.cpp with its headers filled in, and with these in place of the usual protocols."""
    main = read_source("cpp/main.cpp").replace(_PROTOCOLS, '"\n#include "'.join(protocols))
    return re.sub(
        r'#include "(\w+\.h)"\n+', lambda name: read_source(f"cpp/{name[1]}") + "\n", main
    )


def build(source: Path) -> Executable:
    """Build it with no options, as a judge would."""
    compiler = find_tool(["g++", "clang++", "c++"], "--version")
    program = source.with_suffix(".exe")
    run_tool([compiler, source, "-o", program])
    return Executable(compiler, (str(program),), ("--time", str(MOVE_MILLISECONDS / 1000)))
