"""What marks a function as compiled, and how Python calls one. builds.py makes the code."""

import ctypes
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from threading import Event
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from ck_engine.search.compiler.builds import GENERAL, Program
from ck_engine.search.structs import ENGINE, FIXED, Struct

Function = TypeVar("Function", bound=Callable[..., Any])
# The types of the machine words that an argument takes, and a function that reads them from it.
_Passing = tuple[tuple[Any, ...], Callable[[Any], list[Any]]]
_WORD = ctypes.c_int64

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

    @cached_property
    def _calling(self) -> tuple[_Passing, Any, bool]:
        """How the arguments are passed, the type of the result, and whether an engine is first."""
        kinds, returned = self._signature.args, self._signature.return_type
        result = ctypes.c_double if returned == float64 else ctypes.c_int64
        return _passing(tuple_of(kinds)), result, kinds[0] == ENGINE_TYPE

    def __call__(self, *arguments: Any) -> Any:
        (word_types, words_of), result_type, has_engine = self._calling
        board = _board_of(arguments[0]) if has_engine else GENERAL
        build = self.program.find(board) or self.program.build()
        function, result = _function(build, self.symbol, word_types), result_type()
        started = time.perf_counter()
        # Numba's convention: the result and any exception go through the first two arguments.
        status = function(ctypes.byref(result), ctypes.byref(_WORD()), *words_of(arguments))
        _seconds_worked[board] += time.perf_counter() - started
        if status > 0:
            raise IndexError(f"{self.symbol} went out of bounds")
        return None if self._signature.return_type is void else result.value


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
def _function(build: Any, symbol: str, word_types: tuple[Any, ...]) -> Any:
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *word_types)
    return prototype(build.get_function_address(symbol))


def _passing(kind: Any) -> _Passing:
    """Numba's functions take a tuple member by member, and an array's header field by field."""
    if isinstance(kind, types.BaseTuple):
        word_types, readers = zip(*map(_passing, cast(Any, kind)), strict=True)
        return sum(word_types, ()), lambda values: [
            word for read, value in zip(readers, values, strict=True) for word in read(value)
        ]
    if isinstance(kind, types.Record):
        return (_WORD,), lambda value: [np.frombuffer(value, np.uint8).ctypes.data]
    if not isinstance(kind, types.Array):
        word_type, number = (ctypes.c_double, float) if kind == float64 else (_WORD, int)
        return (word_type,), lambda value: [number(value)]
    wanted = as_dtype(kind.dtype), kind.ndim, True

    def header(array: Any) -> list[int]:
        if (array.dtype, array.ndim, array.flags.c_contiguous) != wanted:
            raise TypeError(f"a kernel that takes {kind} was given {numba.typeof(array)}")
        return [0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides]

    return (_WORD,) * (5 + 2 * kind.ndim), header
