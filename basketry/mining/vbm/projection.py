"""An item's projected database: its rows, reduced to the items that are frequent with it."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, UInt32s, Words
from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.scalars import trailing_zeros
from basketry.kernels.intrinsics.simd import lanes_at_least, load, store, zeros_like
from basketry.kernels.memory import thread_empty, thread_zeros
from basketry.kernels.references import by_reference
from basketry.mining.rows import BLOCK, copy_below, key_bit, merge_equal, merge_table, sort_into
from basketry.mining.vbm.occurrences import ROW_START, WEIGHT, prefetch_row

# Scanning this many counters takes about as long as reading one of a row's items again.
_RANKS_PER_ITEM = 32
_ONE = np.uint64(1)


@by_reference
class Projection(NamedTuple):
    """Its items are numbered from 0, in rank order; `ranks` maps them back."""

    # By rank. Between projections they hold 0, -1 and 0. One extra rank marks the end of a row.
    counts: Int32s
    number_of: Int32s
    bit_of: Words
    # By number.
    ranks: Int32s
    frequent_counts: Int32s
    unsorted: Int32s
    # Its rows, as in `RankedRows`.
    items: Int32s
    starts: Int64s
    weights: Int64s
    keys: Words
    table: Int32s


def new_projection(items: int, rows: int, entries: int) -> Projection:
    number_of = np.full(items + 1, -1, np.int32)
    number_of[items] = END
    return Projection(
        counts=thread_zeros(items + 1 + BLOCK, np.int32),
        number_of=number_of,
        bit_of=thread_zeros(items + 1, np.uint64),
        ranks=np.arange(items, dtype=np.int32),
        frequent_counts=thread_zeros(items, np.int32),
        unsorted=thread_zeros(items + BLOCK, np.int32),
        items=thread_empty(entries + 1, np.int32),
        starts=thread_empty(rows + 1, np.int64),
        weights=thread_empty(rows, np.int64),
        keys=thread_empty(rows, np.uint64),
        table=merge_table(rows),
    )


@not_inlined
def count_ranks(items: Int32s, occurrences: UInt32s, below: int, projection: Projection) -> int:
    """Count the ranks `below` this one in an item's rows. Returns the size of their copy.

    The rows are first copied end to end, so that each step is one loop over all their items.
    """
    counts, size, row_end = projection.counts, 0, len(projection.number_of) - 1
    for row in range(len(occurrences)):
        prefetch_row(items, occurrences, row)
        first = size
        size = copy_below(items, occurrences[row, ROW_START], below, projection.items, size) + 1
        projection.items[np.uint64(size - 1)] = row_end
        projection.weights[row] = weight = occurrences[row, WEIGHT]
        if weight > 1:
            for rank in projection.items[first:size]:
                counts[np.uint32(rank)] += weight - 1
    for rank in projection.items[:size]:
        counts[np.uint32(rank)] += 1
    counts[row_end] = 0
    return size


@not_inlined
def find_frequent(projection: Projection, size: int, below: int, min_count: int) -> int:
    """Fill `ranks` and `frequent_counts`, and reset `counts`. Returns how many are frequent."""
    counts, found = projection.counts, 0
    stop = min(below, len(projection.number_of))
    if stop < _RANKS_PER_ITEM * size:
        for first in range(0, stop, BLOCK):
            block = load(counts, first)
            lanes = lanes_at_least(block, min(min_count, END))
            while lanes:
                rank = projection.ranks[found] = first + trailing_zeros(lanes)
                projection.frequent_counts[found] = counts[rank]
                found, lanes = found + 1, lanes & (lanes - 1)
            store(counts, first, zeros_like(block))
        return found

    for rank in projection.items[:size]:
        is_frequent = counts[np.uint32(rank)] >= min_count
        counts[np.uint32(rank)] *= is_frequent
        if is_frequent and projection.number_of[rank] < 0:
            projection.number_of[rank], projection.unsorted[found] = 0, rank
            found += 1
    sort_into(projection.unsorted, found, projection.ranks)
    for number, rank in enumerate(projection.ranks[:found]):
        projection.frequent_counts[number], counts[rank] = counts[rank], 0
    return found


@inlined
def set_number(projection: Projection, rank: int, number: int) -> None:
    """Give a rank its number in this projection, or -1 for none."""
    projection.number_of[rank] = number
    projection.bit_of[rank] = key_bit(number) if number >= 0 else np.uint64(0)


@not_inlined
def project_rows(projection: Projection, size: int) -> tuple[int, int]:
    """Keep the copied items that have a number, and merge equal rows.

    Returns the number of rows, and of the items in them before merging.
    """
    kept = rows = key = np.uint64(0)
    projection.starts[0] = 0
    for rank in projection.items[:size]:
        number = projection.items[kept] = projection.number_of[np.uint32(rank)]
        kept += np.uint64(number >= 0)
        key |= projection.bit_of[np.uint32(rank)]
        # Written for every item, since a branch at each row's end would be mispredicted.
        projection.keys[rows], projection.starts[rows + _ONE] = key, kept
        ends_row = np.uint64(number == END)
        rows += ends_row
        key &= ends_row - _ONE  # Zero after a row's end, and otherwise unchanged.
    keys = projection.keys[: np.int64(rows)]
    merged = merge_equal(keys, projection.weights, projection.starts, projection.table)
    return merged, int(np.int64(kept - rows))
