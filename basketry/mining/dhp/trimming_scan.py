"""One level's scan: count its candidates, prune late, and trim the transactions for the next.

Rows are read 64 at a time, so that a word tells which of them hold an itemset.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Int32s, Int64s, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros
from basketry.kernels.memory import own_array
from basketry.kernels.threads import in_threads, threads_for
from basketry.mining.dhp.candidates import PrefixParts
from basketry.mining.dhp.levels import Ledger, Level, ancestry, preorder
from basketry.mining.dhp.table import HashTable, bit_of, checkpoints, count_slots, pruned
from basketry.mining.rows import Rows
from basketry.mining.tree import COUNT, ITEM, LENGTH

_BLOCK = 64
_MOST_WAITING = 1024
_ONE = np.uint64(1)
_NONE = np.uint64(0)


class _Prefixes(NamedTuple):
    """The tree of prefixes that have candidates. A leaf's COUNT column has its part instead."""

    nodes: Int32s
    ends: Int64s


class _Block(NamedTuple):
    """Each word has a bit for each row of the block."""

    # By item: the rows that hold it, and those where it is not yet in enough candidates to stay.
    holders: Words
    wanting: Words
    hits: Bytes
    # For each row, and last for them all: a bit for each surviving item that it holds.
    present: Words
    # The bits of the rows' weights.
    planes: Words
    # By length: the rows that hold the current prefix, and its item.
    path_rows: Words
    path_items: Int32s
    # Counts wait here, so that the table can fetch their scattered counters ahead.
    slots: Int64s
    counts: Int32s


