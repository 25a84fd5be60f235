"""For any given itemsets: how many transactions hold each, or what its items brought in them.

Only the baskets of a set's rarest item, its *anchor*, can hold it; its other items are *partners*.
So the sets are grouped by anchor, and the anchor's baskets are laid out a block at a time, as a
small table with a column for each item of the group. All the group's sets are read from a block
while it is in the processor's cache.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.counting import blocks, families
from basketry.counting.blocks import Block
from basketry.counting.families import Families
from basketry.counting.listing import Listed, Side, listed
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import fetch_add, inlined, kernel
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.arrays import window
from basketry.kernels.item_lists import ItemLists
from basketry.kernels.threads import in_threads, spans, threads_for

__all__ = ["Floats", "Side", "count_sets", "sum_money"]

# What is wanted of each set.
_COUNT, _WEIGHTED_COUNT, _MONEY, _MONEY_BY_ENTRY = range(4)
_GROUP_SETS = 1 << 17
_GROUPS_PER_THREAD = 4


class _Groups(NamedTuple):
    """Group `i` is the sets `numbers[starts[i]:starts[i + 1]]`, which have one anchor."""

    sets: ItemLists
    anchors: Int32s
    numbers: Int32s
    starts: Int64s
    # How many the threads have taken.
    taken: Int64s


def count_sets(side: Side, sets: ItemLists, threads: int) -> Int32s:
    """Of shape (sets, segments)."""
    wanted, money = _COUNT, None
    if side.baskets.weights is not None:
        # If every item costs 1, its amount in a basket is the basket's weight.
        wanted, money = _WEIGHTED_COUNT, np.ones(len(side.baskets.items))
    return _tally(side._replace(money=money), sets, wanted, 1, threads).astype(np.int32)


def sum_money(
    side: Side, sets: ItemLists, threads: int, *, by_entry: bool = False
) -> tuple[Int64s, float]:
    """The money of each set, or of each item of each set, in each segment; and its scale.

    Amounts are whole numbers of 1 / scale, so that a sum is exact whatever its order.
    """
    assert side.money is not None
    scale = _scale(side.money, side.baskets)
    return _tally(side, sets, _MONEY_BY_ENTRY if by_entry else _MONEY, scale, threads), scale


def _scale(money: Floats, baskets: Baskets) -> float:
    """The greatest power of ten at which no sum overflows, and no amount's rounding error shows."""
    largest, total = _largest_and_total(np.require(money, np.float64, ["C", "W"]))
    if baskets.weights is not None:
        total = 1 + float(np.abs(money) @ np.repeat(baskets.weights, np.diff(baskets.offsets)))
    return float(10 ** np.floor(np.log10(min(1e9, 1e14 / largest, 1e18 / total))))


@kernel
def _largest_and_total(money: Floats) -> tuple[float, float]:
    largest = total = 1.0
    for amount in money:
        total += abs(amount)
        if abs(amount) > largest:
            largest = abs(amount)
    return largest, total


def _tally(side: Side, sets: ItemLists, wanted: int, scale: float, threads: int) -> Int64s:
    # Two codes can be one item, where the baskets fold names that the sets keep apart.
    items, item_of = np.unique(side.items, return_inverse=True)
    by_rank = np.argsort(-np.append(side.baskets.baskets_per_item, 0)[items], kind="stable")
    rank_of = np.argsort(by_rank).astype(np.int32)[item_of]
    groups, is_anchor, is_partner = _grouped(sets, rank_of, threads)
    ranked = np.where(is_anchor | is_partner, items[by_rank], -1)
    lists = listed(side, ranked, is_partner, float(scale))
    rows = len(sets.codes) if wanted == _MONEY_BY_ENTRY else len(groups.numbers)
    found = np.zeros((rows, side.segments), np.int64)

    def work(_: Any) -> None:
        block = blocks.new_block(rank_of, int(is_partner.sum()))
        kin = families.new_families(int(np.diff(groups.starts).max(initial=0)), len(block.ranks))
        _tally_groups(groups, lists, block, kin, wanted, found)

    threads = threads_for(8 * (len(sets.codes) + len(lists.by_basket.members)), threads)
    in_threads(work, range(threads), threads)
    return found


