"""The baskets that hold a set, for kernels that meet sets one at a time, in depth-first order."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, Words
from basketry.counting.inverted_index import CountingData, build_inverted_index
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel, not_inlined, returns_view
from basketry.kernels.memory import thread_empty, thread_zeros

# The commonest items get bitmaps, in at most this many words or one per entry of the baskets.
_BITMAP_WORDS = 1 << 21
_NO_BITMAP = -1
_NO_ITEM = -1
_ONE = np.uint64(1)


class HolderFinder(NamedTuple):
    """Remembers its last set, rarest item first, so that a set with the same start is quick."""

    # Item `i` is in the ascending baskets `members[starts[i]:starts[i + 1] - 1]`.
    starts: Int64s
    members: Int32s
    # By item: where its bitmap starts.
    bitmap_starts: Int64s
    bitmaps: Words
    # The rest are private to one thread. `found[:lengths[i]]` hold the items `path[:i + 1]`.
    found: Int32s
    path: Int32s
    lengths: Int64s
    by_rarity: Int32s


class Tally(NamedTuple):
    """Some baskets' transactions, by a key such as the customer."""

    # By basket. Without weights, each basket is one transaction.
    key_of: Int32s
    weights: Int64s
    # The rest are private to one thread. `keys[0]` is the number of keys met, which follow it.
    counts: Int64s
    keys: Int32s


def new_finders(baskets: Baskets, is_wanted: Flags, threads: int) -> list[HolderFinder]:
    """A finder for each thread, for sets of the wanted items."""
    items = np.where(is_wanted, np.arange(len(is_wanted)), -1)
    data = CountingData(baskets, items)
    starts, members, _ = build_inverted_index(data, items, np.zeros_like(is_wanted), 1.0).by_item
    sizes, width = np.diff(starts) - 1, len(baskets) // 64 + 1
    room = min(max(_BITMAP_WORDS, len(baskets.items)) // width, int(np.count_nonzero(sizes)))
    bitmap_starts = np.full(len(items), _NO_BITMAP)
    bitmap_starts[np.argsort(-sizes)[:room]] = width * np.arange(room)
    bitmaps = np.zeros(room * width, np.uint64)
    _fill_bitmaps(starts, members, bitmap_starts, bitmaps)
    longest = int(np.diff(baskets.offsets).max(initial=0)) + 2
    return [
        HolderFinder(
            starts,
            members,
            bitmap_starts,
            bitmaps,
            found=thread_empty(int(sizes.max(initial=0)), np.int32),
            path=thread_zeros(longest + 1, np.int32) + _NO_ITEM,
            lengths=thread_zeros(longest, np.int64),
            by_rarity=thread_zeros(longest, np.int32),
        )
        for _ in range(threads)
    ]


def new_tally(baskets: Baskets, key_of: Int32s, keys: int) -> Tally:
    weights = np.empty(0, np.int64) if baskets.weights is None else baskets.weights
    return Tally(key_of, weights, thread_zeros(keys, np.int64), thread_zeros(keys + 2, np.int32))


@kernel
def _fill_bitmaps(starts: Int64s, members: Int32s, bitmap_starts: Int64s, bitmaps: Words) -> None:
    for item, first in enumerate(bitmap_starts):
        if first != _NO_BITMAP:
            for basket in members[starts[item] : starts[item + 1] - 1]:
                bitmaps[first + (basket >> 6)] |= _ONE << np.uint64(basket & 63)


@returns_view
def baskets_of_item(finder: HolderFinder, item: int) -> Int32s:
    return finder.members[finder.starts[item] : finder.starts[item + 1] - 1]


@returns_view
def holders_of(finder: HolderFinder, items: Int32s) -> Int32s:
    """The baskets with all these items, in no order. The view lasts until the next call."""
    return finder.found[: _find(finder, items)]


@not_inlined
def _find(finder: HolderFinder, items: Int32s) -> int:
    _sort_by_rarity(finder, items)
    known = 0
    while known < len(items) and finder.path[known] == finder.by_rarity[known]:
        known += 1
    for depth in range(known, len(items)):
        item = finder.by_rarity[depth]
        if depth == 0:
            own = baskets_of_item(finder, item)
            for position, basket in enumerate(own):
                finder.found[position] = basket
            finder.lengths[0] = len(own)
        else:
            finder.lengths[depth] = _move_holders_first(finder, item, finder.lengths[depth - 1])
        finder.path[depth], finder.path[depth + 1] = item, _NO_ITEM
    return int(finder.lengths[len(items) - 1])


@inlined
def _sort_by_rarity(finder: HolderFinder, items: Int32s) -> None:
    ordered, starts = finder.by_rarity, finder.starts
    for position, item in enumerate(items):
        at, size = position, starts[item + 1] - starts[item]
        while at and starts[ordered[at - 1] + 1] - starts[ordered[at - 1]] > size:
            ordered[at] = ordered[at - 1]
            at -= 1
        ordered[at] = item


@inlined
def _move_holders_first(finder: HolderFinder, item: int, length: int) -> int:
    """Reorders `found[:length]`, which so still lists the holders of the set without the item."""
    found, first, own = finder.found, finder.bitmap_starts[item], baskets_of_item(finder, item)
    kept = np.uint64(0)
    for position in range(length):
        basket = found[np.uint64(position)]
        if first == _NO_BITMAP:
            holds = np.uint64(_contains(own, basket))
        else:
            word = finder.bitmaps[np.uint64(first + (basket >> 6))]
            holds = word >> np.uint64(basket & 63) & _ONE
        found[np.uint64(position)] = found[kept]
        found[kept] = basket
        kept += holds
    return int(np.int64(kept))


@inlined
def _contains(ascending: Int32s, value: int) -> bool:
    first, length = 0, len(ascending)
    while length > 1:
        half = length >> 1
        first += half * (ascending[np.uint64(first + half)] <= value)
        length -= half
    return bool(ascending[first] == value)


@not_inlined
def count_by_key(tally: Tally, baskets: Int32s) -> None:
    """Replaces the tally's counts with those of these baskets."""
    for key in keys_met(tally):
        tally.counts[key] = 0
    met = 0
    for basket in baskets:
        key = tally.key_of[np.uint32(basket)]
        tally.keys[np.uint64(met + 1)] = key
        met += tally.counts[np.uint32(key)] == 0
        tally.counts[np.uint32(key)] += tally.weights[basket] if len(tally.weights) else 1
    tally.keys[0] = met


@returns_view
def keys_met(tally: Tally) -> Int32s:
    return tally.keys[1 : tally.keys[0] + 1]
