"""One level's scan: count its candidates, prune late, and trim the transactions for the next.

Rows are read 64 at a time, so that a word tells which of them hold an itemset.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Int32s, Int64s, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros
from basketry.kernels.memory import thread_zeros
from basketry.kernels.threads import in_threads, threads_for
from basketry.mining.dhp.candidates import PrefixParts
from basketry.mining.dhp.levels import Level, LevelStats, keep_with_ancestors, preorder
from basketry.mining.dhp.table import HashTable, bit_of, checkpoints, count_slots, prune_table
from basketry.mining.rows import RankedRows
from basketry.mining.tree import COUNT, ITEM, LENGTH

_BATCH_ROWS = 64
_MAX_BUFFERED = 1024
_ONE = np.uint64(1)
_NO_BITS = np.uint64(0)


class _Prefixes(NamedTuple):
    """The tree of prefixes that have candidates. A leaf's COUNT column has its part instead."""

    nodes: Int32s
    ends: Int64s


class _RowBatch(NamedTuple):
    """Each word has a bit for each row of the batch."""

    # By item: the rows that hold it, and those where it has too few hits to survive trimming.
    row_bits: Words
    short_of_hits: Words
    # By item and row: how many of the row's candidates hold the item.
    hits: Bytes
    # For each row, and then for the whole batch: a bit for each surviving item that it holds.
    present: Words
    # Bit planes: `planes[p]` has the rows whose weight has bit `p` set.
    planes: Words
    # By length: the rows that hold the current prefix, and its item.
    path_rows: Words
    path_items: Int32s
    # Counts are buffered here, so that their scattered counters can be prefetched.
    slots: Int64s
    counts: Int32s


