"""An outside program that may misbehave in any way, without harm to its controller."""

import os
import queue
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from ck_engine.background import in_background, settle, wait
from ck_engine.protocols import FALLBACK_NOTICE
from tuning.players.referee import CRASH, FLOOD, ForfeitError
from tuning.players.watchdog import Watchdog, family_of, kill, spawn

Result = TypeVar("Result")

_MAX_OUTPUT, _MAX_ERRORS = 1 << 20, 1 << 26  # bytes for one answer
_LAST_WORDS = 200
_EXIT_SECONDS = 0.2
_NOTICE = FALLBACK_NOTICE.encode()
_MARK = b"\0caught up\0"


class Process:
    """A running program. `send` and `read_line` may block for ever, so call them through `run`."""

    def __init__(
        self,
        command: Sequence[str],
        folder: str | None,
        variables: Mapping[str, str],
        watchdog: Watchdog,
    ) -> None:
        self._older = set(psutil.pids())
        errors, self._marks = os.pipe()
        environment = {**os.environ, **variables, watchdog.tag: "1"}
        try:
            self._process = spawn(
                command, stdout=subprocess.PIPE, stderr=self._marks, cwd=folder, env=environment
            )
        except OSError as error:
            os.close(errors)
            os.close(self._marks)
            raise ForfeitError(CRASH, f"could not start: {error.strerror}") from None
        self._watchdog = watchdog
        watchdog.watch(self._process.pid)
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._exit = in_background(self._process.wait)
        self._family: list[psutil.Process] = []
        self._lines = self._read_output()
        self._notices: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._output_size, self._has_flooded = 0, False
        self._last_output = self._last_errors = b""
        # One thread for all exchanges, since a thread for each would slow fast engines down.
        self._talks: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = (
            queue.SimpleQueue()
        )
        in_background(self._serve)
        in_background(lambda: self._read_errors(errors))

    def run(self, talk: Callable[[], Result], deadline: float, stop: threading.Event) -> Result:
        """The result of `talk`. Raises TimeoutError at that `time.monotonic()`, or at `stop`."""
        self._output_size = 0
        answer: Future[Result] = Future()
        self._talks.put((talk, answer))
        if not wait([answer, self._exit], deadline, stop):
            raise TimeoutError
        # A child of the program may keep the pipe open after the program itself is gone.
        if not (answer.done() or wait([answer], time.monotonic() + _EXIT_SECONDS)):
            raise self._fault()
        return answer.result()

    def send(self, text: str, is_last: bool = False) -> None:
        with suppress(OSError, ValueError):  # reading will tell that it has exited
            self._input.write(text.encode(errors="replace"))
        if is_last:
            self._input.close()

    def read_line(self) -> str:
        """The next line that is not empty."""
        return next(self._lines)

    def catch_up(self) -> bool:
        """Read its standard error so far. Returns whether ck-engine's fallback notice came."""
        # An answer can overtake its notice, so send a mark down the same pipe and wait for that.
        os.write(self._marks, _MARK)
        return self._notices.get()

    def ask_to_exit(self, goodbye: Callable[[], None]) -> None:
        # Once it has exited, nothing links it to a child in another session.
        self._family = family_of(self._process.pid, self._older)
        self._talks.put((goodbye, Future()))

    def close(self, deadline: float = 0.0, quotes_output: bool = True) -> str:
        """Give it until `deadline` to exit, then kill its family. Returns its last words."""
        wait([self._exit], deadline)
        kill([*self._family, *family_of(self._process.pid, self._older)])
        self._watchdog.forget(self._process.pid)
        self._process.kill()
        self._exit.result()
        self.catch_up()
        os.close(self._marks)
        self._talks.put(None)
        last = self._last_errors or (self._last_output if quotes_output else b"")
        words = " ".join(last.decode(errors="replace").split())
        return "".join(letter for letter in words if letter.isprintable())

    def _serve(self) -> None:
        with self._input, self._output:
            for talk, answer in iter(self._talks.get, None):
                settle(answer, talk)

    def _fault(self) -> ForfeitError:
        if self._has_flooded:
            return ForfeitError(FLOOD, "flooded its output")
        if not wait([self._exit], time.monotonic() + _EXIT_SECONDS):
            return ForfeitError(CRASH, "closed its output before moving")
        return ForfeitError(CRASH, f"exited with status {self._exit.result()} before moving")

    def _read_output(self) -> Iterator[str]:
        pending, chunk = b"", None
        while chunk != b"" and not self._has_flooded:
            chunk = self._output.read(1 << 16)
            self._output_size += len(chunk)
            self._has_flooded |= self._output_size > _MAX_OUTPUT
            self._last_output = (self._last_output + chunk)[-_LAST_WORDS:]
            *lines, pending = re.split(rb"[\r\n]", pending + (chunk or b"\n"))
            yield from filter(None, (line.decode("utf-8-sig", "replace").strip() for line in lines))
        raise self._fault()

    def _read_errors(self, pipe: int) -> None:
        size, has_notice = 0, False
        while chunk := os.read(pipe, 1 << 16):
            text, size = self._last_errors + chunk, size + len(chunk)
            has_notice |= _NOTICE in text
            self._last_errors = text.replace(_NOTICE, b"").replace(_MARK, b"")[-_LAST_WORDS:]
            if size > _MAX_ERRORS:
                self._has_flooded = True
                self._process.kill()
            if _MARK in text:
                self._notices.put(has_notice)
                size, has_notice = 0, False
        os.close(pipe)
