"""The compiler of the kernels. No other part of the engine imports Numba or LLVM.

    jit.py         the decorators and types that kernels are written with, and calls from Python
    intrinsics.py  the machine instructions that Numba lacks
    builds.py      when machine code is made, and where it is kept
    __main__.py    the process that makes it, and the only code that patches Numba
    machine.py     the processor that code is made for
    cache.py       files that notice their own damage

Numba runs once, in a process of its own, and translates the kernels into LLVM's bitcode. From that,
LLVM makes the general build, which plays any board, and a board's own build, in which the fields of
`structs.FIXED` are constants. Against plain `numba.njit(cache=True)`, this halves the wait for the
first game, and doubles the speed of games without gravity.
"""
