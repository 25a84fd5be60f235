"""For any given itemsets: how many transactions hold each, or its items' money in them.

Only the baskets of a set's rarest item, its *anchor*, can hold it; its other items are *partners*.
So the sets are grouped by anchor, and the anchor's baskets are laid out a block at a time, as a
small table with a column for each item of the group. All the group's sets are read from a block
while it is in the processor's cache.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.counting import blocks, similar_sets
from basketry.counting.blocks import AnchorBlock
from basketry.counting.inverted_index import CountingData, InvertedIndex, build_inverted_index
from basketry.counting.similar_sets import Families
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.arrays import unchecked_slice
from basketry.kernels.intrinsics.scalars import fetch_add
from basketry.kernels.sets import Sets, group_by_key
from basketry.kernels.threads import in_threads, spans, threads_for

__all__ = ["CountingData", "count_sets", "money_scale", "sum_money"]

# What to compute for each set.
_COUNT, _WEIGHTED_COUNT, _MONEY, _MONEY_BY_ENTRY = range(4)
_GROUP_SETS = 1 << 17
_GROUPS_PER_THREAD = 4


class _Groups(NamedTuple):
    """Group `i` is the sets `numbers[starts[i]:starts[i + 1]]`, which have one anchor."""

    sets: Sets
    anchors: Int32s
    numbers: Int32s
    starts: Int64s
    # How many groups the threads have taken.
    taken: Int64s


def count_sets(data: CountingData, sets: Sets, threads: int) -> Int32s:
    """The counts, of shape (sets, segments)."""
    wanted, money = _COUNT, None
    if data.baskets.weights is not None:
        # If every item costs 1, its amount in a basket is the basket's weight.
        wanted, money = _WEIGHTED_COUNT, np.ones(len(data.baskets.items))
    return _count_or_sum(data._replace(money=money), sets, wanted, 1, threads).astype(np.int32)


def sum_money(
    data: CountingData, sets: Sets, threads: int, *, by_entry: bool = False
) -> tuple[Int64s, float]:
    """The money of each set, or of each item of each set, in each segment; and its scale.

    Amounts are whole numbers of 1 / scale, so that a sum is exact whatever its order.
    """
    assert data.money is not None
    scale = money_scale(data.money, data.baskets)
    return _count_or_sum(data, sets, _MONEY_BY_ENTRY if by_entry else _MONEY, scale, threads), scale


def money_scale(money: Floats, baskets: Baskets) -> float:
    """The greatest power of ten at which no sum overflows, and no amount's rounding error shows."""
    sizes = np.abs(money)
    largest, total = sizes.max(initial=1), 1 + sizes.sum()
    if baskets.weights is not None:
        total = 1 + float(sizes @ np.repeat(baskets.weights, np.diff(baskets.offsets)))
    return float(10 ** np.floor(np.log10(min(1e9, 1e14 / largest, 1e18 / total))))


def _count_or_sum(
    data: CountingData, sets: Sets, wanted: int, scale: float, threads: int
) -> Int64s:
    # Two codes can be one item, where the baskets fold names that the sets keep apart.
    items, item_of = np.unique(data.items, return_inverse=True)
    by_rank = np.argsort(-np.append(data.baskets.baskets_per_item, 0)[items], kind="stable")
    rank_of = np.argsort(by_rank).astype(np.int32)[item_of]
    groups, is_anchor, is_partner = _group_by_anchor(sets, rank_of, threads)
    ranked = np.where(is_anchor | is_partner, items[by_rank], -1)
    index = build_inverted_index(data, ranked, is_partner, float(scale))
    rows = len(sets.codes) if wanted == _MONEY_BY_ENTRY else len(groups.numbers)
    totals = np.zeros((rows, data.segments), np.int64)

    def work(_: Any) -> None:
        block = blocks.new_block(rank_of, int(is_partner.sum()))
        families = similar_sets.new_families(
            int(np.diff(groups.starts).max(initial=0)), len(block.ranks)
        )
        _process_groups(groups, index, block, families, wanted, totals)

    threads = threads_for(8 * (len(sets.codes) + len(index.by_basket.members)), threads)
    in_threads(work, range(threads), threads)
    return totals


