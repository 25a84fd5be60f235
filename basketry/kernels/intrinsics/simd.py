"""Blocks of 64 bytes, which a processor works on at once: 16 items, or 8 words.

Rows and vectors are mostly short, and a loop over one costs more in its mispredicted end than in
its work. A block has no such loop. It may reach past an array's ends by less than its own size, so
the array needs that slack, as `own_array` gives it.
"""

from collections.abc import Callable
from typing import Any, NewType, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from basketry.kernels.intrinsics.lanes import shuffled, spread

BLOCK_WORDS = 8

Block = NewType("Block", object)


class _BlockType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"block{bits}")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _BlockType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), 512 // kind.bits))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An instruction from `emit(builder, *arguments)`. `result` maps their types to its own.

    `emit` gets an array as a pointer to its data, and a number in 64 bits.
    """

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = cgutils.unpack_tuple(builder, packed[0])
            for position, kind in enumerate(signature.args[0]):
                value = arguments[position]
                if isinstance(kind, numba.types.Array):
                    arguments[position] = context.make_array(kind)(context, builder, value).data
                elif not isinstance(kind, _BlockType):
                    arguments[position] = context.cast(builder, value, kind, numba.int64)
            return emit(builder, *arguments)

        def typed(context: Any, *kinds: Any) -> Any:
            return result(*kinds)(numba.types.StarArgTuple.from_types(kinds)), lower

        return cast(Callable[..., Any], intrinsic(typed))

    return define


_gives_block = _operation(lambda block, *_: block)
_gives_number = _operation(lambda *_: numba.int64)


def _pointer(builder: Any, data: Any, at: Any) -> Any:
    element = data.type.pointee
    lanes = ir.VectorType(element, 512 // element.width)
    return builder.bitcast(builder.gep(data, [at]), lanes.as_pointer())


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


def _call(builder: Any, name: str, result: Any, block: Any) -> Any:
    name = f"llvm.{name}.v{block.type.count}i{block.type.element.width}"
    kind = ir.FunctionType(result, [block.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [block])


@_operation(lambda array, at: _BlockType(array.dtype.bitwidth))
def load(builder: Any, data: Any, at: Any) -> Any:
    return builder.load(_pointer(builder, data, at), align=1)


@_operation(lambda *_: numba.void)
def store(builder: Any, data: Any, at: Any, block: Any) -> None:
    builder.store(block, _pointer(builder, data, at), align=1)


@_gives_block
def zeros_like(builder: Any, block: Any) -> Any:
    return block.type(None)


@_gives_block
def between(builder: Any, block: Any, first: Any, stop: Any, fill: Any) -> Any:
    """The lanes from `first` to `stop`, with `fill` in the others."""
    lanes = block.type
    places = builder.sub(lanes(list(range(lanes.count))), spread(builder, lanes, first))
    inside = builder.icmp_unsigned("<", places, spread(builder, lanes, builder.sub(stop, first)))
    return builder.select(inside, block, spread(builder, lanes, fill))


@_gives_number
def at_least(builder: Any, block: Any, least: Any) -> Any:
    """A bit for each lane that is."""
    return _bits(builder, builder.icmp_signed(">=", block, spread(builder, block.type, least)))


@_gives_number
def unequal(builder: Any, block: Any, other: Any) -> Any:
    """A bit for each lane that differs."""
    return _bits(builder, builder.icmp_signed("!=", block, other))


@_gives_block
def looked_up(builder: Any, block: Any, table: Any) -> Any:
    for lane in map(ir.IntType(32), range(block.type.count)):
        value = builder.load(builder.gep(table, [builder.extract_element(block, lane)]))
        block = builder.insert_element(block, value, lane)
    return block


@_gives_block
def ascending(builder: Any, block: Any) -> Any:
    """Batcher's bitonic sort."""
    lanes = range(block.type.count)
    for size in 2 << np.arange(len(lanes).bit_length() - 1):
        halves = [size >> step for step in range(2, int(size).bit_length())]
        for distance in map(int, [size - 1, *halves]):
            other = shuffled(builder, block, block, [lane ^ distance for lane in lanes])
            is_less = builder.icmp_signed("<", block, other)
            low, high = builder.select(is_less, block, other), builder.select(is_less, other, block)
            sources = [lane + len(lanes) * (lane ^ distance < lane) for lane in lanes]
            block = shuffled(builder, low, high, sources)
    return block


@_gives_block
def both(builder: Any, block: Any, other: Any) -> Any:
    return builder.and_(block, other)


@_gives_block
def flipped(builder: Any, block: Any, flip: Any) -> Any:
    """Every bit inverted, if `flip` is 1."""
    return builder.xor(block, spread(builder, block.type, builder.neg(flip)))


@_gives_block
def plus_bits(builder: Any, sums: Any, block: Any, shifts: Any) -> Any:
    """Each lane's sum, plus its set bits counted `1 << shift` times."""
    return builder.add(sums, builder.shl(_call(builder, "ctpop", block.type, block), shifts))


@_gives_number
def total(builder: Any, block: Any) -> Any:
    return _call(builder, "vector.reduce.add", block.type.element, block)
