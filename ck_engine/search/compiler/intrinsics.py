"""The few machine instructions that Numba lacks. LLVM picks their form for each processor."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ck_engine.search.compiler.jit import ENGINE_TYPE, from_dtype
from ck_engine.search.structs import CHUNK_LANES, FIXED, MEMO, NOT_FIXED

_intrinsic: Any = extending.intrinsic
MEMO_TYPE = from_dtype(MEMO)
_CHUNK = ir.VectorType(ir.IntType(16), CHUNK_LANES)
_WORDS = ir.VectorType(ir.IntType(32), CHUNK_LANES)


def fixed_field(name: str) -> None:
    """Make `engine.name` read a global that each build sets, unless that says NOT_FIXED."""

    @extending.lower_getattr(ENGINE_TYPE, name)
    def generate(context: Any, builder: Any, kind: Any, engine: Any) -> Any:
        symbol, word, field = f"fixed.{name}", ir.IntType(64), kind.typeof(name)
        known = builder.module.globals.get(symbol) or ir.GlobalVariable(
            builder.module, word, symbol
        )
        address = cgutils.get_record_member(
            builder, engine, kind.offset(name), context.get_data_type(field)
        )
        constant = builder.load(known)
        return builder.select(
            builder.icmp_signed("==", constant, word(NOT_FIXED)),
            context.unpack_value(builder, field, address),
            context.cast(builder, constant, types.int64, field),
        )


for _name in FIXED:
    fixed_field(_name)


@_intrinsic
def flag_at(context: Any, address: Any) -> Any:
    """Read a flag that another thread sets. A plain read could be hoisted out of the search."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())
        return builder.load_atomic(pointer, "monotonic", 8)

    return types.int64(types.int64), generate


@_intrinsic
def memo_at(context: Any, address: Any, index: Any) -> Any:
    """A memo of the transposition table, which as an array would add seven arguments a call."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], arguments[1].type(MEMO.itemsize))
        return builder.inttoptr(
            builder.add(arguments[0], offset), context.get_value_type(MEMO_TYPE)
        )

    return MEMO_TYPE(types.uint64, types.uint64), generate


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
    """Copy the first `count` bytes of one struct into another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], arguments[2], 1)

    return types.void(target, source, types.int64), generate


@_intrinsic
def prefetch(context: Any, struct: Any) -> Any:
    """Start loading a struct into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = builder.bitcast(arguments[0], cgutils.voidptr_t), ir.IntType(32)
        to_read, keep_close, is_data = word(0), word(3), word(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, to_read, keep_close, is_data)

    return types.void(struct), generate


@_intrinsic
def lanes_within(context: Any, lanes: Any, start: Any, low: Any, high: Any) -> Any:
    """A bit for each of the CHUNK_LANES lanes from `start` on: whether low <= lane < high."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first, least, beyond = arguments
        chunk = _load_lanes(context, builder, lanes, array, first)
        above = builder.sub(chunk, _spread(builder, least))
        within = builder.icmp_unsigned("<", above, _spread(builder, builder.sub(beyond, least)))
        return builder.zext(builder.bitcast(within, ir.IntType(CHUNK_LANES)), first.type)

    return types.uint64(lanes, types.uint64, types.uint16, types.uint16), generate


@_intrinsic
def greatest_lane(context: Any, lanes: Any, count: Any) -> Any:
    """The greatest value in the first `count` chunks of `lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, chunks = arguments
        greatest = cgutils.alloca_once_value(builder, _CHUNK(None))
        with cgutils.for_range(builder, chunks) as loop:
            start = builder.mul(loop.index, chunks.type(CHUNK_LANES))
            both = builder.load(greatest), _load_lanes(context, builder, lanes, array, start)
            builder.store(_call(builder, "llvm.umax.v32i16", _CHUNK, *both), greatest)
        chunk = builder.load(greatest)
        return _call(builder, "llvm.vector.reduce.umax.v32i16", _CHUNK.element, chunk)

    return types.uint16(lanes, types.uint64), generate


def _call(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load_lanes(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), CHUNK_LANES)
    return builder.load(builder.bitcast(builder.gep(data, [start]), vector.as_pointer()), align=2)


def _spread(builder: Any, value: Any) -> Any:
    """A vector with `value` in every lane."""
    empty = ir.VectorType(value.type, CHUNK_LANES)(None)
    first = builder.insert_element(empty, value, _WORDS.element(0))
    return builder.shuffle_vector(first, first, _WORDS(None))


@_intrinsic
def copy_chunks(context: Any, target: Any, source: Any, count: Any) -> Any:
    """Like `copy_bytes`, for a few chunks, where a library call would cost more."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _sum_chunks(builder, arguments[0], arguments[1:2], arguments[2])

    return types.void(target, source, types.uint64), generate


@_intrinsic
def add_chunks(context: Any, target: Any, source: Any, step: Any, count: Any) -> Any:
    """`target = source + step`, over the 16-bit lanes of the structs' first `count` chunks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _sum_chunks(builder, arguments[0], arguments[1:3], arguments[3])

    return types.void(target, source, step, types.uint64), generate


def _sum_chunks(builder: Any, target: Any, sources: Any, count: Any) -> None:
    def chunk(struct: Any, index: Any) -> Any:
        return builder.gep(builder.bitcast(struct, _CHUNK.as_pointer()), [index])

    with cgutils.for_range(builder, count) as loop:
        lanes = [builder.load(chunk(source, loop.index), align=2) for source in sources]
        builder.store(reduce(builder.add, lanes), chunk(target, loop.index), align=2)
