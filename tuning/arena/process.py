"""An outside program that may misbehave in any way, without harm to its controller."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import IO

from tuning.arena.referee import ForfeitError

MAX_OUTPUT = 1 << 20  # bytes a move, on standard output
MAX_ERROR_OUTPUT = 1 << 26
_LAST_WORDS = 200
_POLL_SECONDS = 0.02


class Process:
    """Runs without a shell, in a process group of its own, so that its children end with it."""

    def __init__(self, command: Sequence[str]) -> None:
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ForfeitError(f"could not start: {error.strerror}") from None
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._written = [0, 0]
        self._tails = [b"", b""]
        # A thread for each pipe, because any of them can block for ever.
        self._threads = [
            threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True),
            threading.Thread(target=self._read, args=(self._process.stdout, 0), daemon=True),
            threading.Thread(target=self._read, args=(self._process.stderr, 1), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def send(self, line: str, last: bool = False) -> None:
        self._written = [0, 0]
        self._requests.put(line.encode() + b"\n")
        if last:
            self._requests.put(None)

    def read_line(self, deadline: float, stop: threading.Event) -> str:
        """Raises ForfeitError if the program exits or floods, and TimeoutError at the deadline."""
        exited = None
        while True:
            now = time.monotonic()
            if self._written[0] > MAX_OUTPUT or self._written[1] > MAX_ERROR_OUTPUT:
                raise self.forfeit("flooded its output")
            if stop.is_set():
                raise self.forfeit("was stopped")
            try:
                line = self._lines.get(timeout=max(min(deadline - now, _POLL_SECONDS), 0))
            except queue.Empty:
                if now >= deadline:
                    raise TimeoutError from None
                # A child of the program may keep the pipe open after the program itself is gone.
                exited = exited or (now if self._process.poll() is not None else None)
                if not exited or now < exited + 10 * _POLL_SECONDS:
                    continue
                line = None
            if line is None:
                self.close(patience=0.2)
                raise self.forfeit(f"exited with status {self._process.returncode} before moving")
            return line.decode("utf-8-sig", errors="replace")

    def forfeit(self, reason: str) -> ForfeitError:
        self.close()
        words = " ".join((self._tails[1] or self._tails[0]).decode(errors="replace").split())
        return ForfeitError(reason, "".join(letter for letter in words if letter.isprintable()))

    def close(self, patience: float = 0.0) -> None:
        if not self._threads:
            return
        self._requests.put(None)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if sys.platform == "win32":
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True
            )
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        while self._threads:
            self._threads.pop().join(0.5)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (request := self._requests.get()) is not None:
                pipe.write(request)

    def _read(self, pipe: IO[bytes], number: int) -> None:
        pending = b""
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._written[number] += len(chunk)
                self._tails[number] = (self._tails[number] + chunk)[-_LAST_WORDS:]
                if number == 0 and self._written[0] <= MAX_OUTPUT:
                    *lines, pending = (pending + chunk).split(b"\n")
                    for line in lines:
                        self._lines.put(line)
        if number == 0:
            if pending:
                self._lines.put(pending)
            self._lines.put(None)
