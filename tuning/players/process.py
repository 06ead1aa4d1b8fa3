"""An outside program that may misbehave in any way, without harm to its controller."""

import contextlib
import os
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from typing import IO

from tuning.players.referee import CrashError, FloodError
from tuning.players.watchdog import Watchdog, kill_group

OUTPUT, ERRORS = range(2)
MAX_BYTES = {OUTPUT: 1 << 20, ERRORS: 1 << 26}  # for one answer
_LAST_WORDS = 200
_POLL_SECONDS = 0.02
_EXIT_SECONDS = 0.2


class Process:
    """Runs without a shell, in a process group of its own, so that its children end with it."""

    def __init__(
        self,
        command: Sequence[str],
        folder: str | None,
        variables: Mapping[str, str],
        watchdog: Watchdog,
    ) -> None:
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **variables},
                start_new_session=True,
            )
        except OSError as error:
            raise CrashError(f"could not start: {error.strerror}") from None
        self._watchdog = watchdog
        watchdog.watch(self._process.pid)
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._written = [0, 0]
        self._tails = [b"", b""]
        self._has_flooded, self._killed = False, threading.Event()
        self._deadline, self._stop = 0.0, threading.Event()
        # A thread for each pipe, because any of them can block for ever.
        self._threads = [
            threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True),
            threading.Thread(target=self._read, args=(self._process.stdout, OUTPUT), daemon=True),
            threading.Thread(target=self._read, args=(self._process.stderr, ERRORS), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def expect(self, deadline: float, stop: threading.Event) -> None:
        """Begin an exchange, in which `read_line` waits until that `time.monotonic()` or `stop`."""
        self._deadline, self._stop = deadline, stop

    def send(self, text: str) -> None:
        self._requests.put(text.encode(errors="replace"))

    def end_input(self) -> None:
        self._requests.put(None)

    def answered(self) -> None:
        """End an exchange. What it writes from now on counts toward the next one."""
        self._written = [0, 0]

    def read_line(self) -> str:
        """The next line that is not empty. Raises TimeoutError, CrashError or FloodError."""
        exited = None
        while not self._stop.is_set():
            if self._has_flooded:
                raise FloodError
            now = time.monotonic()
            try:
                line = self._lines.get(timeout=max(min(self._deadline - now, _POLL_SECONDS), 0))
            except queue.Empty:
                if now >= self._deadline:
                    break
                if exited is None and self._process.poll() is not None:
                    exited = now
                # A child of the program may keep the pipe open after the program itself is gone.
                if exited is None or now < exited + _EXIT_SECONDS:
                    continue
                line = None
            if line is None:
                self.close(_EXIT_SECONDS)
                raise CrashError(f"exited with status {self._process.returncode} before moving")
            if text := line.decode("utf-8-sig", errors="replace").strip():
                return text
        raise TimeoutError

    def last_words(self) -> str:
        """The end of its standard error, or else of its output, as one printable line."""
        tail = self._tails[ERRORS] or self._tails[OUTPUT]
        words = " ".join(tail.decode(errors="replace").split())
        return "".join(letter for letter in words if letter.isprintable())

    def has_just_said(self, text: str) -> bool:
        return any(text.encode() in tail for tail in self._tails)

    def close(self, patience: float = 0.0) -> None:
        """Give it that long to exit. Then kill it, and whatever it has started."""
        if not self._threads:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        kill_group(self._process.pid)
        self._watchdog.forget(self._process.pid)
        self._process.wait()
        self._killed.set()
        self.end_input()
        while self._threads:
            self._threads.pop().join(0.5)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (request := self._requests.get()) is not None:
                pipe.write(request)

    def _read(self, pipe: IO[bytes], stream: int) -> None:
        pending = b""
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._written[stream] += len(chunk)
                self._tails[stream] = (self._tails[stream] + chunk)[-_LAST_WORDS:]
                if self._written[stream] > MAX_BYTES[stream]:
                    self._has_flooded = True
                    self._killed.wait()  # unread, it blocks, and costs no more time or memory
                    return
                if stream == OUTPUT:
                    *lines, pending = (pending + chunk.replace(b"\r", b"\n")).split(b"\n")
                    for line in filter(None, lines):
                        self._lines.put(line)
        if stream == OUTPUT:
            self._lines.put(pending)
            self._lines.put(None)
