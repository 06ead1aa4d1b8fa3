"""The compiler of the kernels. No other part of the engine imports Numba or LLVM.

    jit.py         the decorators and types that kernels are written with, and calls from Python
    intrinsics.py  the machine instructions that Numba lacks
    builds.py      when machine code is made, and where it is kept
    __main__.py    the process that makes it, and the only code that patches Numba
    machine.py     the processor that code is made for
    cache.py       files that notice their own damage

docs/performance.md compares it with plain `numba.njit(cache=True)`.
"""
