"""A run's record: an append-only file of JSON lines, from which everything else derives."""

import copy
import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ck_engine import InputError

# A run of weights without snapshots is still format 1, which the first release can read.
FORMATS = (1, 2)
FILE_NAME = "record.jsonl"
LOCK_NAME = ".lock"

Event = dict[str, Any]

# The events, and the keys that each must have. docs/formats.md explains them.
_KEYS: dict[str, dict[str, Any]] = {
    "study": {"format": int, "study": dict, "identity": dict, "start": dict, "names": list},
    "leg": {"budget": int},
    "step": {"stage": str, "games": int, "seconds": int | float, "outcomes": list, "weights": list},
    "tuned": {"games": int, "weights": dict},
    "match": {"purpose": str, "label": str, "games": int, "match": dict},
    "done": {"games": int},
    "ablation": {"title": str, "games": int, "rows": list},
}


class RunRecord:
    """The events of a run. A last line without its line end was cut off, and does not count."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE_NAME
        self.events: list[Event] = []
        self._length = 0
        self._read()

    @property
    def games(self) -> int:
        """The tuning games played."""
        return max((step["games"] for step in self.of_kind("step")), default=0)

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    def until(self, count: int) -> "RunRecord":
        """The record as it was when it had that many events, for reading."""
        earlier = copy.copy(self)
        earlier.events = self.events[:count]
        return earlier

    def append(self, kind: str, **fields: Any) -> Event:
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
        return self.events[-1]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For this process alone. The system frees the lock if the process is killed."""
        with _lock(self.folder):
            known = len(self.events)
            self._read()
            if len(self.events) > known:
                raise InputError(f"another process is working on {self.folder}")
            yield

    def _read(self) -> None:
        """Take in the lines that are new."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._length)
            for number, line in enumerate(file, start=len(self.events) + 1):
                if line.endswith(b"\n"):
                    if line.strip():
                        self.events.append(self._parse(number, line))
                    self._length += len(line)

    def _parse(self, number: int, line: bytes) -> Event:
        try:
            event = json.loads(line)
            known = bool(self.events) or event["format"] in FORMATS
            whole = not known or self._is_whole(event)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            whole = False
        if not whole:
            raise InputError(
                f"{self.path}, line {number}: damaged; delete it and the lines after it to resume "
                "from there"
            )
        if not known:
            raise InputError(
                f"{self.path}: format {event['format']} is not known to this release, which reads "
                f"up to format {FORMATS[-1]}"
            )
        return event

    def _is_whole(self, event: Event) -> bool:
        kind = event["event"]
        if (kind == "study") == bool(self.events):  # it comes first, and only there
            return False
        if kind == "step":
            header = self.events[0]
            defense = [1, 1] if "parameters" in header["study"] else event["defense"]
            numbers = [*event["weights"], *defense]
            if len(numbers) != len(header["names"]) + 2 or not all(map(math.isfinite, numbers)):
                return False
        return all(isinstance(event[key], wanted) for key, wanted in _KEYS[kind].items())


@contextmanager
def writing(folder: Path) -> Iterator[RunRecord]:
    """The record, for this process alone."""
    with _lock(folder):
        yield RunRecord(folder)


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / LOCK_NAME, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working on {folder}") from None
    try:
        yield
    finally:
        lock.release()
