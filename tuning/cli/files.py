"""Checks on the files that a command will write."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ck_engine.errors import InputError
from ck_engine.text import MEGABYTE

# What a folder is read for, when it is a run.
_SOURCES = ("weights.json", "parameters.json", "record.jsonl", "start.json", "study.toml")
_MOST_READ = 32 * MEGABYTE

Force = Annotated[bool, typer.Option("--force", help="Replace a file that ck did not write.")]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another.

    An input is a path, a run folder or a player string. Anything else, such as None, is skipped.
    """
    paths = [path for path in outputs if path]
    if not paths:
        return
    names = [str(name) for name in inputs if isinstance(name, str | Path)]
    sources = [file for name in names for file in _files_of(name)]
    for number, path in enumerate(paths):
        check_writable(path)
        if any(_is_same(path, source) for source in sources):
            raise InputError(f"{path} is an input of this command; write to another file")
        if any(_is_same(path, other) for other in paths[:number]):
            raise InputError(f"{path} is named for two outputs")


def check_ours(path: Path | None, written: str, force: bool) -> None:
    """Refuse to replace a file, unless it has the pattern of one that we have `written`."""
    if force or not path or not os.path.isfile(path):
        return
    with path.open(encoding="latin-1") as file:  # any bytes, since it may be a picture
        content = file.read(_MOST_READ)
    if content and not re.match(written, content):
        raise InputError(f"{path} was not written by this command; to replace it, give --force")


def check_writable(path: Path | None) -> None:
    # A file is replaced by a draft from beside it, so its folder must be writable too.
    if path is None:
        return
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
