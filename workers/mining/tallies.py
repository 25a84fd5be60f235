"""For any given itemsets: how many baskets hold each, and what its items brought in them.

Only the baskets of a set's rarest item, its *anchor*, can hold it. So the sets are grouped by
anchor, and the anchor's baskets are laid out a block at a time, as a small table with a column for
each item of the group. A block stays in the processor's cache while all the group's sets are read
from it, and never spans two segments.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.baskets import Baskets
from workers.jit import (
    Flags,
    Int32s,
    Int64s,
    Words,
    fetch_add,
    inlined,
    kernel,
    popcount,
    trailing_zeros,
)
from workers.mining.instructions import AHEAD, prefetch, window
from workers.mining.item_lists import ItemLists
from workers.mining.memory import own_array
from workers.mining.sets import offsets_of
from workers.threads import in_threads, threads_for

Floats = NDArray[np.float64]

_GROUP_SETS = 8192
_BLOCK_CELLS = 1 << 16
_MOST_BLOCK_WORDS = 64
# Keeps the columns from falling on the same few lines of the cache.
_PADDING = 8
# From one basket in this many, adding a whole column under a mask beats picking out its cells.
_DENSE_FROM = 4
_END = np.iinfo(np.int32).max


class Side(NamedTuple):
    """The baskets to count in."""

    baskets: Baskets
    # The item behind each of the sets' codes, or -1 if the baskets lack it.
    items: Int64s
    # By entry of `baskets.items`.
    money: Floats | None = None
    # Each basket's segment, or -1 to leave it out. None puts all in one.
    segment_of: Int32s | None = None
    segments: int = 1


class Tally(NamedTuple):
    # Of shape (sets, segments).
    counts: Int32s
    # Of shape (sets or their entries, segments), or (0, segments) without money. They are whole
    # numbers of 1 / `scale`, so that a sum is exact whatever its order.
    amounts: Int64s
    scale: float


class _Lists(NamedTuple):
    """Each item's baskets, or each basket's items, with the money of each."""

    starts: Int64s
    members: Int32s
    amounts: Int64s


class _Groups(NamedTuple):
    """Group `i` is the sets `numbers[starts[i]:starts[i + 1]]`, whose items are ranks."""

    sets: ItemLists
    anchors: Int32s
    numbers: Int32s
    starts: Int64s
    taken: Int64s


class _Block(NamedTuple):
    # By rank. Column 0 takes the items that the group lacks, and column 1 is the anchor's.
    column_of: Int32s
    ranks: Int32s
    # Column after column: a bit for each basket, and its money where that bit is set.
    bits: Words
    amounts: Int64s
    # The baskets that hold the current set: as bits, and as positions or masks.
    holders: Words
    picked: Int64s


def tally(side: Side, sets: ItemLists, threads: int, *, by_entry: bool = False) -> Tally:
    """The money is each set's or, `by_entry`, that of each item of each set."""
    total = len(sets.offsets) - 1
    sums = 0 if side.money is None else len(sets.codes) if by_entry else total
    counts = np.zeros((total, side.segments), np.int32)
    found = Tally(counts, np.zeros((sums, side.segments), np.int64), _scale(side.money))

    # Two codes can be one item, where the baskets fold names that the sets keep apart.
    items, item_of = np.unique(side.items, return_inverse=True)
    by_rank = np.argsort(-np.append(side.baskets.item_counts, 0)[items], kind="stable")
    groups, is_partner = _grouped(sets, np.argsort(by_rank).astype(np.int32)[item_of])
    is_needed = is_partner.copy()
    is_needed[groups.anchors[groups.numbers[groups.starts[:-1]]]] = True
    segment_of = side.segment_of
    if segment_of is None:
        segment_of = np.zeros(len(side.baskets), np.int32)
    ranked = np.where(is_needed, items[by_rank], -1)
    by_item, by_basket = _listed(side, segment_of, ranked, is_partner, found.scale)

    def work(_: int) -> None:
        block = _new_block(len(items), int(is_partner.sum()))
        _tally_groups(groups, by_item, by_basket, segment_of, block, found, by_entry)

    threads = threads_for(8 * (len(sets.codes) + len(by_basket.members)), threads)
    in_threads(work, range(threads), threads)
    return found


def _scale(money: Floats | None) -> float:
    """The greatest power of ten at which no sum overflows, and no amount's rounding error shows."""
    if money is None:
        return 1.0
    largest = max(money.max(initial=1), -money.min(initial=-1))
    total = largest * len(money)
    if total > 1e9:
        total = np.abs(money).sum()
    return float(10 ** np.floor(np.log10(min(1e9, 1e14 / largest, 1e18 / max(total, 1)))))


