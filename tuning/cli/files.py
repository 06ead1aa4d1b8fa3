"""Checks on the files that a command will write."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ck_engine.errors import InputError
from ck_engine.text import MEGABYTE

# What a folder is read for, when it is a run.
_SOURCES = ("weights.json", "parameters.json", "record.jsonl", "start.json", "study.toml")
_MOST_READ = 32 * MEGABYTE
ANY = ""  # as a pattern, for a file that has a guard of its own

_VERSION = r"\d+\.\d+\.\d+"
_CONDITIONS = rf"[^\n]*[Vv]ersion:\s{_VERSION}"
# Our own files, from their first line on: a paper or a note that only includes one is not ours.
_WRITTEN = {
    ".txt": rf"(.+\n)+{_CONDITIONS}.*(\n.+)*\n?\Z",
    ".csv": rf"(?=.*,(game|positions),).*,version\n(.*,{_VERSION}|\Z)",
    ".md": rf"\*\*.*\*\*\n\n(\|.*\n)+\n{_CONDITIONS}",
    ".tex": r"(?s)% Needs \\usepackage\{booktabs(?!.*\{document\}).*\\end\{(long)?table\}\n\Z",
    # The default plots of 0.1.0 are known by their size alone: 1280 by 760 pixels.
    ".png": r"(?s)\x89PNG.{,60}(Software\0ck-tuning |IHDR\0\0\x05\0\0\0\x02\xf8.{,30}Matplotlib)",
    ".svg": r"(?s)<\?xml[^>]*>\n<!DOCTYPE svg.{,2000}<dc:title>ck-tuning ",
    ".pdf": r"(?s)%PDF-1\.4\n%\xac\xdc \xab\xba.*/Creator \(ck-tuning ",
}

Force = Annotated[bool, typer.Option("--force", help="Replace a file that ck did not write.")]


def check_outputs(
    results: Iterable[Path | None],
    inputs: Iterable[object],
    force: bool,
    others: Mapping[Any, str] = {},
    folder: Path | None = None,
) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another.

    `results` are tables and plots. `others` gives each further file the pattern by which an earlier
    one of ours is known. The command will make `folder`. An input is a path, a run folder or a
    player string. None is skipped everywhere.
    """
    outputs = [(path, _WRITTEN[path.suffix.lower()]) for path in results if path]
    outputs += [(path, written) for path, written in others.items() if path]
    names = [str(name) for name in inputs if outputs and isinstance(name, str | Path)]
    sources = [file for name in names for file in _files_of(name)]
    for number, (path, _) in enumerate(outputs):
        if path.parent != folder or folder.exists():
            _check_writable(path)
        if any(_is_same(path, source) for source in sources):
            raise InputError(f"{path} is an input of this command; write to another file")
        if any(_is_same(path, other) for other, _ in outputs[:number]):
            raise InputError(f"{path} is named for two outputs; give each its own file")
    for path, written in outputs:
        if not force and os.path.isfile(path) and not _is_ours(path, written):
            raise InputError(f"{path} was not written by this command; to replace it, give --force")


def _is_ours(path: Path, written: str) -> bool:
    with path.open(encoding="latin-1") as file:  # any bytes, since it may be a picture
        content = file.read(_MOST_READ)
    return not content or bool(re.match(written, content))


def _check_writable(path: Path) -> None:
    # A file is replaced by a draft from beside it, so its folder must be writable too.
    if not (os.path.isdir(path.parent) and os.access(path.parent, os.W_OK)):
        raise InputError(f"cannot write to {path}: its folder is missing or read-only")
    if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
        raise InputError(f"cannot write to {path}: it is read-only, or not a plain file")


def _files_of(text: str) -> list[str | Path]:
    from ck_engine import Limit
    from tuning.players.heuristic import HEURISTIC_FORM
    from tuning.players.outside import FORM, outside_player

    if FORM.fullmatch(text):
        return [*outside_player(text, None, Limit()).files]
    if heuristic := HEURISTIC_FORM.fullmatch(text):
        return [os.path.expanduser(heuristic[1].rpartition(":")[0].strip())]
    names = [os.path.expanduser(name) for name in (text, text.rpartition("@")[0]) if name]
    folders = filter(os.path.isdir, names)
    return [*names, *(os.path.join(folder, name) for folder in folders for name in _SOURCES)]


def _is_same(path: Path, other: str | Path) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return os.path.samefile(path, other)
    return isinstance(other, Path) and path.resolve() == other.resolve()
