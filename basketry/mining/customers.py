"""The customers behind a set. One household's forty trips are not forty pieces of evidence."""

import numpy as np

from basketry.arrays import Int32s
from basketry.counting.holders import (
    HolderFinder,
    Tally,
    count_by_key,
    holders_of,
    keys_met,
    new_finders,
    new_tally,
)
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.sets import Sets, items_of


def new_customer_tally(baskets: Baskets, customers: Int32s) -> Tally:
    codes = np.require(customers, np.int32, ["C", "W"])
    return new_tally(baskets, codes, int(codes.max(initial=0)) + 1)


@inlined
def design_effect(customers: Tally, finder: HolderFinder, items: Int32s) -> float:
    """The mean, over the set's transactions, of how many of them the same customer made."""
    count_by_key(customers, holders_of(finder, items))
    count = squares = 0
    for customer in keys_met(customers):
        count += customers.counts[customer]
        squares += customers.counts[customer] ** 2
    return squares / count if count else 1.0


def count_customers(baskets: Baskets, customers: Int32s, sets: Sets) -> Int32s:
    """For each set, the customers who have it in a basket."""
    [finder] = new_finders(baskets, np.bincount(sets.codes, minlength=len(baskets.names)) > 0, 1)
    counts = np.empty(len(sets.offsets) - 1, np.int32)
    _count_customers(new_customer_tally(baskets, customers), finder, sets, counts)
    return counts


@kernel
def _count_customers(customers: Tally, finder: HolderFinder, sets: Sets, counts: Int32s) -> None:
    for number in range(len(counts)):
        count_by_key(customers, holders_of(finder, items_of(sets, number)))
        counts[number] = len(keys_met(customers))
