"""A first item's own small database: its rows, in the items that are frequent with it."""

from typing import NamedTuple

import numpy as np

from workers.jit import Int32s, Int64s, UInt32s, Words, inlined
from workers.mining.rows import BLOCK, END, key_bit, merge_equal, merge_table, sort_into
from workers.mining.vbm.occurrences import ROW_START, WEIGHT, prefetch_row


class Projection(NamedTuple):
    """Its items are numbered from 0, in rank order; `ranks` maps them back."""

    # By rank. Between projections they are 0 and -1.
    counts: Int32s
    number_of: Int32s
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
        counts=np.zeros(items, np.int32),
        number_of=np.full(items, -1, np.int32),
        ranks=np.arange(items + 1, dtype=np.int32),
        unsorted=np.empty(items + BLOCK, np.int32),
        items=np.empty(entries + 1, np.int32),
        starts=np.empty(rows, np.int64),
        weights=np.empty(rows, np.int64),
        keys=np.empty(rows, np.uint64),
        table=merge_table(rows),
    )


@inlined
def find_frequent(
    items: Int32s, occurrences: UInt32s, below: int, min_count: int, projection: Projection
) -> int:
    """Count the ranks `below` this one, and list the frequent in `ranks`. Returns how many."""
    counts, ranks = projection.counts, projection.unsorted
    found = 0
    for occurrence in range(len(occurrences)):
        prefetch_row(items, occurrences, occurrence)
        at, weight = np.uint64(occurrences[occurrence, ROW_START]), occurrences[occurrence, WEIGHT]
        while items[at] < below:
            rank = np.uint32(items[at])
            before = counts[rank]
            counts[rank] = before + weight
            ranks[np.uint64(found)] = rank
            found += (before < min_count) & (before + weight >= min_count)
            at += np.uint64(1)
    span = min(below, len(counts))
    if found * found < BLOCK * span:
        sort_into(ranks, found, projection.ranks)
    else:
        listed = 0
        for other in range(span):
            projection.ranks[listed] = other
            listed += counts[other] >= min_count
    return found


@inlined
def project_rows(
    items: Int32s, occurrences: UInt32s, below: int, projection: Projection
) -> tuple[int, int]:
    """Keep the items that have a number, merge equal rows, and clear the counts.

    Returns the number of rows, and of the items in them before merging.
    """
    size = 0
    for row in range(len(occurrences)):
        at, key = np.uint64(occurrences[row, ROW_START]), np.uint64(0)
        projection.starts[row] = size
        while items[at] < below:
            rank = np.uint32(items[at])
            projection.counts[rank] = 0
            number = projection.number_of[rank]
            projection.items[np.uint64(size)] = number
            size += number >= 0
            key |= key_bit(number) if number >= 0 else np.uint64(0)
            at += np.uint64(1)
        projection.items[size] = END
        size += 1
        projection.keys[row], projection.weights[row] = key, occurrences[row, WEIGHT]
    keys = projection.keys[: len(occurrences)]
    rows = merge_equal(keys, projection.weights, projection.starts, projection.table)
    return rows, size - len(occurrences)
