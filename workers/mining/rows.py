"""Baskets as the miners want them: rare items dropped, equal rows merged, rows in order."""

from typing import NamedTuple

import numpy as np

from app.domain.baskets import Baskets
from workers.jit import Flags, Int32s, Int64s, Words, inlined, kernel, leading_zeros, popcount
from workers.mining.instructions import AHEAD, prefetch
from workers.mining.memory import own_array
from workers.threads import in_threads, spans, threads_for

# A row's key has a bit for each of the commonest items, from the top bit down. The lowest bit
# says that the row holds others too, so that the key does not tell the whole row.
KEYED_ITEMS = 63
_PARTIAL = np.uint64(1)
_TOP_BIT = np.uint64(1 << 63)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# Stands for a dropped item, and ends each row, so that a walk needs no length.
END = np.iinfo(np.int32).max
# Short rows are handled in whole blocks of this many items, so arrays of items have that slack.
BLOCK = 16


class Rows(NamedTuple):
    """Row `i` stands for `weights[i]` baskets, and is `items[starts[i]:stops[i]]`, then END.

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
    threads = threads_for(len(baskets.items), threads)

    def keyed(span: tuple[int, int]) -> tuple[Words, Int64s, Int64s]:
        sources = np.arange(*span)
        keys, weights = np.empty(len(sources), np.uint64), np.ones(len(sources), np.int64)
        _make_keys(baskets.offsets[span[0] :], baskets.items, bit_of, keys)
        return _merged(keys, weights, sources) if merge else (keys, weights, sources)

    parts = in_threads(keyed, spans(len(baskets), threads), threads)
    keys, weights, sources = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    if merge:
        keys, weights, sources = _merged(keys, weights, sources)
        order = np.argsort(keys)
        keys, weights, sources = keys[order], weights[order], sources[order]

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


def merge_table(rows: int) -> Int32s:
    return own_array(4 * rows + 4, np.int32)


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
def sort_into(values: Int32s, length: int, target: np.ndarray) -> None:
    """Put each of `length` distinct values at the number of smaller ones. Needs a BLOCK of slack.

    It is quadratic, like the work that follows on the same values, but has no branch to mispredict.
    """
    values[length : length + BLOCK] = END
    for value in values[:length]:
        smaller = np.int32(0)
        for other in range((length + BLOCK - 1) & -BLOCK):
            smaller = np.int32(smaller + (values[other] < value))
        target[np.uint32(smaller)] = value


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
    for row in range(*span):
        prefetch(offsets, sources[min(row + 2 * AHEAD, span[1] - 1)])
        soon = offsets[sources[min(row + AHEAD, span[1] - 1)]]
        prefetch(items, soon)
        prefetch(items, soon + BLOCK)
        at = rows.starts[row]
        key = keys[row] & ~_PARTIAL
        while key:
            rank = leading_zeros(key)
            rows.items[at] = rank
            key ^= key_bit(rank)
            at += 1
        if keys[row] & _PARTIAL:
            length = 0
            for item in items[offsets[sources[row]] : offsets[sources[row] + 1]]:
                tail[np.uint64(length)] = rank = rank_of[np.uint32(item)]
                length += (rank >= KEYED_ITEMS) & (rank != END)
            sort_into(tail, length, rows.items[at:])
            at += length
        rows.items[at] = END
        rows.stops[row] = at
