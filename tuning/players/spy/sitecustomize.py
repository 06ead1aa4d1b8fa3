"""Notes which of the user's files Python code reads.

An outside engine's Python runs this file as it starts, if this folder is on its PYTHONPATH. That
Python may be any version, with nothing installed.
"""

import os
import sys
from contextlib import suppress
from importlib.util import source_from_cache

LIST_VARIABLE = "CK_FILES_READ"  # names the file in which an engine lists them
_TOOLKIT = os.path.abspath(os.path.join(__file__, *[os.pardir] * 4))
_LIBRARIES = [os.path.dirname(os.__file__), "/dev", "/proc", "/sys"]
_LIBRARIES += [os.path.join(_TOOLKIT, name) for name in ("tuning", "ck_engine")]


class Reads:
    """`files` gathers those that are opened inside, and says whether each was only ever read."""

    listening: "list[Reads]" = []  # noqa: RUF012
    is_hooked = False

    def __init__(self) -> None:
        self.files: dict[str, bool] = {}

    def __enter__(self) -> None:
        if not Reads.is_hooked:
            sys.addaudithook(_hear)
        Reads.is_hooked = True
        self.listening.append(self)

    def __exit__(self, *details: object) -> None:
        self.listening.remove(self)

    def note(self, path: str, is_read: bool) -> None:
        self.files[path] = is_read and self.files.get(path, True)


def is_library(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return is_installed or path.startswith(tuple(folder + os.sep for folder in _LIBRARIES))


def _hear(event: str, details: tuple) -> None:
    if event == "open" and Reads.listening and not isinstance(details[0], int):
        path = os.path.abspath(os.fsdecode(details[0]))
        is_written = details[2] & (os.O_WRONLY | os.O_RDWR) or set(details[1] or "") & set("wax+")
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = source_from_cache(path)
        if not is_library(path):
            Reads.listening[-1].note(path, not is_written)


class _Listed(Reads):
    def __init__(self, path: str) -> None:
        self._list = os.open(path, os.O_WRONLY | os.O_APPEND)

    def note(self, path: str, is_read: bool) -> None:
        os.write(self._list, os.fsencode(f"{is_read:d}{path}\n"))


if __name__ == "sitecustomize":
    _Listed(os.environ[LIST_VARIABLE]).__enter__()
