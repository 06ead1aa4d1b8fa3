"""Machine code for the kernels: when it is compiled, where it is kept, and how it is loaded.

The general build plays any board. A board's own build has the struct's FIXED fields as constants,
so its loops unroll and other rules' branches go. The two give the same results.
"""

import atexit
import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import CancelledError
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core.registry import cpu_target

from ck_engine.search.compiler.cache import read
from ck_engine.search.compiler.machine import target_machine
from ck_engine.search.structs import FIXED, NOT_FIXED

GENERAL = "general"
_PACKAGE = Path(__file__).parents[2]
# The kernels, and the files that they take constants from.
_SOURCES = (
    "search/**/*.py",
    "players/grad_sp.py",
    "game/rules.py",
    "game/packed.py",
    "evaluation/search_settings.py",
    "evaluation/states/board.py",
    "evaluation/states/columns.py",
    "evaluation/states/tuples.py",
    "evaluation/tables.py",
)
_POLL_SECONDS = 0.05


class Program:
    """The kernels of some modules, which are compiled together."""

    def __init__(self, *modules: str) -> None:
        self.modules = modules
        self._name = modules[0].rpartition(".")[2]
        self._builds: dict[str, Any] = {}  # None for a board that the cache does not have
        self._bitcode: bytes | None = None
        self.lock = threading.RLock()

    def find(self, board: str) -> Any:
        """A build from memory or the cache, or None. This never compiles."""
        if board not in self._builds:
            code = read(self._file(f"{board}.o"))
            self._builds.setdefault(board, code and _load(code))
        return self._builds[board]

    def build(
        self,
        board: str = GENERAL,
        fields: Mapping[str, int] | None = None,
        stop: threading.Event | None = None,
    ) -> Any:
        """Like `find`, but compiles if need be. Raises CancelledError once `stop` is set."""
        if self.find(board):
            return self.find(board)
        with self.lock:
            if not self.find(board):
                bitcode = self._lowered(stop)
                if fields:
                    _say(f"Compiling the engine for {board}, which takes a few seconds.")
                constants = fields or dict.fromkeys(FIXED, NOT_FIXED)
                words = [f"{name}={value}" for name, value in constants.items()]
                code = _compile("optimize", self._file(f"{board}.o"), words, bitcode, stop)
                self._builds[board] = _load(code)
        return self.find(board)

    def _lowered(self, stop: threading.Event | None) -> bytes:
        self._bitcode = self._bitcode or read(self._file("any.bc"))
        if not self._bitcode:
            _say("Compiling the engine, which takes up to half a minute; later runs skip this.")
            self._bitcode = _compile("lower", self._file("any.bc"), self.modules, b"", stop)
        return self._bitcode

    def _file(self, ending: str) -> Path:
        return cache_folder() / f"{self._name}-{ending}"


def hash_of(paths: Iterable[Path], *more: object) -> str:
    """Of the files' text, so that line endings make no difference."""
    texts = [path.read_text(encoding="utf-8") for path in sorted(paths, key=Path.as_posix)]
    return hashlib.sha256(repr([texts, more]).encode()).hexdigest()[:16]


@cache
def cache_folder() -> Path:
    """Named for all that decides the machine code, so that nothing in it is ever stale."""
    sources = [path for pattern in _SOURCES for path in _PACKAGE.glob(pattern)]
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    name = hash_of(sources, numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK"), processor)
    parent = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("ck-tuning", False)
    return Path(parent) / name


@cache
def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _compile(
    step: str, file: Path, words: Iterable[str], source: bytes, stop: threading.Event | None
) -> bytes:
    """In another process, which holds no lock of this one and can be ended at any moment."""
    command = [sys.executable, "-P", "-m", "ck_engine.search.compiler", step, str(file), *words]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(_PACKAGE.parent), *sys.path])}
    with tempfile.TemporaryFile() as given:
        given.write(source)
        given.seek(0)
        process = subprocess.Popen(
            command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
        )
    atexit.register(process.kill)  # a daemon thread never reaches its `finally`
    with process:
        try:
            output, errors = _wait(process, stop)
        finally:
            process.kill()
    if process.returncode:
        raise OSError(f"the engine did not compile: {errors.decode(errors='replace').strip()}")
    if read(file) is None:
        _say(
            f"Compiling will be repeated next time, since {file.parent} cannot be written. "
            "Set NUMBA_CACHE_DIR to a writable folder."
        )
    return output


def _wait(process: "subprocess.Popen[bytes]", stop: threading.Event | None) -> tuple[bytes, bytes]:
    while not (stop and stop.is_set()):
        try:
            return process.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue
    raise CancelledError


def _load(code: bytes) -> Any:
    cpu_target.target_context  # noqa: B018 (this tells LLVM where C's mathematics is)
    loader = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    loader.add_object_file(llvm.ObjectFileRef.from_data(code))
    loader.finalize_object()
    return loader
