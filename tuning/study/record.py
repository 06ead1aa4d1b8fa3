"""A run's record: an append-only file of JSON lines, from which everything else derives."""

import copy
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ck_engine import InputError

FORMAT = 1
FILE_NAME = "record.jsonl"
LOCK_NAME = ".lock"

Event = dict[str, Any]

# The events, and the keys that each must have. docs/formats.md explains them.
_KEYS = {
    "study": {"format", "study", "identity", "start", "names"},
    "leg": {"budget"},
    "step": {"stage", "games", "seconds", "outcomes", "weights", "defense"},
    "tuned": {"games", "weights"},
    "match": {"purpose", "label", "games", "match"},
    "done": {"games"},
    "ablation": {"title", "games", "rows"},
}


class Record:
    """The events of a run. A last line without its line end was cut off, and does not count."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.events: list[Event] = []
        self._length = 0
        if self.path.exists():
            self._read()

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    def until(self, count: int) -> "Record":
        """The record as it was when it had that many events, for reading."""
        earlier = copy.copy(self)
        earlier.events = self.events[:count]
        return earlier

    def append(self, kind: str, **fields: Any) -> None:
        """Returns only when the event is on disk. The caller holds the lock."""
        line = json.dumps({"event": kind, **fields}, separators=(",", ":")).encode() + b"\n"
        try:
            with self.path.open("ab") as file:
                file.truncate(self._length)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._length += len(line)
        self.events.append(json.loads(line))

    def _read(self) -> None:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if line.endswith(b"\n"):
                    self.events.append(self._parse(number, line))
                    self._length += len(line)

    def _parse(self, number: int, line: bytes) -> Event:
        try:
            event = json.loads(line)
            version = event["format"] if number == 1 else FORMAT
            whole = version != FORMAT or (
                _KEYS[event["event"]] <= event.keys()
                and (event["event"] == "study") == (number == 1)
            )
        except (ValueError, KeyError, TypeError, RecursionError):
            whole = False
        if not whole:
            raise InputError(
                f"{self.path}, line {number}: damaged; delete it and the lines after it to resume "
                "from there"
            )
        if version != FORMAT:
            raise InputError(
                f"{self.path}: format {version} is not known to this release, which reads format "
                f"{FORMAT}"
            )
        return event


@contextmanager
def writing(folder: Path) -> Iterator[Record]:
    """The record, for this process alone. The system frees the lock if the process is killed."""
    lock = FileLock(folder / LOCK_NAME, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working on {folder}") from None
    try:
        yield Record(folder)
    finally:
        lock.release()