def _group_by_anchor(sets: Sets, rank_of: Int32s, threads: int) -> tuple[_Groups, Flags, Flags]:
    """Also tells which ranks are an anchor, and which a partner. Rank 0 is the commonest item."""
    total, ranks = len(sets.offsets) - 1, int(rank_of.max()) + 1
    anchors = np.empty(total, np.int32)

    def find_anchors(span: tuple[int, int]) -> Flags:
        is_partner = np.zeros(ranks, np.bool_)
        _find_anchors(sets, span, rank_of, anchors, is_partner)
        return is_partner

    parts = spans(total, threads_for(len(sets.codes), threads))
    is_partner = np.logical_or.reduce(in_threads(find_anchors, parts, len(parts)))
    firsts, numbers = group_by_key(anchors, ranks)
    max_group_size = min(_GROUP_SETS, max(total // (_GROUPS_PER_THREAD * threads), 1024))
    starts = np.union1d(firsts, np.arange(0, total, max_group_size))
    groups = _Groups(sets, anchors, numbers, starts, np.zeros(1, np.int64))
    return groups, np.diff(firsts) > 0, is_partner


@kernel
def _find_anchors(
    sets: Sets, span: tuple[int, int], rank_of: Int32s, anchors: Int32s, is_partner: Flags
) -> None:
    for number in range(*span):
        first = sets.offsets[number]
        anchor = rank_of[sets.codes[first]]
        for code in unchecked_slice(sets.codes, first + 1, sets.offsets[number + 1]):
            rank = rank_of[np.uint32(code)]
            is_partner[np.uint32(min(rank, anchor))] = True
            anchor = max(rank, anchor)
        anchors[number] = anchor


@kernel
def _process_groups(
    groups: _Groups,
    index: InvertedIndex,
    block: AnchorBlock,
    families: Families,
    wanted: int,
    totals: Int64s,
) -> None:
    sets = groups.sets
    while True:
        group = fetch_add(groups.taken, 0, 1)
        if group >= len(groups.starts) - 1:
            return
        numbers = unchecked_slice(groups.numbers, groups.starts[group], groups.starts[group + 1])
        anchor = groups.anchors[numbers[0]]
        columns = blocks.assign_columns(sets, numbers, anchor, block)
        # The first sets are in no family, and are read one at a time.
        alone = len(numbers)
        if wanted == _MONEY:
            alone = similar_sets.gather(sets, numbers, block, columns, families)
        first = index.by_item.starts[anchor]
        while index.by_item.members[first] != END:
            in_segment = totals[:, index.segment_of[index.by_item.members[first]]]
            rows = blocks.fill(index, first, columns, block)
            _add_block_totals(
                sets, unchecked_slice(numbers, 0, alone), block, rows, wanted, in_segment
            )
            if alone < len(numbers):
                similar_sets.read(sets, numbers, alone, block, rows, families, in_segment)
            first += rows
        for rank in block.ranks[1:columns]:
            block.column_of[rank] = 0


@inlined
def _add_block_totals(
    sets: Sets, numbers: Int32s, block: AnchorBlock, rows: int, wanted: int, totals: Int64s
) -> None:
    for number in numbers:
        first = sets.offsets[number]
        length = sets.offsets[number + 1] - first
        for position in range(length):
            block.chosen[position] = blocks.column_of(block, sets.codes[first + position])
        count = blocks.find_holders(block, length, rows)
        if wanted == _COUNT:
            totals[number] += count
        elif count and wanted == _WEIGHTED_COUNT:
            blocks.mark_holders(block, count, rows)
            totals[number] += blocks.sum_of_holders(block, blocks.ANCHOR, count, rows)
        elif count:
            blocks.mark_holders(block, count, rows)
            for position in range(length):
                at = first + position if wanted == _MONEY_BY_ENTRY else number
                totals[at] += blocks.sum_of_holders(block, block.chosen[position], count, rows)
