"""The compiler: two filters, which builds.py runs as processes of their own.

    compiler.py lower MODULE...          Numba turns those modules' kernels into LLVM bitcode
    compiler.py optimize NAME=VALUE...   LLVM turns that into machine code, with fields as constants

Numba's step is the slow one, and serves every board.
"""

import gc
import importlib
import sys
from typing import Any

from llvmlite import binding as llvm


def target_machine() -> Any:
    """This processor, for code that will be loaded into a running process."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=3, jit=True)


def lower(module_names: list[str]) -> bytes:
    from ck_engine.search.jit import KERNELS

    gc.disable()  # a tenth of the time, in a process that is about to end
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
    from numba.core import codegen, cpu, registry, types

    registry.cpu_target.target_context.refresh()  # Numba's own runtime needs the real thing
    functions: list[Any] = []
    library: Any = codegen.JITCodeLibrary
    context: Any = cpu.CPUContext
    record: Any = types.Record
    library.add_ir_module = lambda _, function: functions.append(function)
    library.finalize = context.create_cpython_wrapper = lambda *_, **__: None
    context.get_executable = lambda *_: [].clear  # any built-in function that is new will do
    record.__repr__ = lambda self: f"Record{self._code}"  # spelled out for every overload tried
    return functions


def optimize(bitcode: bytes, constants: dict[str, str]) -> bytes:
    """`constants` has the value of every global that `intrinsics.fixed_field` reads."""
    machine, program = target_machine(), llvm.parse_bitcode(bitcode)
    lines = [f"@fixed.{name} = constant i64 {value}" for name, value in constants.items()]
    program.link_in(llvm.parse_assembly("\n".join(lines)))
    program.data_layout = str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(program, passes)
    return bytes(machine.emit_object(program))


if __name__ == "__main__":
    step, *words = sys.argv[1:]
    if step == "lower":
        sys.stdout.buffer.write(lower(words))
    else:
        pairs = dict(word.split("=") for word in words)
        sys.stdout.buffer.write(optimize(sys.stdin.buffer.read(), pairs))
