"""An inverted index: the rows that hold each item."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, UInt32s
from basketry.kernels.compiling import inlined, kernel, returns_view
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch, unchecked_slice
from basketry.kernels.intrinsics.scalars import trailing_zeros
from basketry.kernels.intrinsics.simd import lanes_unequal, load
from basketry.kernels.threads import in_threads, threads_for
from basketry.mining.rows import BLOCK, RankedRows, row_spans

# The columns of an occurrence.
ROW_START, WEIGHT = range(2)


class Occurrences(NamedTuple):
    """`entries[offsets[item]:offsets[item + 1]]` has the start and weight of the item's rows."""

    offsets: Int64s
    entries: UInt32s


def find_occurrences(
    rows: RankedRows, items: int, threads: int, *, whole_rows: bool
) -> Occurrences:
    """Without `whole_rows`, adjacent rows that are equal up to an item share its occurrence."""
    threads = threads_for(len(rows.items), threads)
    parts = row_spans(rows, threads)
    cursors = np.zeros((len(parts), items), np.int64)

    def index_parts(entries: UInt32s) -> None:
        in_threads(
            lambda part: _index_rows(rows, *parts[part], whole_rows, cursors[part], entries),
            range(len(parts)),
            threads,
        )

    # The first pass only counts.
    index_parts(np.empty((0, 2), np.uint32))
    offsets = np.concatenate(([0], cursors.sum(axis=0).cumsum()))
    cursors[:] = offsets[:-1] + cursors.cumsum(axis=0) - cursors
    entries = np.empty((offsets[-1], 2), np.uint32)
    index_parts(entries)
    return Occurrences(offsets, entries)


@returns_view
def occurrences_of(index: Occurrences, item: int) -> UInt32s:
    return index.entries[index.offsets[item] : index.offsets[item + 1]]


@inlined
def prefetch_row(items: Int32s, occurrences: UInt32s, current: int) -> None:
    upcoming = occurrences[min(current + 3 * PREFETCH_DISTANCE, len(occurrences) - 1), ROW_START]
    prefetch(items, upcoming)
    prefetch(items, upcoming + BLOCK - 1)


@inlined
def _common_prefix_length(rows: RankedRows, row: int) -> int:
    """The length of the prefix that a row shares with the row before it."""
    ours, theirs, shared = rows.starts[row], rows.starts[row - 1], 0
    length = rows.stops[row] - ours
    while shared < length:
        lanes = lanes_unequal(load(rows.items, ours + shared), load(rows.items, theirs + shared))
        if lanes:
            return int(min(shared + trailing_zeros(lanes), length))
        shared += BLOCK
    return int(length)


@kernel
def _index_rows(
    rows: RankedRows,
    first: int,
    last: int,
    whole_rows: bool,
    cursors: Int64s,
    entries: UInt32s,
) -> None:
    """Advance each item's cursor over its occurrences, and record them if there are `entries`."""
    for row in range(first, last):
        start, stop, weight = rows.starts[row], rows.stops[row], rows.weights[row]
        prefix_end = start + (0 if whole_rows or row == first else _common_prefix_length(rows, row))
        if not len(entries):
            for item in unchecked_slice(rows.items, prefix_end, stop):
                cursors[np.uint32(item)] += 1
            continue
        for item in unchecked_slice(rows.items, start, prefix_end):
            entries[np.uint64(cursors[np.uint32(item)] - 1), WEIGHT] += weight
        for item in unchecked_slice(rows.items, prefix_end, stop):
            at = cursors[np.uint32(item)]
            entries[np.uint64(at), ROW_START], entries[np.uint64(at), WEIGHT] = start, weight
            cursors[np.uint32(item)] = at + 1
            prefetch(entries, 2 * at + BLOCK)