def _grouped(sets: ItemLists, rank_of: Int32s, threads: int) -> tuple[_Groups, Flags, Flags]:
    """Also tells which ranks are an anchor, and which a partner. Rank 0 is the commonest item."""
    total, ranks = len(sets.offsets) - 1, int(rank_of.max()) + 1
    anchors, numbers = np.empty(total, np.int32), np.empty(total, np.int32)
    parts = spans(total, threads_for(len(sets.codes), threads))

    def find(span: tuple[int, int]) -> tuple[Int64s, Flags]:
        sizes, is_partner = np.zeros(ranks, np.int64), np.zeros(ranks, np.bool_)
        _find_anchors(sets, span, rank_of, anchors, sizes, is_partner)
        return sizes, is_partner

    sizes, is_partner = map(np.array, zip(*in_threads(find, parts, len(parts)), strict=True))
    firsts = offsets_of(sizes.sum(axis=0))
    cursors = firsts[:-1] + sizes.cumsum(axis=0) - sizes
    in_threads(lambda n: _place(anchors, parts[n], cursors[n], numbers), range(len(parts)), threads)
    most = min(_GROUP_SETS, max(total // (_GROUPS_PER_THREAD * threads), 1024))
    starts = np.union1d(firsts, np.arange(0, total, most))
    groups = _Groups(sets, anchors, numbers, starts, np.zeros(1, np.int64))
    return groups, sizes.sum(axis=0) > 0, is_partner.sum(axis=0) > 0


@kernel
def _find_anchors(
    sets: ItemLists,
    span: tuple[int, int],
    rank_of: Int32s,
    anchors: Int32s,
    sizes: Int64s,
    is_partner: Flags,
) -> None:
    for number in range(*span):
        first = sets.offsets[number]
        anchor = rank_of[sets.codes[first]]
        for code in window(sets.codes, first + 1, sets.offsets[number + 1]):
            rank = rank_of[np.uint32(code)]
            is_partner[np.uint32(min(rank, anchor))] = True
            anchor = max(rank, anchor)
        anchors[number] = anchor
        sizes[anchor] += 1


@kernel
def _place(anchors: Int32s, span: tuple[int, int], cursors: Int64s, numbers: Int32s) -> None:
    for number in range(*span):
        numbers[cursors[anchors[number]]] = number
        cursors[anchors[number]] += 1


@kernel
def _tally_groups(
    groups: _Groups, lists: Listed, block: Block, kin: Families, wanted: int, found: Int64s
) -> None:
    while True:
        group = fetch_add(groups.taken, 0, 1)
        if group >= len(groups.starts) - 1:
            return
        numbers = window(groups.numbers, groups.starts[group], groups.starts[group + 1])
        anchor = groups.anchors[numbers[0]]
        columns = blocks.assign_columns(groups.sets, numbers, anchor, block)
        alone = len(numbers)
        if wanted == _MONEY:
            alone = families.gather(groups.sets, numbers, block, columns, kin)
        first = lists.by_item.starts[anchor]
        while lists.by_item.members[first] != END:
            segment = lists.segment_of[lists.by_item.members[first]]
            rows = blocks.fill(lists, first, columns, block)
            _read(groups.sets, window(numbers, 0, alone), block, rows, wanted, found[:, segment])
            if alone < len(numbers):
                families.read(groups.sets, numbers, alone, block, rows, kin, found[:, segment])
            first += rows
        for rank in block.ranks[1:columns]:
            block.column_of[rank] = 0


@inlined
def _read(
    sets: ItemLists, numbers: Int32s, block: Block, rows: int, wanted: int, found: Int64s
) -> None:
    for number in numbers:
        first = sets.offsets[number]
        length = sets.offsets[number + 1] - first
        for position in range(length):
            block.chosen[position] = blocks.column_of(block, sets.codes[first + position])
        count = blocks.find_holders(block, length, rows)
        if wanted == _COUNT:
            found[number] += count
        elif count and wanted == _WEIGHTED_COUNT:
            blocks.mark_holders(block, count, rows)
            found[number] += blocks.sum_of_holders(block, blocks.ANCHOR, count, rows)
        elif count:
            blocks.mark_holders(block, count, rows)
            for position in range(length):
                at = first + position if wanted == _MONEY_BY_ENTRY else number
                found[at] += blocks.sum_of_holders(block, block.chosen[position], count, rows)