def _grouped(sets: ItemLists, rank_of: Int32s) -> tuple[_Groups, Flags]:
    """Also tells which items are a *partner*: in some set, but not as its anchor."""
    total = len(sets.offsets) - 1
    ranked = ItemLists(sets.offsets, np.empty_like(sets.codes))
    sizes = np.zeros(rank_of.max() + 1, np.int64)
    anchors, is_partner = np.empty(total, np.int32), np.zeros(len(sizes), np.bool_)
    _find_anchors(sets, rank_of, ranked.codes, anchors, sizes, is_partner)
    firsts, numbers = offsets_of(sizes), np.empty(total, np.int32)
    starts = np.union1d(firsts, np.arange(0, total, _GROUP_SETS))
    _place(anchors, firsts, numbers)
    return _Groups(ranked, anchors, numbers, starts, np.zeros(1, np.int64)), is_partner


@kernel
def _find_anchors(
    sets: ItemLists,
    rank_of: Int32s,
    ranks: Int32s,
    anchors: Int32s,
    sizes: Int64s,
    is_partner: Flags,
) -> None:
    for number in range(len(anchors)):
        first = sets.offsets[number]
        ranks[first] = anchor = rank_of[sets.codes[first]]
        for entry in range(first + 1, sets.offsets[number + 1]):
            ranks[np.uint64(entry)] = rank = rank_of[np.uint32(sets.codes[np.uint64(entry)])]
            is_partner[np.uint32(min(rank, anchor))] = True
            anchor = max(rank, anchor)
        anchors[number] = anchor
        sizes[anchor] += 1


@kernel
def _place(anchors: Int32s, cursors: Int64s, numbers: Int32s) -> None:
    for number, anchor in enumerate(anchors):
        numbers[cursors[anchor]] = number
        cursors[anchor] += 1


def _listed(
    side: Side, segment_of: Int32s, ranked: Int64s, is_partner: Flags, scale: float
) -> tuple[_Lists, _Lists]:
    """Each ranked item's baskets, by segment; and each basket's partners, by rank and then _END."""
    baskets, is_present = side.baskets, ranked >= 0
    rank_of = np.full(len(baskets.item_counts), -1, np.int32)
    rank_of[ranked[is_present]] = np.flatnonzero(is_present)
    order = np.arange(len(baskets))
    if side.segment_of is not None:
        order = np.argsort(segment_of, kind="stable")[np.count_nonzero(segment_of < 0) :]
    money = np.empty(0) if side.money is None else np.require(side.money, np.float64, ["C", "W"])

    def new_lists(sizes: Int64s) -> _Lists:
        starts = offsets_of(sizes + 1)
        amounts = np.empty(starts[-1] if len(money) else 0, np.int64)
        return _Lists(starts, np.full(starts[-1], _END, np.int32), amounts)

    by_item = new_lists(np.append(baskets.item_counts, 0)[ranked])
    sizes = np.zeros(len(baskets), np.int64)
    entries = ItemLists(baskets.offsets, baskets.items), money, scale
    _list_baskets(*entries, order, rank_of, is_partner, by_item, by_item.starts.copy(), sizes)
    by_basket = new_lists(sizes)
    _list_partners(by_item, is_partner, by_basket, by_basket.starts.copy())
    return by_item, by_basket


@kernel
def _list_baskets(
    baskets: ItemLists,
    money: Floats,
    scale: float,
    order: Int64s,
    rank_of: Int32s,
    is_partner: Flags,
    by_item: _Lists,
    cursors: Int64s,
    partners: Int64s,
) -> None:
    for basket in order:
        held = 0
        for entry in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            rank = rank_of[np.uint32(baskets.codes[np.uint64(entry)])]
            if rank < 0:
                continue
            at = np.uint64(cursors[rank])
            cursors[rank] += 1
            by_item.members[at] = basket
            if len(money):
                by_item.amounts[at] = np.rint(money[np.uint64(entry)] * scale)
            held += is_partner[rank]
        partners[basket] = held


@kernel
def _list_partners(by_item: _Lists, is_partner: Flags, by_basket: _Lists, cursors: Int64s) -> None:
    for rank in range(len(is_partner)):
        entry = by_item.starts[rank]
        while is_partner[rank] and by_item.members[np.uint64(entry)] != _END:
            basket = np.uint32(by_item.members[np.uint64(entry)])
            at = np.uint64(cursors[basket])
            cursors[basket] += 1
            by_basket.members[at] = rank
            if len(by_item.amounts):
                by_basket.amounts[at] = by_item.amounts[np.uint64(entry)]
            entry += 1


