"""The miners' input: baskets without their rare items, merged where equal, and sorted."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, Words
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel, not_inlined
from basketry.kernels.constants import END, HASH_MULTIPLIER
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch
from basketry.kernels.intrinsics.scalars import leading_zeros, popcount, trailing_zeros
from basketry.kernels.intrinsics.simd import (
    gather,
    keep_lanes,
    lanes_at_least,
    load,
    sort_lanes,
    store,
)
from basketry.kernels.memory import thread_empty, thread_zeros
from basketry.kernels.threads import in_threads, spans, threads_for

# A row's key has a bit for each of the commonest items, from the top bit down. The lowest bit
# says that the row holds others too, so that equal keys do not imply equal rows.
KEYED_ITEMS = 63
_HAS_UNKEYED = np.uint64(1)
_TOP_BIT = np.uint64(1 << 63)

# The items in a SIMD block. Arrays of items are padded by this many.
BLOCK = 16
# Up to this length, a rank sort is faster than a Shell sort.
_MAX_RANK_SORT = 256
# The fixed cost of a row, where an item costs 1.
_STEPS_PER_ROW = 4
# Sorting more rows together would scatter their baskets beyond the processor's cache.
_ROWS_PER_SORT = 1 << 17


class RankedRows(NamedTuple):
    """Row `i` stands for `weights[i]` transactions, and is `items[starts[i]:stops[i]]`, then END.

    An item is its rank, 0 being the commonest, and ranks ascend within a row.
    """

    starts: Int64s
    stops: Int64s
    items: Int32s
    weights: Int64s


def encode_rows(
    baskets: Baskets, ranked: Int64s, threads: int, *, merge: bool = True
) -> RankedRows:
    """The baskets' items among `ranked`. Without `merge`, a row for each basket, in file order."""
    rank_of = np.full(len(baskets.item_counts), END, np.int32)
    rank_of[ranked] = np.arange(len(ranked))
    bit_of = np.zeros(len(rank_of), np.uint64)
    bit_of[ranked] = _TOP_BIT >> np.minimum(np.arange(len(ranked), dtype=np.uint64), KEYED_ITEMS)
    threads = threads_for(len(baskets.items) + _STEPS_PER_ROW * len(baskets), threads)

    def make_keys(span: tuple[int, int]) -> tuple[Words, Int64s, Int64s]:
        sources = np.arange(*span)
        keys, weights = np.empty(len(sources), np.uint64), np.ones(len(sources), np.int64)
        if baskets.weights is not None:
            weights[:] = baskets.weights[slice(*span)]
        _make_keys(baskets.offsets[span[0] :], baskets.items, bit_of, keys)
        return _merge_rows(keys, weights, sources) if merge else (keys, weights, sources)

    parts = in_threads(make_keys, spans(len(baskets), threads), threads)
    keys, weights, sources = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    if merge:
        keys, weights, sources = _merge_rows(keys, weights, sources)
        pieces = spans(len(keys), len(keys) // _ROWS_PER_SORT + 1)
        in_threads(lambda piece: _sort_rows(slice(*piece), keys, weights, sources), pieces, threads)

    starts = np.empty(len(keys) + 1, np.int64)
    _find_row_starts(baskets.offsets, keys, sources, starts)
    items = np.empty(starts[-1] + BLOCK, np.int32)
    rows = RankedRows(starts[:-1], np.empty(len(keys), np.int64), items, weights)

    def fill(span: tuple[int, int]) -> None:
        unkeyed = thread_zeros(len(ranked) + BLOCK, np.int32)
        _fill_rows(baskets.offsets, baskets.items, rank_of, keys, sources, rows, span, unkeyed)

    threads = threads_for(4 * len(items), threads)
    in_threads(fill, row_spans(rows, threads), threads)
    return rows


def row_spans(rows: RankedRows, pieces: int) -> list[tuple[int, int]]:
    """Ranges of rows with about equal numbers of items."""
    cuts = np.searchsorted(rows.starts, spans(len(rows.items), pieces))
    return [(int(start), int(stop)) for start, stop in cuts]


def select_rows(rows: RankedRows, chosen: Int64s | Flags | slice) -> RankedRows:
    return RankedRows(rows.starts[chosen], rows.stops[chosen], rows.items, rows.weights[chosen])


def longest_row(rows: RankedRows) -> int:
    return int((rows.stops - rows.starts).max(initial=0))


def _merge_rows(keys: Words, weights: Int64s, sources: Int64s) -> tuple[Words, Int64s, Int64s]:
    kept = _merge_equal_kernel(keys, weights, sources, merge_table(len(keys)))
    return keys[:kept], weights[:kept], sources[:kept]


def _sort_rows(piece: slice, keys: Words, weights: Int64s, sources: Int64s) -> None:
    """Sort by the keys' high bits. Putting the index in the low bits is quicker than argsort."""
    indexes = np.arange(piece.stop - piece.start, dtype=np.uint64)
    low_bits = np.uint64((1 << len(indexes).bit_length()) - 1)
    order = (np.sort(keys[piece] & ~low_bits | indexes) & low_bits).view(np.int64)
    for column in (keys, weights, sources):
        column[piece] = column[piece].take(order)


def merge_table(rows: int) -> Int32s:
    return thread_empty(4 * rows + 4, np.int32)


@inlined
def key_bit(rank: int) -> np.uint64:
    return _TOP_BIT >> np.uint64(min(rank, KEYED_ITEMS))


@inlined
def merge_equal(keys: Words, weights: Int64s, sources: Int64s, table: Int32s) -> int:
    """Add up equal rows and drop empty ones, in place and in order. Returns how many are left."""
    mergeable = 0
    for key in keys:
        mergeable += not key & _HAS_UNKEYED
    bits = 65 - leading_zeros(mergeable)
    table[: 1 << bits] = -1
    kept = 0
    for row, key in enumerate(keys):
        if key == 0:
            continue
        if not key & _HAS_UNKEYED:
            slot = np.int64((key ^ key >> np.uint64(32)) * HASH_MULTIPLIER >> np.uint64(64 - bits))
            while table[slot] >= 0 and keys[table[slot]] != key:
                slot = (slot + 1) & ((1 << bits) - 1)
            if table[slot] >= 0:
                weights[table[slot]] += weights[row]
                continue
            table[slot] = kept
        keys[kept], weights[kept], sources[kept] = key, weights[row], sources[row]
        kept += 1
    return kept


@kernel
def _merge_equal_kernel(keys: Words, weights: Int64s, sources: Int64s, table: Int32s) -> int:
    return merge_equal(keys, weights, sources, table)


@kernel
def _make_keys(offsets: Int64s, items: Int32s, bit_of: Words, keys: Words) -> None:
    for basket in range(len(keys)):
        key = np.uint64(0)
        for item in items[offsets[basket] : offsets[basket + 1]]:
            key |= bit_of[np.uint32(item)]
        keys[basket] = key


@kernel
def _find_row_starts(offsets: Int64s, keys: Words, sources: Int64s, starts: Int64s) -> None:
    starts[0] = 0
    for row, basket in enumerate(sources):
        has_unkeyed = keys[row] & _HAS_UNKEYED
        most = offsets[basket + 1] - offsets[basket] if has_unkeyed else popcount(keys[row])
        starts[row + 1] = starts[row] + most + 1


@inlined
def copy_below(items: Int32s, at: int, below: int, target: Int32s, size: int) -> int:
    """Append a row's items that are `below` this one to `target[:size]`. Returns its new size."""
    while True:
        block = load(items, at)
        store(target, size, block)
        too_high = lanes_at_least(block, below)
        if too_high:
            return size + trailing_zeros(too_high)
        at, size = at + BLOCK, size + BLOCK


@inlined
def mask_at_least(counts: Int32s, start: int, stop: int, minimum: int) -> int:
    """A bit for each of `counts[start:stop][:64]` that is at least `minimum`. It reads all 64."""
    lanes = 0
    for offset in range(0, 64, BLOCK):
        lanes |= lanes_at_least(load(counts, start + offset), minimum) << offset
    return lanes if stop - start >= 64 else lanes & ((1 << stop - start) - 1)


@inlined
def sort_into(values: Int32s, length: int, target: np.ndarray) -> None:
    """Sort `length` distinct values into `target`. `values` needs a BLOCK of padding.

    A value's position is the number of smaller ones. That is quadratic, but has no branches.
    """
    if length > _MAX_RANK_SORT:
        _shell_sort(values[:length], target)
        return
    values[length : length + BLOCK] = END
    for value in values[:length]:
        smaller = np.int32(0)
        for other in range((length + BLOCK - 1) & -BLOCK):
            smaller = np.int32(smaller + (values[other] < value))
        target[np.uint32(smaller)] = value


@not_inlined
def _shell_sort(values: Int32s, target: np.ndarray) -> None:
    for position, value in enumerate(values):
        target[position] = value
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for position in range(gap, len(values)):
            value = target[position]
            while position >= gap and target[position - gap] > value:
                target[position] = target[position - gap]
                position -= gap
            target[position] = value


@kernel
def _fill_rows(
    offsets: Int64s,
    items: Int32s,
    rank_of: Int32s,
    keys: Words,
    sources: Int64s,
    rows: RankedRows,
    span: tuple[int, int],
    unkeyed: Int32s,
) -> None:
    # A block must not be written over another thread's rows.
    last_block = rows.starts[span[1] - 1] - BLOCK if span[0] < span[1] else 0
    for row in range(*span):
        prefetch(offsets, sources[min(row + 2 * PREFETCH_DISTANCE, span[1] - 1)])
        upcoming = offsets[sources[min(row + PREFETCH_DISTANCE, span[1] - 1)]]
        prefetch(items, upcoming)
        prefetch(items, upcoming + BLOCK)
        at, first, stop = rows.starts[row], offsets[sources[row]], offsets[sources[row] + 1]
        if stop - first <= BLOCK and first + BLOCK <= len(items) and at <= last_block:
            ranks = gather(keep_lanes(load(items, first), 0, stop - first, 0), rank_of)
            ranks = keep_lanes(ranks, 0, stop - first, END)
            store(rows.items, at, sort_lanes(ranks))
            at += BLOCK - popcount(lanes_at_least(ranks, END))
        else:
            at = _fill_long_row(items[first:stop], rank_of, keys[row], rows.items, at, unkeyed)
        rows.items[at] = END
        rows.stops[row] = at


@inlined
def _fill_long_row(
    basket: Int32s, rank_of: Int32s, key: np.uint64, items: Int32s, at: int, unkeyed: Int32s
) -> int:
    """The key has the commonest items in order, so only the others are sorted."""
    keyed, length = key & ~_HAS_UNKEYED, 0
    while keyed:
        rank = leading_zeros(keyed)
        items[at] = rank
        keyed ^= key_bit(rank)
        at += 1
    if key & _HAS_UNKEYED:
        for item in basket:
            unkeyed[np.uint64(length)] = rank = rank_of[np.uint32(item)]
            length += (rank >= KEYED_ITEMS) & (rank != END)
        sort_into(unkeyed, length, items[at:])
    return at + length
