"""A set's money, and bounds on its supersets', for the search that ranks findings by money.

The bounds are the *subtree utility* of high-utility mining (Zida and others, EFIM). They count
refunds as 0.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.counting import CountingData, money_scale
from basketry.counting.inverted_index import PostingLists, build_inverted_index
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.memory import thread_zeros
from basketry.kernels.references import by_reference

# Longer paths share one row of `branch_values`, which is then not used.
_BOUNDED_LENGTHS = 16


@by_reference
class Amounts(NamedTuple):
    # Each basket's ascending ranks, and their amounts.
    by_basket: PostingLists
    # By item.
    rank_of: Int64s
    # The rest are private to one thread, and by rank. This is false between calls.
    is_in_set: Flags
    # The most money of the last set to be extended, with this item added.
    extension_values: Int64s
    # For each length of the path: likewise, with any commoner items added too.
    branch_values: Int64s


def new_amounts(baskets: Baskets, money: Floats, ranked: Int64s, threads: int) -> list[Amounts]:
    """`ranked` has the items in the order of the search, and then the required ones."""
    data, ranks = CountingData(baskets, ranked, money), len(ranked)
    index = build_inverted_index(
        data, ranked, np.ones(ranks, np.bool_), money_scale(money, baskets)
    )
    rank_of = np.zeros(len(baskets.names), np.int64)
    rank_of[ranked] = np.arange(ranks)
    return [
        Amounts(
            index.by_basket,
            rank_of,
            is_in_set=thread_zeros(ranks, np.bool_),
            extension_values=thread_zeros(ranks, np.int64),
            branch_values=np.zeros((_BOUNDED_LENGTHS + 1, ranks), np.int64),
        )
        for _ in range(threads)
    ]


@inlined
def _mark(money: Amounts, items: Int32s, is_in_set: bool) -> None:
    for item in items:
        money.is_in_set[money.rank_of[item]] = is_in_set


@not_inlined
def value_of(money: Amounts, items: Int32s, holders: Int32s) -> int:
    starts, ranks, amounts = money.by_basket
    _mark(money, items, True)
    value = 0
    for basket in holders:
        for entry in range(starts[basket], starts[basket + 1] - 1):
            value += amounts[entry] * money.is_in_set[ranks[entry]]
    _mark(money, items, False)
    return value


@not_inlined
def bound_extensions(money: Amounts, items: Int32s, holders: Int32s, length: int) -> None:
    """Fills the bounds for a path of this length, for the items ranked before its last."""
    starts, ranks, amounts = money.by_basket
    last_rank, branches = (
        money.rank_of[items[-1]],
        money.branch_values[min(length, _BOUNDED_LENGTHS)],
    )
    money.extension_values[:last_rank] = 0
    branches[:last_rank] = 0
    _mark(money, items, True)
    for basket in holders:
        first, stop, own = starts[basket], starts[basket + 1] - 1, 0
        while stop > first and ranks[np.uint64(stop - 1)] >= last_rank:
            stop -= 1
            is_own = money.is_in_set[np.uint32(ranks[np.uint64(stop)])]
            own += max(amounts[np.uint64(stop)], 0) * is_own
        with_commoner = own
        for entry in range(first, stop):
            rank, amount = np.uint32(ranks[np.uint64(entry)]), max(amounts[np.uint64(entry)], 0)
            with_commoner += amount
            money.extension_values[rank] += own + amount
            branches[rank] += with_commoner
    _mark(money, items, False)


@inlined
def branch_could_be_worth(money: Amounts, length: int, last_item: int, least: float) -> bool:
    """Whether a path of this length, or a superset that the search reaches from it, could be."""
    if not 1 < length <= _BOUNDED_LENGTHS:
        return True
    return bool(money.branch_values[length - 1, money.rank_of[last_item]] >= least)
