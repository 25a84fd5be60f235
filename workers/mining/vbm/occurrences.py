"""The rows that hold each item."""

from typing import NamedTuple

import numpy as np

from workers.jit import Int32s, Int64s, UInt32s, inlined, kernel, slicer
from workers.mining.instructions import AHEAD, prefetch
from workers.mining.rows import BLOCK, Rows, row_spans
from workers.threads import in_threads, threads_for

# The columns of an occurrence.
ROW_START, WEIGHT = range(2)


class Occurrences(NamedTuple):
    """`entries[offsets[item]:offsets[item + 1]]` has the start and weight of the item's rows."""

    offsets: Int64s
    entries: UInt32s


def find_occurrences(rows: Rows, items: int, threads: int, *, whole_rows: bool) -> Occurrences:
    """Unless `whole_rows` matter, neighbours that agree up to an item are one occurrence of it."""
    threads = threads_for(len(rows.items), threads)
    parts = row_spans(rows, threads)
    cursors = np.zeros((len(parts), items), np.int64)

    def walk(entries: UInt32s) -> None:
        in_threads(
            lambda part: _walk(rows, *parts[part], whole_rows, cursors[part], entries),
            range(len(parts)),
            threads,
        )

    walk(np.empty((0, 2), np.uint32))
    offsets = np.concatenate(([0], cursors.sum(axis=0).cumsum()))
    cursors[:] = offsets[:-1] + cursors.cumsum(axis=0) - cursors
    entries = np.empty((offsets[-1], 2), np.uint32)
    walk(entries)
    return Occurrences(offsets, entries)


@slicer
def occurrences_of(index: Occurrences, item: int) -> UInt32s:
    return index.entries[index.offsets[item] : index.offsets[item + 1]]


@inlined
def prefetch_row(items: Int32s, occurrences: UInt32s, current: int) -> None:
    soon = occurrences[min(current + AHEAD, len(occurrences) - 1), ROW_START]
    prefetch(items, soon)
    prefetch(items, soon + BLOCK - 1)


@kernel
def _walk(
    rows: Rows, first: int, last: int, whole_rows: bool, cursors: Int64s, entries: UInt32s
) -> None:
    """Advance each item's cursor over its occurrences, and record them if there are `entries`."""
    for row in range(first, last):
        items = rows.items[rows.starts[row] : rows.stops[row]]
        shared = 0
        if row > first and not whole_rows:
            previous = rows.items[rows.starts[row - 1] :]
            while shared < len(items) and items[shared] == previous[shared]:
                shared += 1
        if len(entries):
            for item in items[:shared]:
                entries[cursors[item] - 1, WEIGHT] += rows.weights[row]
            for item in items[shared:]:
                entries[cursors[item], ROW_START] = rows.starts[row]
                entries[cursors[item], WEIGHT] = rows.weights[row]
                cursors[item] += 1
                prefetch(entries, 2 * cursors[item] + BLOCK)
        else:
            for item in items[shared:]:
                cursors[item] += 1
