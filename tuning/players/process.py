"""An outside program that may misbehave in any way, without harm to its controller."""

import contextlib
import os
import queue
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

import psutil

from ck_engine.protocols import FALLBACK_NOTICE
from tuning.players.referee import CrashError, FloodError
from tuning.players.watchdog import Watchdog, family_of, kill, spawn

OUTPUT, ERRORS = range(2)
MAX_BYTES = {OUTPUT: 1 << 20, ERRORS: 1 << 26}  # for one answer
_LAST_WORDS = 200
_POLL_SECONDS = 0.02
_EXIT_SECONDS = 0.2
_NOTICE = FALLBACK_NOTICE.encode()
_MARK = b"\0end of exchange\0"


class Process:
    """Runs without a shell, in a process group of its own, so that its children end with it."""

    def __init__(
        self,
        command: Sequence[str],
        folder: str | None,
        variables: Mapping[str, str],
        watchdog: Watchdog,
    ) -> None:
        self._older = set(psutil.pids())
        self._family: list[psutil.Process] = []
        errors, self._marks = os.pipe()
        try:
            self._process = spawn(
                command,
                bufsize=0,
                stdout=subprocess.PIPE,
                stderr=self._marks,
                cwd=folder,
                env={**os.environ, **variables, watchdog.tag: "1"},
            )
        except OSError as error:
            os.close(errors)
            os.close(self._marks)
            raise CrashError(f"could not start: {error.strerror}") from None
        self._watchdog = watchdog
        watchdog.watch(self._process.pid)
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._written = [0, 0]
        self._tails = [b"", b""]
        self._has_flooded = False
        self._notices: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._deadline, self._stop = 0.0, threading.Event()
        # A thread for each pipe, because any of them can block for ever.
        self._threads = [
            threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True),
            threading.Thread(target=self._read_output, args=(self._process.stdout,), daemon=True),
            threading.Thread(
                target=self._read_errors, args=(os.fdopen(errors, "rb", 0),), daemon=True
            ),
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

    def end_exchange(self) -> bool:
        """Returns whether it gave ck-engine's notice of a fallback move on standard error."""
        # The answer can overtake the notice, so send a mark down the same pipe and wait for that.
        os.write(self._marks, _MARK)
        has_notice = self._notices.get()
        self._written = [0, 0]
        return has_notice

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
            if self._has_flooded:
                raise FloodError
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

    def close(self, patience: float = 0.0) -> None:
        """Give it that long to exit. Then kill it, and whatever it has started."""
        if not self._threads:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._kill()
        self._watchdog.forget(self._process.pid)
        self._process.wait()
        os.close(self._marks)
        self.end_input()
        while self._threads:
            self._threads.pop().join(0.5)

    def note_family(self) -> None:
        """Once it has exited, nothing links it to a child in another session."""
        self._family += family_of(self._process.pid, self._older)

    def _kill(self) -> None:
        self.note_family()
        kill(self._family)
        self._process.kill()

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (request := self._requests.get()) is not None:
                pipe.write(request)

    def _read_output(self, pipe: IO[bytes]) -> None:
        pending = b""
        for chunk in self._chunks(pipe, OUTPUT):
            self._tails[OUTPUT] = (self._tails[OUTPUT] + chunk)[-_LAST_WORDS:]
            *lines, pending = (pending + chunk.replace(b"\r", b"\n")).split(b"\n")
            for line in filter(None, lines):
                self._lines.put(line)
        self._lines.put(pending)
        self._lines.put(None)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        has_notice = False
        for chunk in self._chunks(pipe, ERRORS):
            text = self._tails[ERRORS] + chunk
            has_notice |= _NOTICE in text
            self._tails[ERRORS] = text.replace(_NOTICE, b"").replace(_MARK, b"")[-_LAST_WORDS:]
            if _MARK in text:
                self._notices.put(has_notice)
                has_notice = False

    def _chunks(self, pipe: IO[bytes], stream: int) -> Iterator[bytes]:
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._written[stream] += len(chunk)
                if self._written[stream] > MAX_BYTES[stream] and not self._has_flooded:
                    self._has_flooded = True
                    self._kill()
                if stream == ERRORS or not self._has_flooded:
                    yield chunk
