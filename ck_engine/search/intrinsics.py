"""The few machine instructions that Numba lacks. LLVM picks their form for each processor."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ck_engine.search.records import CHUNK_LANES, ENTRY, ENTRY_TYPE

_intrinsic: Any = extending.intrinsic
_CHUNK = ir.VectorType(ir.IntType(16), CHUNK_LANES)


@_intrinsic
def flag_at(context: Any, address: Any) -> Any:
    """Read a flag that another thread sets. A plain read could be hoisted out of the search."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())
        return builder.load_atomic(pointer, "monotonic", 8)

    return types.int64(types.int64), generate


@_intrinsic
def entry_at(context: Any, address: Any, index: Any) -> Any:
    """An entry of the transposition table, which as an array would add seven arguments a call."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], arguments[1].type(ENTRY.itemsize))
        return builder.inttoptr(
            builder.add(arguments[0], offset), context.get_value_type(ENTRY_TYPE)
        )

    return ENTRY_TYPE(types.uint64, types.uint64), generate


@_intrinsic
def lowest_bit(context: Any, bits: Any) -> Any:
    """The index of the lowest set bit. There must be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.uint64(types.uint64), generate


@_intrinsic
def bit_count(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@_intrinsic
def copy_bytes(context: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy the first `count` bytes of one record into another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], arguments[2], 1)

    return types.void(target, source, types.int64), generate


@_intrinsic
def prefetch(context: Any, record: Any) -> Any:
    """Start loading a record into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = builder.bitcast(arguments[0], cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, word(0), word(3), word(1)])  # read, keep close, data

    return types.void(record), generate


@_intrinsic
def copy_chunks(context: Any, target: Any, source: Any, count: Any) -> Any:
    """Like `copy_bytes`, for one chunk or more, where a library call would cost more."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _sum_chunks(builder, arguments[0], arguments[1:2], arguments[2])

    return types.void(target, source, types.uint64), generate


@_intrinsic
def add_chunks(context: Any, target: Any, source: Any, step: Any, count: Any) -> Any:
    """`target = source + step`, over the 16-bit lanes of the records' first `count` > 0 chunks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _sum_chunks(builder, arguments[0], arguments[1:3], arguments[3])

    return types.void(target, source, step, types.uint64), generate


def _sum_chunks(builder: Any, target: Any, sources: Any, count: Any) -> None:
    def chunk(record: Any, index: Any) -> Any:
        return builder.gep(builder.bitcast(record, _CHUNK.as_pointer()), [index])

    before, loop = builder.block, builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    index = builder.phi(count.type)
    lanes = [builder.load(chunk(source, index), align=2) for source in sources]
    builder.store(reduce(builder.add, lanes), chunk(target, index), align=2)
    following = builder.add(index, count.type(1))
    index.add_incoming(count.type(0), before)
    index.add_incoming(following, loop)
    after = builder.append_basic_block()
    branch = builder.cbranch(builder.icmp_unsigned("!=", following, count), loop, after)
    # Unrolling a loop this short only adds branches. LLVM wants the hint to begin with itself.
    hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
    hints = builder.module.add_metadata([hint, hint])
    hints.operands = hints, hint
    branch.set_metadata("llvm.loop", hints)
    builder.position_at_end(after)
