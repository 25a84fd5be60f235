"""SIMD operations on blocks of 64 bytes: 16 items, or 8 words.

Most rows and vectors are short, and a loop over one spends more on its mispredicted end than on its
work. A block needs no loop. It is always read and written whole, so arrays need padding for it.
"""

from types import NoneType
from typing import Any

from numba.core.cgutils import int32_t, intp_t

from basketry.kernels.intrinsics.declaring import ArrayArgument, SimdBlock, call_llvm, declare
from basketry.kernels.intrinsics.lanes import broadcast, shuffle, to_bit_mask

BLOCK_WORDS = 8


@declare(SimdBlock)
def load(_: Any, array: ArrayArgument, start: Any) -> Any:
    return array.load(start, 512 // array.element_type.width)


@declare(NoneType)
def store(_: Any, array: ArrayArgument, start: Any, block: Any) -> None:
    array.store(start, block)


@declare(SimdBlock)
def zeros_like(_: Any, block: Any) -> Any:
    return block.type(None)


@declare(SimdBlock)
def keep_lanes(builder: Any, block: Any, first: Any, stop: Any, fill: Any) -> Any:
    """Keep the lanes in `range(first, stop)`, and put `fill` in the others."""
    lanes = block.type
    offsets = builder.sub(lanes(list(range(lanes.count))), broadcast(builder, lanes, first))
    length = broadcast(builder, lanes, builder.sub(stop, first))
    inside = builder.icmp_unsigned("<", offsets, length)
    return builder.select(inside, block, broadcast(builder, lanes, fill))


@declare(int)
def lanes_at_least(builder: Any, block: Any, minimum: Any) -> Any:
    """A bit mask of the lanes that are at least `minimum`."""
    flags = builder.icmp_signed(">=", block, broadcast(builder, block.type, minimum))
    return to_bit_mask(builder, flags)


@declare(int)
def lanes_unequal(builder: Any, block: Any, other: Any) -> Any:
    """A bit mask of the lanes in which two blocks differ."""
    return to_bit_mask(builder, builder.icmp_signed("!=", block, other))


@declare(int)
def lanes_with_bits(builder: Any, block: Any, bits: Any) -> Any:
    """A bit mask of the lanes in which all these bits are set."""
    wanted = broadcast(builder, block.type, bits)
    return to_bit_mask(builder, builder.icmp_signed("==", builder.and_(block, wanted), wanted))


@declare(SimdBlock)
def gather(builder: Any, block: Any, table: ArrayArgument) -> Any:
    """Replace each lane with `table[lane]`."""
    for lane in map(int32_t, range(block.type.count)):
        index = builder.sext(builder.extract_element(block, lane), intp_t)
        block = builder.insert_element(block, builder.load(table.pointer(index)), lane)
    return block


@declare(SimdBlock)
def sort_lanes(builder: Any, block: Any) -> Any:
    """Sort in ascending order, with Batcher's bitonic network."""
    lanes = range(block.type.count)
    for stage in range(1, len(lanes).bit_length()):
        size = 1 << stage
        for distance in [size - 1, *(size >> step for step in range(2, stage + 1))]:
            other = shuffle(builder, block, block, [lane ^ distance for lane in lanes])
            is_less = builder.icmp_signed("<", block, other)
            low, high = builder.select(is_less, block, other), builder.select(is_less, other, block)
            sources = [lane if lane < lane ^ distance else len(lanes) + lane for lane in lanes]
            block = shuffle(builder, low, high, sources)
    return block


@declare(SimdBlock)
def bitwise_and(builder: Any, block: Any, other: Any) -> Any:
    return builder.and_(block, other)


@declare(SimdBlock)
def invert_if(builder: Any, block: Any, flag: Any) -> Any:
    """Invert every bit if `flag` is 1, and none if it is 0."""
    return builder.xor(block, broadcast(builder, block.type, builder.neg(flag)))


@declare(SimdBlock)
def add_popcounts(builder: Any, sums: Any, words: Any, shifts: Any) -> Any:
    """`sums + (popcount(words) << shifts)`, lane by lane."""
    counts = call_llvm(builder, "llvm.ctpop.v8i64", words.type, words)
    return builder.add(sums, builder.shl(counts, shifts))


@declare(int)
def sum_lanes(builder: Any, words: Any) -> Any:
    return call_llvm(builder, "llvm.vector.reduce.add.v8i64", words.type.element, words)