def _new_block(ranks: int, partners: int) -> _Block:
    columns = partners + 2
    words = max(_BLOCK_CELLS // 64, columns)
    return _Block(
        column_of=own_array(ranks, np.int32),
        ranks=own_array(columns, np.int32),
        bits=own_array(words, np.uint64),
        amounts=own_array(64 * words + _PADDING * columns, np.int64),
        holders=own_array(_MOST_BLOCK_WORDS, np.uint64),
        picked=own_array(64 * _MOST_BLOCK_WORDS, np.int64),
    )


@kernel
def _tally_groups(
    groups: _Groups,
    by_item: _Lists,
    by_basket: _Lists,
    segment_of: Int32s,
    block: _Block,
    found: Tally,
    by_entry: bool,
) -> None:
    while True:
        group = fetch_add(groups.taken, 0, 1)
        if group >= len(groups.starts) - 1:
            return
        numbers = groups.numbers[groups.starts[group] : groups.starts[group + 1]]
        anchor = groups.anchors[numbers[0]]
        columns = _assign_columns(groups.sets, numbers, anchor, block)
        most_words = max(1, min(_BLOCK_CELLS // 64 // columns, _MOST_BLOCK_WORDS))
        first = by_item.starts[anchor]
        while by_item.members[first] != _END:
            segment = segment_of[by_item.members[first]]
            last = _block_end(by_item.members, segment_of, first, first + 64 * most_words)
            words = (last - first + 63) // 64
            block.bits[: columns * words] = 0
            _fill(by_item, by_basket, first, last, columns > 2, block, words)
            _read_sets(groups.sets, numbers, block, words, segment, found, by_entry)
            first = last
        for rank in block.ranks[1:columns]:
            block.column_of[rank] = 0


@inlined
def _assign_columns(sets: ItemLists, numbers: Int32s, anchor: int, block: _Block) -> int:
    block.column_of[anchor], block.ranks[1] = 1, anchor
    columns = 2
    for position, number in enumerate(numbers):
        prefetch(sets.offsets, numbers[min(position + 2 * AHEAD, len(numbers) - 1)])
        prefetch(sets.codes, sets.offsets[numbers[min(position + AHEAD, len(numbers) - 1)]])
        for rank in window(sets.codes, sets.offsets[number], sets.offsets[number + 1]):
            if not block.column_of[np.uint32(rank)]:
                block.column_of[rank], block.ranks[columns] = columns, rank
                columns += 1
    return columns


@inlined
def _block_end(baskets: Int32s, segment_of: Int32s, first: int, limit: int) -> int:
    last, segment = first + 1, segment_of[baskets[first]]
    while last < limit and baskets[last] != _END and segment_of[baskets[last]] == segment:
        last += 1
    return last


@inlined
def _fill(
    by_item: _Lists,
    by_basket: _Lists,
    first: int,
    last: int,
    has_partners: bool,
    block: _Block,
    words: int,
) -> None:
    anchor, height, has_money = block.ranks[1], 64 * words + _PADDING, len(by_item.amounts) > 0
    for row in range(last - first):
        word, bit = row >> 6, np.uint64(1) << np.uint64(row & 63)
        block.bits[words + word] |= bit
        if has_money:
            block.amounts[height + row] = by_item.amounts[first + row]
        if not has_partners:
            continue
        soon = by_basket.starts[by_item.members[min(first + row + AHEAD, last - 1)]]
        prefetch(by_basket.members, soon)
        prefetch(by_basket.amounts, soon)
        entry = np.uint64(by_basket.starts[by_item.members[first + row]])
        while by_basket.members[entry] < anchor:
            column = block.column_of[np.uint32(by_basket.members[entry])]
            block.bits[np.uint64(column * words + word)] |= bit
            if has_money:
                block.amounts[np.uint64(column * height + row)] = by_basket.amounts[entry]
            entry += np.uint64(1)


@inlined
def _read_sets(
    sets: ItemLists,
    numbers: Int32s,
    block: _Block,
    words: int,
    segment: int,
    found: Tally,
    by_entry: bool,
) -> None:
    holders, height = window(block.holders, 0, words), 64 * words + _PADDING
    for number in numbers:
        first = sets.offsets[number]
        ranks = window(sets.codes, first, sets.offsets[number + 1])
        count = _find_holders(ranks, block, holders)
        found.counts[number, segment] += count
        if not (count and len(found.amounts)):
            continue
        is_dense = _DENSE_FROM * count >= 64 * words
        picked = window(block.picked, 0, 64 * words if is_dense else count)
        if is_dense:
            _spell_masks(holders, picked)
        else:
            _spell_positions(holders, picked)
        for position, rank in enumerate(ranks):
            start = block.column_of[np.uint32(rank)] * height
            amounts, total = window(block.amounts, start, start + height), 0
            if is_dense:
                for row in range(len(picked)):
                    total += amounts[row] & picked[row]
            else:
                for row in picked:
                    total += amounts[np.uint64(row)]
            found.amounts[first + position if by_entry else number, segment] += total


@inlined
def _find_holders(ranks: Int32s, block: _Block, holders: Words) -> int:
    words, count = len(holders), 0
    holders[:] = ~np.uint64(0)
    for rank in ranks:
        start = block.column_of[np.uint32(rank)] * words
        bits = window(block.bits, start, start + words)
        for word in range(words):
            holders[word] &= bits[word]
    for word in range(words):
        count += popcount(holders[word])
    return count


@inlined
def _spell_masks(holders: Words, masks: Int64s) -> None:
    for word, bits in enumerate(holders):
        part = window(masks, 64 * word, 64 * word + 64)
        for row in range(64):
            part[row] = -np.int64(bits >> np.uint64(row) & np.uint64(1))


@inlined
def _spell_positions(holders: Words, positions: Int64s) -> None:
    at = 0
    for word, bits in enumerate(holders):
        while bits:
            positions[np.uint64(at)] = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            at += 1
