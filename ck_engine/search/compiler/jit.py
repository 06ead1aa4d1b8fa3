"""What marks a function as compiled, and how Python calls one. builds.py makes the code."""

import ctypes
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, update_wrapper
from threading import Event
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from ck_engine.search.compiler.builds import GENERAL, Program
from ck_engine.search.structs import ENGINE, FIXED, Struct

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts and signature types for kernels. To a type checker, every machine integer is just an int.
_types: Any = types
void, boolean, float32, float64 = _types.void, _types.boolean, _types.float32, _types.float64
int8, int32, int64 = _types.int8, _types.int32, _types.int64
uint16, uint32, uint64 = _types.uint16, _types.uint32, _types.uint64
tuple_of, from_dtype = _types.Tuple, numba.from_dtype
ENGINE_TYPE = from_dtype(ENGINE)
# A plain 1 or 2 would make an unsigned index signed, and cost a check for negative ones.
ONE, TWO = uint64(1), uint64(2)

# What nearly every command needs. Any other module's kernels are compiled when first called.
SEARCH = Program(
    *(
        f"ck_engine.search.{name}"
        for name in (
            "loops",
            "deepening",
            "negamax",
            "board",
            "folding",
            "settings",
            "free.threats",
        )
    )
)
KERNELS: list["Kernel"] = []
# A board gets its own build once the general one has worked this long on it, in one process.
_SECONDS_TO_EARN_A_BUILD = 0.5
_seconds_worked: dict[str, float] = defaultdict(float)
_njit: Any = numba.njit
# Kernels never allocate, and reference counting (`_nrt`) would cost a recursive search 3x.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """A kernel's helper, which is compiled into its callers. Python cannot call it."""
    return cast(Function, _njit(forceinline=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Like `inlined`, for a helper that is too large or too rarely called to copy around."""
    # Left unsaid, `forceinline` would be inherited from the first caller.
    return cast(Function, _njit(forceinline=False, **_OPTIONS)(function))


def kernel(signature: Any) -> Callable[[Function], Function]:
    """A function that Python can call too, without the GIL.

    It takes structs, C-contiguous arrays, integers, float64 and tuples of those, and returns
    nothing, an int64 or a float64. If an engine comes first, that board's own build is used.
    """

    def declare(function: Function) -> Function:
        return cast(Function, Kernel(function, signature))

    return declare


class Kernel:
    """To Python, a call into a build. To Numba, a helper with one signature."""

    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        update_wrapper(self, function)
        module = function.__module__
        self.symbol = f"{module}.{function.__name__}"
        self.program = program_of(module)
        self._signature = signature
        self._dispatcher = _njit(forceinline=False, **_OPTIONS)(function)
        self._numba_type_ = types.Dispatcher(self._dispatcher)  # so that kernels can call it
        KERNELS.append(self)

    def lower(self) -> str:
        """Have Numba translate the function. Returns the name that it gives the result."""
        self._dispatcher.compile(self._signature)
        self._dispatcher.disable_compile()
        return str(self._dispatcher.overloads[self._signature.args].fndesc.mangled_name)

    def __call__(self, *arguments: Any) -> Any:
        kinds, returned = self._signature.args, self._signature.return_type
        board = _board_of(arguments[0]) if kinds[0] == ENGINE_TYPE else GENERAL
        function = _function(self.program.find(board) or self.program.build(), self.symbol)
        # Numba's convention: the result and any exception go through the first two arguments.
        result = ctypes.c_double() if returned == float64 else ctypes.c_int64()
        words = [ctypes.byref(result), ctypes.byref(ctypes.c_void_p())]
        started = time.perf_counter()
        status = function(*words, *_words(kinds, arguments))
        _seconds_worked[board] += time.perf_counter() - started
        if status > 0:
            raise IndexError(f"{self.symbol} went out of bounds")
        return None if returned == void else result.value


def build_for(engine: Struct, program: Program = SEARCH, stop: Event | None = None) -> None:
    """Give the engine's board its own build, unless it has one."""
    program.build(_board_of(engine), {name: int(engine[name]) for name in FIXED}, stop)


def build_if_earned(engine: Struct, stop: Event | None = None) -> None:
    """Call this before work that has no clock. While one thread compiles, the others go on."""
    earned = _seconds_worked[_board_of(engine)] > _SECONDS_TO_EARN_A_BUILD
    if earned and SEARCH.lock.acquire(blocking=False):
        try:
            build_for(engine, SEARCH, stop)
        finally:
            SEARCH.lock.release()


def _board_of(engine: Struct) -> str:
    return str(engine["name"].decode())


@cache
def program_of(module: str) -> Program:
    return SEARCH if module in SEARCH.modules else Program(module)


@cache
def _function(build: Any, symbol: str) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int32)(build.get_function_address(symbol))


def _words(kinds: Any, values: Any) -> Iterator[Any]:
    """Arguments as Numba's functions take them: an array is its header, field by field."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.BaseTuple):
            yield from _words(kind, value)
        elif isinstance(kind, types.Record):
            yield ctypes.c_void_p(np.frombuffer(value, np.uint8).ctypes.data)
        elif isinstance(kind, types.Array):
            fits = (value.dtype, value.ndim) == (as_dtype(kind.dtype), kind.ndim)
            if not (fits and value.flags.c_contiguous):
                raise TypeError(f"a kernel that takes {kind} was given {numba.typeof(value)}")
            header = 0, 0, value.size, value.itemsize, value.ctypes.data
            yield from map(ctypes.c_int64, (*header, *value.shape, *value.strides))
        elif kind == float64:
            yield ctypes.c_double(value)
        else:
            yield ctypes.c_int64(int(value))
