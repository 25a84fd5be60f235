"""A first item's own small database: its rows, in the items that are frequent with it."""

from typing import NamedTuple

import numpy as np

from workers.jit import Int32s, Int64s, UInt32s, Words, inlined
from workers.mining.memory import own_array
from workers.mining.rows import BLOCK, END, key_bit, merge_equal, merge_table, sort_into
from workers.mining.vbm.occurrences import (
    ROW_START,
    WEIGHT,
    Occurrences,
    occurrences_of,
    prefetch_row,
)

# Looking through this many ranks takes about as long as looking at a row again.
_RANKS_PER_ROW = 32


class Projection(NamedTuple):
    """Its items are numbered from 0, in rank order; `ranks` maps them back."""

    # By rank. Between projections they are 0, -1 and 0.
    counts: Int32s
    number_of: Int32s
    bit_of: Words
    # By number.
    ranks: Int32s
    unsorted: Int32s
    # Its rows, as in `Rows`.
    items: Int32s
    starts: Int64s
    weights: Int64s
    keys: Words
    table: Int32s


def new_projection(items: int, rows: int, entries: int) -> Projection:
    return Projection(
        counts=own_array(items, np.int32),
        number_of=np.full(items, -1, np.int32),
        bit_of=own_array(items, np.uint64),
        ranks=np.arange(items, dtype=np.int32),
        unsorted=own_array(items + BLOCK, np.int32),
        items=own_array(entries + 1, np.int32),
        starts=own_array(rows, np.int64),
        weights=own_array(rows, np.int64),
        keys=own_array(rows, np.uint64),
        table=merge_table(rows),
    )


@inlined
def count_ranks(items: Int32s, index: Occurrences, first: int, below: int, counts: Int32s) -> None:
    """Add to `counts` the ranks `below` this one, in the rows of a first item."""
    occurrences = occurrences_of(index, first)
    for occurrence in range(len(occurrences)):
        prefetch_row(items, occurrences, occurrence)
        at, weight = np.uint64(occurrences[occurrence, ROW_START]), occurrences[occurrence, WEIGHT]
        while items[at] < below:
            counts[np.uint32(items[at])] += weight
            at += np.uint64(1)


@inlined
def find_frequent(
    items: Int32s, occurrences: UInt32s, below: int, min_count: int, projection: Projection
) -> int:
    """List the frequent among the counted ranks in `ranks`, and return how many there are.

    Only their counts are left in `counts`.
    """
    counts = projection.counts[:below]
    found = 0
    if len(counts) < _RANKS_PER_ROW * len(occurrences):
        for rank in range(len(counts)):
            counts[rank] *= counts[rank] >= min_count
        for rank in range(len(counts)):
            if counts[rank]:
                projection.ranks[found] = rank
                found += 1
        return found

    for occurrence in range(len(occurrences)):
        at = np.uint64(occurrences[occurrence, ROW_START])
        while items[at] < below:
            rank = items[at]
            is_new = (counts[rank] >= min_count) & (projection.number_of[rank] < 0)
            counts[rank] *= counts[rank] >= min_count
            if is_new:
                projection.number_of[rank], projection.unsorted[found] = 0, rank
                found += 1
            at += np.uint64(1)
    sort_into(projection.unsorted, found, projection.ranks)
    return found


@inlined
def set_number(projection: Projection, rank: int, number: int) -> None:
    """Give a rank its number in this projection, or -1 for none. Its count is cleared."""
    projection.counts[rank], projection.number_of[rank] = 0, number
    projection.bit_of[rank] = key_bit(number) if number >= 0 else np.uint64(0)


@inlined
def project_rows(
    items: Int32s, occurrences: UInt32s, below: int, projection: Projection
) -> tuple[int, int]:
    """Keep the items that have a number, and merge equal rows.

    Returns the number of rows, and of the items in them before merging.
    """
    size = 0
    for row in range(len(occurrences)):
        prefetch_row(items, occurrences, row)
        at, key = np.uint64(occurrences[row, ROW_START]), np.uint64(0)
        projection.starts[row] = size
        while items[at] < below:
            rank = np.uint32(items[at])
            number = projection.items[np.uint64(size)] = projection.number_of[rank]
            size += number >= 0
            key |= projection.bit_of[rank]
            at += np.uint64(1)
        projection.items[size] = END
        size += 1
        projection.keys[row], projection.weights[row] = key, occurrences[row, WEIGHT]
    keys = projection.keys[: len(occurrences)]
    rows = merge_equal(keys, projection.weights, projection.starts, projection.table)
    return rows, size - len(occurrences)
