"""How kernels are compiled and cached."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import event
from numba.misc.appdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
# The kernels, and the files that they take constants from.
_KERNEL_SOURCES = (
    "search/**/*.py",
    "players/grad_sp.py",
    "game/rules.py",
    "game/packed.py",
    "evaluation/states/board.py",
    "evaluation/states/columns.py",
    "evaluation/tables.py",
)
_CONFIG: Any = numba.config
_njit: Any = numba.njit
# Casts and signature types for kernels. To a type checker, every machine integer is just an int.
int64: Any = types.int64
uint64: Any = types.uint64
uint32: Any = types.uint32
uint16: Any = types.uint16
# A plain 1 or 2 would make an unsigned index signed, and cost a check for negative ones.
ONE, TWO = uint64(1), uint64(2)
# Kernels never allocate, and reference counting (`_nrt`) would cost a recursive search 3x.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def inlined(function: Function) -> Function:
    """A kernel's helper: compiled into its callers, and cached with them."""
    return cast(Function, _njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Like `inlined`, for a helper that is too large or too rarely called to copy around."""
    # Left unsaid, `forceinline` would be inherited from the first caller.
    return cast(Function, _njit(forceinline=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(signature: Any) -> Callable[[Function], Function]:
    """Compile a function now, for one signature, or load it from the cache.

    Recursive calls must match the signature exactly (`np.int64(0)`, never a literal `0`):
    otherwise Numba caches code that crashes the next process.
    """

    def compile_now(function: Function) -> Function:
        folder = _cache_folder()
        # Numba reads this setting when it decorates; the host program's own is then put back.
        previous, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(folder)
        try:
            # The listener hears only of real compiling, not of loading from the cache.
            with event.install_listener("numba:compile", _Announcer()):
                return cast(Function, _njit(signature, cache=bool(folder), **_OPTIONS)(function))
        finally:
            _CONFIG.CACHE_DIR = previous

    return compile_now


def hash_of(paths: Iterable[Path], *more: object) -> str:
    """Of the files' text, so that line endings make no difference."""
    texts = [path.read_text(encoding="utf-8") for path in sorted(paths, key=Path.as_posix)]
    return hashlib.sha256(repr([texts, more]).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path | None:
    """Numba misses edits to a callee or constant in another file, so sources name the folder."""
    sources = [path for pattern in _KERNEL_SOURCES for path in _PACKAGE.glob(pattern)]
    name = hash_of(sources, numba.__version__, bool(_CONFIG.BOUNDSCHECK))
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("ck-tuning", False)) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _announce() -> None:
    later = (
        "later runs skip this"
        if _cache_folder()
        else "to keep it, set NUMBA_CACHE_DIR to a writable folder"
    )
    print(
        f"Compiling the engine, which takes about half a minute; {later}.",
        file=sys.stderr,
        flush=True,
    )
