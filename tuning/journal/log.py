"""The log that a match or a run resumes from: a file of JSON lines that only ever grows."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ck_engine import InputError
from ck_engine.errors import writing

Entry = dict[str, Any]

LOCK_NAME = ".lock"
# What reading JSON of the wrong shape can raise.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class UnknownFormatError(InputError):
    """A later release wrote the file."""


class Journal:
    """A last line without its line end was cut off by a kill, and does not count."""

    holds: str  # what it is the journal of, for messages

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self._length = 0  # of the whole lines, in bytes
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file, not a folder")
        for number, line in enumerate(self._unread_lines(), start=1):
            self._length += len(line)
            try:
                if text := line.decode("utf-8-sig").strip():
                    self._take(json.loads(text))
            except UnknownFormatError:
                raise
            except DAMAGE:
                raise InputError(
                    f"{path}, line {number}: damaged; delete it and the lines after it to resume "
                    "from there"
                ) from None

    def _take(self, entry: Entry) -> None:
        """Keep an entry that was read, or raise one of DAMAGE."""
        raise NotImplementedError

    def write(self, entry: Entry, sync: bool = True) -> Entry:
        """Add an entry, under the lock, and return it as it will be read back.

        The entry then survives a kill. With `sync` it also survives a power cut.
        """
        line = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        with writing(self.path), self.path.open("ab") as file:
            if file.tell() != self._length:  # truncating costs more than the writing
                file.truncate(self._length)
            file.write(line)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        self._length += len(line)
        return json.loads(line)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process alone. The system frees it if the process is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / LOCK_NAME, timeout=0)
        busy = InputError(f"another process is working on {self.folder}")
        try:
            lock.acquire()
        except Timeout:
            raise busy from None
        try:
            if any(self._unread_lines()):
                raise busy
            yield
        finally:
            lock.release()

    def check_free(self, *names: str) -> None:
        """Refuse to begin in a folder that has other work's files with these names or patterns."""
        for path in (path for name in names for path in self.folder.glob(name)):
            raise InputError(
                f"{self.folder} already has a {path.name} that is not from this {self.holds}; "
                "choose another folder"
            )

    def differs(self, how: str) -> InputError:
        return InputError(
            f"{self.folder} holds a different {self.holds}: {how}; choose another folder"
        )

    def _unread_lines(self) -> Iterator[bytes]:
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(self._length)
                yield from (line for line in file if line.endswith(b"\n"))
