"""Ends outside engines when their controller is killed and cannot.

Run as a program, this file reads process ids: N when an engine starts, and -N when it has ended.
Its input closes when the controller dies, in whatever way, and it then kills those that are left.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading


def kill_group(pid: int) -> None:
    """Kill a process that leads a group of its own, and its descendants."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


class Watchdog:
    """The controller's end. The program starts when there is first something to watch."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def watch(self, pid: int) -> None:
        with self._lock:
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-I", "-S", __file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._tell(pid)

    def forget(self, pid: int) -> None:
        self._tell(-pid)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None

    def _tell(self, number: int) -> None:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.write(b"%d\n" % number)


def _guard() -> None:
    running = set()
    for number in map(int, sys.stdin):
        if number > 0:
            running.add(number)
        else:
            running.discard(-number)
    for pid in running:
        kill_group(pid)


if __name__ == "__main__":
    _guard()
