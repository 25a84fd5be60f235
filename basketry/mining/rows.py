"""Baskets as the miners want them: rare items dropped, equal rows merged, rows in order."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, Words
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import called, inlined, kernel
from basketry.kernels.constants import END, GOLDEN_RATIO
from basketry.kernels.intrinsics.arrays import AHEAD, prefetch
from basketry.kernels.intrinsics.scalars import leading_zeros, popcount, trailing_zeros
from basketry.kernels.intrinsics.simd import (
    gather,
    keep_lanes,
    lanes_at_least,
    load,
    sort_lanes,
    store,
)
from basketry.kernels.memory import own_array, scratch
from basketry.kernels.threads import in_threads, spans, threads_for

# A row's key has a bit for each of the commonest items, from the top bit down. The lowest bit
# says that the row holds others too, so that the key does not tell the whole row.
KEYED_ITEMS = 63
_PARTIAL = np.uint64(1)
_TOP_BIT = np.uint64(1 << 63)

# Short rows are handled in whole blocks of this many items, so arrays of items have that slack.
BLOCK = 16
# Counting smaller values sorts up to this many faster than any other way.
_LONGEST_COUNTED = 256
# A row's mispredicted end takes about as long as this many items.
_STEPS_PER_ROW = 4
# Sorting more rows together would scatter their baskets beyond the processor's cache.
_SORTED_TOGETHER = 1 << 17


class Rows(NamedTuple):
    """Row `i` stands for `weights[i]` transactions, and is `items[starts[i]:stops[i]]`, then END.

    An item is its rank, 0 being the commonest, and ranks ascend within a row.
    """

    starts: Int64s
    stops: Int64s
    items: Int32s
    weights: Int64s


def encode_rows(baskets: Baskets, ranked: Int64s, threads: int, *, merge: bool = True) -> Rows:
    """The baskets' items among `ranked`. Without `merge`, a row for each basket, in file order."""
    rank_of = np.full(len(baskets.item_counts), END, np.int32)
    rank_of[ranked] = np.arange(len(ranked))
    bit_of = np.zeros(len(rank_of), np.uint64)
    bit_of[ranked] = _TOP_BIT >> np.minimum(np.arange(len(ranked), dtype=np.uint64), KEYED_ITEMS)
    threads = threads_for(len(baskets.items) + _STEPS_PER_ROW * len(baskets), threads)

    def keyed(span: tuple[int, int]) -> tuple[Words, Int64s, Int64s]:
        sources = np.arange(*span)
        keys, weights = np.empty(len(sources), np.uint64), np.ones(len(sources), np.int64)
        if baskets.weights is not None:
            weights[:] = baskets.weights[slice(*span)]
        _make_keys(baskets.offsets[span[0] :], baskets.items, bit_of, keys)
        return _merged(keys, weights, sources) if merge else (keys, weights, sources)

    parts = in_threads(keyed, spans(len(baskets), threads), threads)
    keys, weights, sources = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    if merge:
        keys, weights, sources = _merged(keys, weights, sources)
        pieces = spans(len(keys), len(keys) // _SORTED_TOGETHER + 1)
        in_threads(lambda piece: _sort(slice(*piece), keys, weights, sources), pieces, threads)

    starts = np.empty(len(keys) + 1, np.int64)
    _make_room(baskets.offsets, keys, sources, starts)
    items = np.empty(starts[-1] + BLOCK, np.int32)
    rows = Rows(starts[:-1], np.empty(len(keys), np.int64), items, weights)

    def fill(span: tuple[int, int]) -> None:
        tail = own_array(len(ranked) + BLOCK, np.int32)
        _fill(baskets.offsets, baskets.items, rank_of, keys, sources, rows, span, tail)

    threads = threads_for(4 * len(items), threads)
    in_threads(fill, row_spans(rows, threads), threads)
    return rows


def row_spans(rows: Rows, pieces: int) -> list[tuple[int, int]]:
    """Runs of rows with about as many items each."""
    cuts = np.searchsorted(rows.starts, spans(len(rows.items), pieces))
    return [(int(start), int(stop)) for start, stop in cuts]


def some_rows(rows: Rows, chosen: Int64s | Flags | slice) -> Rows:
    return Rows(rows.starts[chosen], rows.stops[chosen], rows.items, rows.weights[chosen])


def longest_row(rows: Rows) -> int:
    return int((rows.stops - rows.starts).max(initial=0))


def _merged(keys: Words, weights: Int64s, sources: Int64s) -> tuple[Words, Int64s, Int64s]:
    kept = _merge_all(keys, weights, sources, merge_table(len(keys)))
    return keys[:kept], weights[:kept], sources[:kept]


def _sort(piece: slice, keys: Words, weights: Int64s, sources: Int64s) -> None:
    """By the keys' high bits. With its place in the low bits, this is far quicker than argsort."""
    places = np.arange(piece.stop - piece.start, dtype=np.uint64)
    low_bits = np.uint64((1 << len(places).bit_length()) - 1)
    order = (np.sort(keys[piece] & ~low_bits | places) & low_bits).view(np.int64)
    for column in (keys, weights, sources):
        column[piece] = column[piece].take(order)


def merge_table(rows: int) -> Int32s:
    return scratch(4 * rows + 4, np.int32)


@inlined
def key_bit(rank: int) -> np.uint64:
    return _TOP_BIT >> np.uint64(min(rank, KEYED_ITEMS))


@inlined
def merge_equal(keys: Words, weights: Int64s, sources: Int64s, table: Int32s) -> int:
    """Add up equal rows and drop empty ones, in place and in order. Returns how many are left."""
    whole = 0
    for key in keys:
        whole += not key & _PARTIAL
    bits = 65 - leading_zeros(whole)
    table[: 1 << bits] = -1
    kept = 0
    for row, key in enumerate(keys):
        if key == 0:
            continue
        if not key & _PARTIAL:
            slot = np.int64((key ^ key >> np.uint64(32)) * GOLDEN_RATIO >> np.uint64(64 - bits))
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
def _merge_all(keys: Words, weights: Int64s, sources: Int64s, table: Int32s) -> int:
    return merge_equal(keys, weights, sources, table)


@kernel
def _make_keys(offsets: Int64s, items: Int32s, bit_of: Words, keys: Words) -> None:
    for basket in range(len(keys)):
        key = np.uint64(0)
        for item in items[offsets[basket] : offsets[basket + 1]]:
            key |= bit_of[np.uint32(item)]
        keys[basket] = key


@kernel
def _make_room(offsets: Int64s, keys: Words, sources: Int64s, starts: Int64s) -> None:
    starts[0] = 0
    for row, basket in enumerate(sources):
        partial = keys[row] & _PARTIAL
        most = offsets[basket + 1] - offsets[basket] if partial else popcount(keys[row])
        starts[row + 1] = starts[row] + most + 1


@inlined
def copy_below(items: Int32s, at: int, below: int, target: Int32s, size: int) -> int:
    """Append a row's items that are `below` this one to `target[:size]`. Returns its new size."""
    while True:
        block = load(items, at)
        store(target, size, block)
        beyond = lanes_at_least(block, below)
        if beyond:
            return size + trailing_zeros(beyond)
        at, size = at + BLOCK, size + BLOCK


@inlined
def next_at_least(counts: Int32s, index: int, stop: int, least: int) -> int:
    """The first place from `index` on with such a count, or `stop`."""
    while index < stop:
        lanes = lanes_at_least(load(counts, index), least)
        if lanes:
            return min(index + trailing_zeros(lanes), stop)
        index += BLOCK
    return stop


@inlined
def sort_into(values: Int32s, length: int, target: np.ndarray) -> None:
    """Put each of `length` distinct values at the number of smaller ones. Needs a BLOCK of slack.

    That is quadratic but has no branch to mispredict, which wins for all but the longest rows.
    """
    if length > _LONGEST_COUNTED:
        _shell_sort(values[:length], target)
        return
    values[length : length + BLOCK] = END
    for value in values[:length]:
        smaller = np.int32(0)
        for other in range((length + BLOCK - 1) & -BLOCK):
            smaller = np.int32(smaller + (values[other] < value))
        target[np.uint32(smaller)] = value


@called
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
def _fill(
    offsets: Int64s,
    items: Int32s,
    rank_of: Int32s,
    keys: Words,
    sources: Int64s,
    rows: Rows,
    span: tuple[int, int],
    tail: Int32s,
) -> None:
    # A block must not be written over another thread's rows.
    last_block = rows.starts[span[1] - 1] - BLOCK if span[0] < span[1] else 0
    for row in range(*span):
        prefetch(offsets, sources[min(row + 2 * AHEAD, span[1] - 1)])
        soon = offsets[sources[min(row + AHEAD, span[1] - 1)]]
        prefetch(items, soon)
        prefetch(items, soon + BLOCK)
        at, first, stop = rows.starts[row], offsets[sources[row]], offsets[sources[row] + 1]
        if stop - first <= BLOCK and first + BLOCK <= len(items) and at <= last_block:
            ranks = gather(keep_lanes(load(items, first), 0, stop - first, 0), rank_of)
            ranks = keep_lanes(ranks, 0, stop - first, END)
            store(rows.items, at, sort_lanes(ranks))
            at += BLOCK - popcount(lanes_at_least(ranks, END))
        else:
            at = _fill_row(items[first:stop], rank_of, keys[row], rows.items, at, tail)
        rows.items[at] = END
        rows.stops[row] = at


@inlined
def _fill_row(
    basket: Int32s, rank_of: Int32s, key: np.uint64, items: Int32s, at: int, tail: Int32s
) -> int:
    """The key has the commonest items in order, so only the others are sorted."""
    keyed, length = key & ~_PARTIAL, 0
    while keyed:
        rank = leading_zeros(keyed)
        items[at] = rank
        keyed ^= key_bit(rank)
        at += 1
    if key & _PARTIAL:
        for item in basket:
            tail[np.uint64(length)] = rank = rank_of[np.uint32(item)]
            length += (rank >= KEYED_ITEMS) & (rank != END)
        sort_into(tail, length, items[at:])
    return at + length
