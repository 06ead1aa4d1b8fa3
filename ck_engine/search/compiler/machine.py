"""This processor, as LLVM sees it."""

from typing import Any

from llvmlite import binding as llvm


def target_machine() -> Any:
    """This processor, for code that will be loaded into a running process."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    processor, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    # 512-bit vectors cost AMD's Zen nothing, but can lower Intel's clock rate by a fifth.
    if not processor.startswith("znver"):
        features.update({name: False for name in features if name.startswith("avx512")})
    return target.create_target_machine(processor, features.flatten(), opt=3, jit=True)
