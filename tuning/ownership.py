"""The guard of users' files: a file is replaced only if we wrote it and nobody has edited it.

The checksum of each file that we write is listed in a hidden file in the same folder. The files
that a run or a match keeps in its own folder do not pass through here.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ck_engine.errors import InputError
from ck_engine.text import MEGABYTE, checksum, replacing

_LIST_NAME = ".ck-export"
_LARGEST = 500 * MEGABYTE  # a larger file is refused without being read


def check_replaceable(path: Path, force: bool, content: str | bytes = b"") -> None:
    """Refuse if writing `content`, where that is known yet, would destroy anyone's work."""
    if path.parent.is_file():
        raise InputError(f"{path.parent}: expected a folder to write {path.name} in")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: expected the name of a file to write")
    if force or not path.exists():
        return
    harmless = {_checksum(b""), _checksum(content), *_listed_beside(path)}
    if path.stat().st_size > _LARGEST or _checksum(path.read_bytes()) not in harmless:
        raise InputError(
            f"{path} was edited, or ck has no record of writing it; write elsewhere, or give "
            "--force (force=True in Python)"
        )


def write_files(files: Mapping[Path, str | bytes], force: bool) -> None:
    """Write the files, unless one of them is refused."""
    for path, content in files.items():
        check_replaceable(path, force, content)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(_as_bytes(content))
        if (written := _checksum(content)) not in _listed_beside(path):
            # Appending lets commands share a folder. If that fails, the file is merely kept later.
            with suppress(OSError), path.with_name(_LIST_NAME).open("a", encoding="ascii") as file:
                file.write(f"{written}\n")


def _listed_beside(path: Path) -> list[str]:
    try:
        return path.with_name(_LIST_NAME).read_text(encoding="latin-1").split()
    except OSError:
        return []


def _checksum(content: str | bytes) -> str:
    """Line ends do not count, since version control may convert them."""
    return checksum(_as_bytes(content).replace(b"\r\n", b"\n"))


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
