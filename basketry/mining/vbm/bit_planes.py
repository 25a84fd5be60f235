"""Weighted rows turned into a vector for each item (V.C, first step).

Weights are kept as bit planes: a row of weight 5 has a bit among the words that count once, and
another among those that count four times.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.kernels.compiling import kernel, not_inlined
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros
from basketry.kernels.intrinsics.simd import BLOCK_WORDS
from basketry.kernels.memory import thread_empty, thread_zeros
from basketry.kernels.references import by_reference
from basketry.mining.rows import RankedRows, copy_below
from basketry.mining.vbm.vectors import PADDING, Arena, Vector, compress, read_word, row_span

_PLANES = 32
_ONE = np.uint64(1)


@by_reference
class Layout(NamedTuple):
    """`row_starts[bit]` is where the row behind each bit of a vector starts."""

    row_starts: Int64s
    plane_ends: Int64s


def max_vector_words(rows: int, transactions: int) -> int:
    """The most words that this many rows can need, whatever their weights."""
    mean_weight = transactions // max(rows, 1) + 1
    return min(transactions, rows * mean_weight.bit_length()) // 64 + _PLANES + BLOCK_WORDS


def new_layout(width: int) -> Layout:
    return Layout(thread_empty(64 * width, np.int64), thread_zeros(_PLANES, np.int64))


@not_inlined
def lay_out(starts: Int64s, weights: Int64s, layout: Layout, arena: Arena) -> None:
    """Give each row its bits, keeping the rows' order within each plane, and empty the arena."""
    usage, ends = arena.usage[0], layout.plane_ends
    ends[:] = 0
    usage.width, usage.transactions, usage.top = 0, 0, PADDING
    for weight in weights:
        usage.transactions += weight
        while weight:
            ends[trailing_zeros(weight)] += 1
            weight &= weight - 1
    for plane, bits in enumerate(ends):
        ends[plane] = 64 * usage.width
        for first in range(0, bits, 64):
            arena.shifts[usage.width] = plane
            arena.valid[usage.width] = ~np.uint64(0) >> np.uint64(max(0, first + 64 - bits))
            usage.width += 1
    for row, weight in enumerate(weights):
        while weight:
            plane = trailing_zeros(weight)
            layout.row_starts[ends[plane]] = starts[row]
            ends[plane] += 1
            weight &= weight - 1


@not_inlined
def build_vectors(items: Int32s, layout: Layout, arena: Arena, vectors: list[Vector]) -> None:
    """Make a vector for each item below `len(vectors)`. The arena needs room for one more."""
    usage = arena.usage[0]
    width = usage.width
    uncompressed = arena.words[PADDING + width : PADDING + width * (len(vectors) + 1)]
    uncompressed[:] = 0
    usage.peak = max(usage.peak, width + len(uncompressed))
    for word in range(width):
        for bit in range(popcount(arena.valid[word])):
            at = layout.row_starts[64 * word + bit]
            while items[np.uint64(at)] < len(vectors):
                uncompressed[np.uint64(items[np.uint64(at)] * width + word)] |= _ONE << np.uint64(
                    bit
                )
                at += 1
    for item in range(len(vectors)):
        compress(arena, PADDING + width * (item + 1), vectors[item])


@not_inlined
def count_items(
    items: Int32s, layout: Layout, arena: Arena, vector: Vector, counts: Int32s, copies: Int32s
) -> None:
    """Count the items below `len(counts)` in the vector's rows, using `copies` as a buffer."""
    counts[:] = 0
    word, stop = row_span(arena, vector)
    while word < stop:
        shift, size = arena.shifts[word], 0
        while word < stop and arena.shifts[word] == shift:
            bits = read_word(arena, vector, word, vector.flag)
            while bits:
                at = layout.row_starts[64 * word + trailing_zeros(bits)]
                size = copy_below(items, at, len(counts), copies, size)
                bits &= bits - _ONE
            word += 1
        for item in copies[:size]:
            counts[np.uint32(item)] += 1 << shift


@kernel
def build_vectors_for_all_rows(
    rows: RankedRows,
    counts: Int64s,
    layout: Layout,
    arena: Arena,
    vectors: list[Vector],
    to_the_bit: bool,
) -> None:
    """Make vectors over all the rows for the commonest items, which have these counts."""
    arena.usage[0].to_the_bit = to_the_bit
    lay_out(rows.starts, rows.weights, layout, arena)
    build_vectors(rows.items, layout, arena, vectors[: len(counts)])
    for item, count in enumerate(counts):
        vectors[item].item, vectors[item].count = item, count