def scan_level(
    rows: Rows,
    levels: list[Level],
    parts: PrefixParts,
    table: HashTable,
    min_count: int,
    ledger: Ledger,
    threads: int,
) -> HashTable:
    """The table of the frequent candidates. Rows are trimmed in place."""
    chosen = np.flatnonzero(np.diff(table.directory[parts.starts]))
    above = ancestry(levels, chosen)
    above[-1] = above[-1]._replace(counts=chosen.astype(np.int32))
    prefixes = _Prefixes(*preorder(above))
    threads = threads_for(len(table.counters) * (len(rows.weights) // _BLOCK + 1), threads)

    def count(table: HashTable, first: int, last: int) -> None:
        def share(thread: int) -> Int32s:
            own = table._replace(counters=np.zeros_like(table.counters))
            starts = np.arange(first + thread * _BLOCK, last, threads * _BLOCK)
            block = _new_block(len(parts.number_of), ledger.length)
            _scan_blocks(rows, starts, last, prefixes, parts, own, block)
            return own.counters

        for counters in in_threads(share, range(threads), threads):
            table.counters[:] += counters

    read = 0
    for stop, unread in checkpoints(rows.weights, min_count):
        count(table, read, stop)
        before, table, read = len(table.counters), pruned(table, min_count - unread), stop
        ledger.pruned_late += before - len(table.counters) if unread else 0
    return table


def _new_block(items: int, length: int) -> _Block:
    return _Block(
        holders=own_array(items, np.uint64),
        wanting=own_array(items, np.uint64),
        hits=np.zeros((items, _BLOCK), np.uint8),
        present=np.zeros((_BLOCK + 1, items // 64 + 1), np.uint64),
        planes=own_array(32, np.uint64),
        path_rows=own_array(length, np.uint64),
        path_items=own_array(length, np.int32),
        slots=own_array(_MOST_WAITING + items, np.int64),
        counts=own_array(_MOST_WAITING + items, np.int32),
    )


@kernel
def _scan_blocks(
    rows: Rows,
    starts: Int64s,
    last: int,
    prefixes: _Prefixes,
    parts: PrefixParts,
    table: HashTable,
    block: _Block,
) -> None:
    length, waiting, block.path_rows[0] = len(block.path_rows), 0, ~_NONE
    for first in starts:
        size = min(_BLOCK, last - first)
        planes = block.planes[: _load(rows, first, size, parts, block)]
        at = 0
        while at < len(prefixes.nodes):
            node = prefixes.nodes[at]
            holders = block.path_rows[node[LENGTH] - 1] & block.holders[node[ITEM]]
            if not holders:
                at = prefixes.ends[at]
                continue
            block.path_rows[node[LENGTH]], block.path_items[node[LENGTH]] = holders, node[ITEM]
            if node[LENGTH] == length - 1:
                waiting = _count_part(parts, node[COUNT], table, block, planes, waiting)
            if waiting > _MOST_WAITING:
                count_slots(table, block.slots[:waiting], block.counts)
                waiting = 0
            at += 1
        _trim(rows, first, size, parts, block)
    count_slots(table, block.slots[:waiting], block.counts)


@inlined
def _load(rows: Rows, first: int, size: int, parts: PrefixParts, block: _Block) -> int:
    """Returns the number of planes that the weights need."""
    block.planes[:] = 0
    planes = 0
    for lane in range(size):
        for item in rows.items[rows.starts[first + lane] : rows.stops[first + lane]]:
            block.holders[item] |= bit_of(lane)
            block.wanting[item] |= bit_of(lane)
            block.hits[item, lane] = 0
            number = max(0, parts.number_of[item])
            block.present[lane, number >> 6] |= bit_of(number)
            block.present[_BLOCK, number >> 6] |= bit_of(number)
        weight = rows.weights[first + lane]
        while weight:
            block.planes[trailing_zeros(weight)] |= bit_of(lane)
            planes = max(planes, trailing_zeros(weight) + 1)
            weight &= weight - 1
    return planes


@inlined
def _count_part(
    parts: PrefixParts, part: int, table: HashTable, block: _Block, planes: Words, waiting: int
) -> int:
    """Adds the part's counts to those waiting, and returns how many those are now."""
    prefix, prefix_rows = block.path_items[1:], block.path_rows[-1]
    present = block.present[
        _BLOCK if prefix_rows & (prefix_rows - _ONE) else trailing_zeros(prefix_rows)
    ]
    wanting = _NONE
    for item in prefix:
        wanting |= block.wanting[item]
    for word in range(parts.starts[part + 1] - parts.starts[part]):
        bits = table.valid[parts.starts[part] + word] & present[word]
        while bits:
            number = 64 * word + trailing_zeros(bits)
            bits &= bits - _ONE
            last = parts.survivors[number]
            holders = prefix_rows & block.holders[last]
            if not holders:
                continue
            count = 0
            for plane, lanes in enumerate(planes):
                count += popcount(holders & lanes) << plane
            block.slots[waiting], block.counts[waiting] = 64 * parts.starts[part] + number, count
            waiting += 1
            _credit(block, last, holders)
            if holders & wanting:
                for item in prefix:
                    _credit(block, item, holders)
    return waiting


@inlined
def _credit(block: _Block, item: int, holders: np.uint64) -> None:
    """Note that the item is in one more candidate of these rows."""
    lanes = holders & block.wanting[item]
    while lanes:
        lane = trailing_zeros(lanes)
        block.hits[item, lane] += 1
        enough = block.hits[item, lane] == len(block.path_rows)
        block.wanting[item] ^= np.uint64(enough) << np.uint64(lane)
        lanes &= lanes - _ONE


@inlined
def _trim(rows: Rows, first: int, size: int, parts: PrefixParts, block: _Block) -> None:
    """An item in fewer than k of a row's candidate k-sets is in none of its (k + 1)-sets."""
    for lane in range(size):
        kept = rows.starts[first + lane]
        for item in rows.items[kept : rows.stops[first + lane]]:
            rows.items[kept] = item
            kept += not block.wanting[item] & bit_of(lane)
            word = max(0, parts.number_of[item]) >> 6
            block.holders[item] = block.present[lane, word] = block.present[_BLOCK, word] = 0
            block.wanting[item] &= ~bit_of(lane)
        rows.stops[first + lane] = kept
