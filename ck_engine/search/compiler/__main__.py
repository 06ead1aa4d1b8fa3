"""The compiler: two steps, which builds.py runs as processes of their own.

    lower FILE MODULE...         Numba turns the modules' kernels into LLVM bitcode
    optimize FILE NAME=VALUE...  LLVM turns that, read from standard input, into machine code, with
                                 those fields as constants

Numba's step is the slow one, and serves every board. Each step prints its result, and stores it in
FILE itself, so that the cache fills even if the engine that asked has answered and gone.
"""

import gc
import importlib
import sys
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from ck_engine.search.compiler.cache import read_or_make
from ck_engine.search.compiler.machine import target_machine


def lower(module_names: list[str]) -> bytes:
    from ck_engine.search.compiler.jit import KERNELS  # the other step is spared Numba

    _hurry_numba()
    for name in module_names:
        importlib.import_module(name)
    functions = _divert_numba()
    wanted = [kernel for kernel in KERNELS if kernel.__module__ in module_names]
    symbols = {kernel.lower(): kernel.symbol for kernel in wanted}
    program = llvm.parse_assembly(str(functions[0]))
    for function in functions[1:]:
        program.link_in(llvm.parse_assembly(str(function)))
    for value in (*program.functions, *program.global_variables):
        if value.name in symbols:
            value.name = symbols[value.name]
        elif not value.is_declaration:
            value.linkage = "internal"
    return bytes(program.as_bitcode())


def _divert_numba() -> list[Any]:
    """Returns a list into which Numba will put each function's IR, and do no more with it.

    Left alone, it would optimize and assemble each helper again within each caller, which takes
    more than half of its time. No option turns that off.
    """
    from numba.core import codegen, cpu, registry

    registry.cpu_target.target_context.refresh()  # Numba's own runtime needs the real thing
    functions: list[Any] = []
    library: Any = codegen.JITCodeLibrary
    context: Any = cpu.CPUContext
    library.add_ir_module = lambda _, function: functions.append(function)
    library.finalize = context.create_cpython_wrapper = lambda *_, **__: None
    context.get_executable = lambda *_: [].clear  # any built-in function that is new will do
    return functions


def _hurry_numba() -> None:
    """Spare Numba work that changes no result."""
    from numba.core import dispatcher, types

    record: Any = types.Record
    function: Any = dispatcher.Dispatcher
    resolve = function.get_call_template
    # It spells out a record's fields for each overload that does not fit.
    record.__repr__ = lambda self: f"Record{self._code}"
    # It translates a helper again for each constant argument, which LLVM will fold anyway.
    function.get_call_template = lambda self, given, named: resolve(
        self, [types.unliteral(kind) for kind in given], named
    )
    gc.disable()  # this process is about to end


def optimize(bitcode: bytes, constants: dict[str, str]) -> bytes:
    """`constants` has the value of every global that `intrinsics.fixed_field` reads."""
    machine, program = target_machine(), llvm.parse_bitcode(bitcode)
    lines = [f"@fixed.{name} = constant i64 {value}" for name, value in constants.items()]
    program.link_in(llvm.parse_assembly("\n".join(lines)))
    program.data_layout = str(machine.target_data)
    # Loops of unknown length are so short here that unrolling only adds branches.
    llvm.set_option("", "-unroll-runtime=false")
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(program, passes)
    return bytes(machine.emit_object(program))


def main(step: str, file: str, *words: str) -> None:
    def make() -> bytes:
        if step == "lower":
            return lower(list(words))
        return optimize(sys.stdin.buffer.read(), dict(word.split("=") for word in words))

    sys.stdout.buffer.write(read_or_make(Path(file), make))


if __name__ == "__main__":
    main(*sys.argv[1:])
