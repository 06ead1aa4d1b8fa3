"""Starts and ends the processes of outside engines, also when their controller is killed.

Run as a program, this file reads process ids: N when an engine starts, and -N when it has ended.
Its input closes when the controller dies, in whatever way, and it then kills those that are left.
"""

import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import psutil


def spawn(command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a program without a shell, and out of the reach of the terminal's Ctrl-C."""
    on_windows = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=on_windows,
        **options,
    )


def family_of(engine: int, older: Collection[int] = ()) -> list[psutil.Process]:
    """The processes in an engine's session, and their descendants. `older` ids need no look."""
    ids, parents = {engine}, {}
    for pid in set(psutil.pids()).difference(older):
        with suppress(psutil.Error, OSError):
            if hasattr(os, "getsid") and os.getsid(pid) == engine:
                ids.add(pid)
            else:
                parents[pid] = psutil.Process(pid).ppid()
    while children := {pid for pid, parent in parents.items() if parent in ids} - ids:
        ids |= children
    return list(_processes(ids))


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class Watchdog:
    """The controller's end. The program starts when there is first something to watch."""

    def __init__(self) -> None:
        # Engines get this environment variable, and so does any daemon that they start.
        self.tag = f"CK_ENGINE_{uuid.uuid4().hex.upper()}"
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def start(self) -> None:
        """From now on, no process with the tag outlives this one."""
        with self._lock:
            self._process = self._process or spawn(
                [sys.executable, "-P", __file__, self.tag],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def watch(self, pid: int) -> None:
        self.start()
        self._tell(pid)

    def forget(self, pid: int) -> None:
        self._tell(-pid)

    def close(self) -> None:
        if self._process:
            _kill_tagged(self.tag)
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _tell(self, number: int) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(b"%d\n" % number)


def _kill_tagged(tag: str) -> None:
    """Daemons last until the match ends, since engines may share one, such as Wine's server."""
    for process in _processes(psutil.pids()):
        with suppress(psutil.Error, OSError):
            if tag in process.environ():
                process.kill()


def _processes(ids: Iterable[int]) -> Iterator[psutil.Process]:
    for pid in ids:
        with suppress(psutil.Error):
            yield psutil.Process(pid)


def _guard(tag: str) -> None:
    running = set()
    for number in map(int, sys.stdin):
        if number > 0:
            running.add(number)
        else:
            running.discard(-number)
    if os.name == "posix":  # where `env -i` drops the tag, and a parent's id is never stale
        kill(process for pid in running for process in family_of(pid))
    _kill_tagged(tag)


if __name__ == "__main__":
    _guard(sys.argv[1])