def scan_level(
    rows: RankedRows,
    levels: list[Level],
    parts: PrefixParts,
    table: HashTable,
    min_count: int,
    stats: LevelStats,
    threads: int,
) -> HashTable:
    """The table of the frequent candidates. Rows are trimmed in place."""
    chosen = np.flatnonzero(np.diff(table.directory[parts.starts]))
    ancestors = keep_with_ancestors(levels, chosen)
    ancestors[-1] = ancestors[-1]._replace(counts=chosen.astype(np.int32))
    prefixes = _Prefixes(*preorder(ancestors))
    threads = threads_for(len(table.counters) * (len(rows.weights) // _BATCH_ROWS + 1), threads)

    def count(table: HashTable, first: int, last: int) -> None:
        def count_share(thread: int) -> Int32s:
            own_table = table._replace(counters=np.zeros_like(table.counters))
            starts = np.arange(first + thread * _BATCH_ROWS, last, threads * _BATCH_ROWS)
            batch = _new_batch(len(parts.number_of), stats.length)
            _scan_batches(rows, starts, last, prefixes, parts, own_table, batch)
            return own_table.counters

        for counters in in_threads(count_share, range(threads), threads):
            table.counters[:] += counters

    read = 0
    for stop, unread in checkpoints(rows.weights, min_count):
        count(table, read, stop)
        before, read = len(table.counters), stop
        table = prune_table(table, min_count - unread)
        if unread:
            stats.pruned_late += before - len(table.counters)
    return table


def _new_batch(items: int, length: int) -> _RowBatch:
    return _RowBatch(
        row_bits=thread_zeros(items, np.uint64),
        short_of_hits=thread_zeros(items, np.uint64),
        hits=np.zeros((items, _BATCH_ROWS), np.uint8),
        present=np.zeros((_BATCH_ROWS + 1, items // 64 + 1), np.uint64),
        planes=thread_zeros(32, np.uint64),
        path_rows=thread_zeros(length, np.uint64),
        path_items=thread_zeros(length, np.int32),
        slots=thread_zeros(_MAX_BUFFERED + items, np.int64),
        counts=thread_zeros(_MAX_BUFFERED + items, np.int32),
    )


@kernel
def _scan_batches(
    rows: RankedRows,
    starts: Int64s,
    last: int,
    prefixes: _Prefixes,
    parts: PrefixParts,
    table: HashTable,
    batch: _RowBatch,
) -> None:
    length, buffered = len(batch.path_rows), 0
    batch.path_rows[0] = ~_NO_BITS
    for first in starts:
        size = min(_BATCH_ROWS, last - first)
        planes = batch.planes[: _load_batch(rows, first, size, parts, batch)]
        at = 0
        while at < len(prefixes.nodes):
            node = prefixes.nodes[at]
            row_bits = batch.path_rows[node[LENGTH] - 1] & batch.row_bits[node[ITEM]]
            if not row_bits:
                at = prefixes.ends[at]
                continue
            batch.path_rows[node[LENGTH]], batch.path_items[node[LENGTH]] = row_bits, node[ITEM]
            if node[LENGTH] == length - 1:
                buffered = _count_part(parts, node[COUNT], table, batch, planes, buffered)
            if buffered > _MAX_BUFFERED:
                count_slots(table, batch.slots[:buffered], batch.counts)
                buffered = 0
            at += 1
        _trim_rows(rows, first, size, parts, batch)
    count_slots(table, batch.slots[:buffered], batch.counts)


@inlined
def _load_batch(
    rows: RankedRows, first: int, size: int, parts: PrefixParts, batch: _RowBatch
) -> int:
    """Returns the number of planes that the weights need."""
    batch.planes[:] = 0
    planes = 0
    for row in range(size):
        for item in rows.items[rows.starts[first + row] : rows.stops[first + row]]:
            batch.row_bits[item] |= bit_of(row)
            batch.short_of_hits[item] |= bit_of(row)
            batch.hits[item, row] = 0
            number = max(0, parts.number_of[item])
            batch.present[row, number >> 6] |= bit_of(number)
            batch.present[_BATCH_ROWS, number >> 6] |= bit_of(number)
        weight = rows.weights[first + row]
        while weight:
            batch.planes[trailing_zeros(weight)] |= bit_of(row)
            planes = max(planes, trailing_zeros(weight) + 1)
            weight &= weight - 1
    return planes


@inlined
def _count_part(
    parts: PrefixParts, part: int, table: HashTable, batch: _RowBatch, planes: Words, buffered: int
) -> int:
    """Count one prefix's candidates into the buffer. Returns the buffer's new length."""
    prefix, prefix_rows = batch.path_items[1:], batch.path_rows[-1]
    has_many_rows = prefix_rows & (prefix_rows - _ONE)
    present = batch.present[_BATCH_ROWS if has_many_rows else trailing_zeros(prefix_rows)]
    short_of_hits = _NO_BITS
    for item in prefix:
        short_of_hits |= batch.short_of_hits[item]
    for word in range(parts.starts[part + 1] - parts.starts[part]):
        bits = table.valid[parts.starts[part] + word] & present[word]
        while bits:
            number = 64 * word + trailing_zeros(bits)
            bits &= bits - _ONE
            last = parts.survivors[number]
            row_bits = prefix_rows & batch.row_bits[last]
            if not row_bits:
                continue
            count = 0
            for plane, plane_rows in enumerate(planes):
                count += popcount(row_bits & plane_rows) << plane
            batch.slots[buffered], batch.counts[buffered] = 64 * parts.starts[part] + number, count
            buffered += 1
            _add_hit(batch, last, row_bits)
            if row_bits & short_of_hits:
                for item in prefix:
                    _add_hit(batch, item, row_bits)
    return buffered


@inlined
def _add_hit(batch: _RowBatch, item: int, row_bits: np.uint64) -> None:
    """Note that the item is in one more candidate of these rows."""
    remaining = row_bits & batch.short_of_hits[item]
    while remaining:
        row = trailing_zeros(remaining)
        batch.hits[item, row] += 1
        enough = batch.hits[item, row] == len(batch.path_rows)
        batch.short_of_hits[item] ^= np.uint64(enough) << np.uint64(row)
        remaining &= remaining - _ONE


@inlined
def _trim_rows(
    rows: RankedRows, first: int, size: int, parts: PrefixParts, batch: _RowBatch
) -> None:
    """An item in fewer than k of a row's candidate k-sets is in none of its (k + 1)-sets."""
    for row in range(size):
        kept = rows.starts[first + row]
        for item in rows.items[kept : rows.stops[first + row]]:
            rows.items[kept] = item
            kept += not batch.short_of_hits[item] & bit_of(row)
            word = max(0, parts.number_of[item]) >> 6
            batch.row_bits[item] = batch.present[row, word] = batch.present[_BATCH_ROWS, word] = 0
            batch.short_of_hits[item] &= ~bit_of(row)
        rows.stops[first + row] = kept
