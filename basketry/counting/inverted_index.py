"""The baskets to count in, indexed both ways: each item's baskets, and each basket's partners."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import kernel
from basketry.kernels.constants import END
from basketry.kernels.sets import Sets


class CountingData(NamedTuple):
    baskets: Baskets
    # The item behind each of the sets' codes, or -1 if the baskets lack it.
    items: Int64s
    # By entry of `baskets.items`, for one copy of the basket.
    money: Floats | None = None
    # Each basket's segment, or -1 to leave it out. None puts all in one.
    segment_of: Int32s | None = None
    segments: int = 1


class PostingLists(NamedTuple):
    """List `i` runs from `starts[i]` to an END.

    An amount is the money of all the copies of a basket. Without money, `amounts` is empty.
    """

    starts: Int64s
    members: Int32s
    amounts: Int64s


class InvertedIndex(NamedTuple):
    # By rank, an item's baskets in the order of their segments.
    by_item: PostingLists
    # Ascending ranks.
    by_basket: PostingLists
    segment_of: Int32s


def build_inverted_index(
    data: CountingData, ranked: Int64s, is_partner: Flags, scale: float
) -> InvertedIndex:
    """`ranked` has the item of each rank, or -1 for one that is not to be listed."""
    baskets, is_present = data.baskets, ranked >= 0
    rank_of = np.full(len(baskets.item_counts), -1, np.int32)
    rank_of[ranked[is_present]] = np.flatnonzero(is_present)
    order, segment_of = np.arange(len(baskets)), np.zeros(len(baskets), np.int32)
    if data.segment_of is not None:
        segment_of = data.segment_of
        order = np.argsort(segment_of, kind="stable")[np.count_nonzero(segment_of < 0) :]
    money = np.empty(0) if data.money is None else np.require(data.money, np.float64, ["C", "W"])

    def new_lists(sizes: Int64s) -> PostingLists:
        starts = offsets_of(sizes + 1)
        amounts = np.empty(starts[-1] if len(money) else 0, np.int64)
        return PostingLists(starts, np.full(starts[-1], END, np.int32), amounts)

    by_item = new_lists(np.append(baskets.baskets_per_item, 0)[ranked])
    sizes = np.zeros(len(baskets), np.int64)
    weights = np.empty(0, np.int64) if baskets.weights is None else baskets.weights
    entries = Sets(baskets.offsets, baskets.items), weights, money, scale
    _list_baskets(*entries, order, rank_of, is_partner, by_item, by_item.starts.copy(), sizes)
    by_basket = new_lists(sizes)
    _list_partners(by_item, is_partner, by_basket, by_basket.starts.copy())
    return InvertedIndex(by_item, by_basket, segment_of)


@kernel
def _list_baskets(
    baskets: Sets,
    weights: Int64s,
    money: Floats,
    scale: float,
    order: Int64s,
    rank_of: Int32s,
    is_partner: Flags,
    by_item: PostingLists,
    cursors: Int64s,
    partners: Int64s,
) -> None:
    for basket in order:
        held, weight = 0, weights[basket] if len(weights) else 1
        for entry in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            rank = rank_of[np.uint32(baskets.codes[np.uint64(entry)])]
            if rank < 0:
                continue
            at = np.uint64(cursors[rank])
            cursors[rank] += 1
            by_item.members[at] = basket
            if len(money):
                by_item.amounts[at] = np.int64(np.rint(money[np.uint64(entry)] * scale)) * weight
            held += is_partner[rank]
        partners[basket] = held


@kernel
def _list_partners(
    by_item: PostingLists, is_partner: Flags, by_basket: PostingLists, cursors: Int64s
) -> None:
    for rank in range(len(is_partner)):
        entry = by_item.starts[rank]
        while is_partner[rank] and by_item.members[np.uint64(entry)] != END:
            basket = np.uint32(by_item.members[np.uint64(entry)])
            at = np.uint64(cursors[basket])
            cursors[basket] += 1
            by_basket.members[at] = rank
            if len(by_item.amounts):
                by_basket.amounts[at] = by_item.amounts[np.uint64(entry)]
            entry += 1
