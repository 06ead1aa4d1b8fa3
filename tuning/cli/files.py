"""Checks on the files that a command will write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from ck_engine.errors import InputError
from tuning.ownership import check_replaceable

# What a folder is read for, when it is a run.
_SOURCES = ("weights.json", "parameters.json", "record.jsonl", "start.json", "study.toml")

Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that was edited, or that ck did not write.")
]


def check_outputs(
    outputs: Sequence[Path | None],
    inputs: Iterable[object],
    force: bool,
    folder: Path | None = None,
) -> None:
    """Refuse, before any work, what `check_places` refuses, and a file that must be kept."""
    check_places(outputs, inputs, folder)
    for path in filter(None, outputs):
        check_replaceable(path, force)


def check_places(
    outputs: Sequence[Path | None], inputs: Iterable[object], folder: Path | None = None
) -> None:
    """Refuse an output that cannot be written, is an input, or is named twice.

    The command will make `folder`. An input is a path, a run folder or a player string. None is
    skipped everywhere.
    """
    paths = [path for path in outputs if path]
    names = [str(name) for name in inputs if paths and isinstance(name, str | Path)]
    sources = [file for name in names for file in _files_of(name)]
    for number, path in enumerate(paths):
        if path.parent != folder or folder.exists():
            _check_writable(path)
        if any(_is_same(path, source) for source in sources):
            raise InputError(f"{path} is an input of this command; write to another file")
        if any(_is_same(path, other) for other in paths[:number]):
            raise InputError(f"{path} is named for two outputs; give each its own file")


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
