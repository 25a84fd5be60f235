"""The items that follow one item: those that its customers bought within some days after it."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.sets import Sets, items_of


class Histories(NamedTuple):
    """What each visit holds, and when. Visits are ordered by customer, and then by day."""

    customers: Int32s
    days: Int32s
    items_by_visit: Sets
    visits_by_item: Sets


class Followers(NamedTuple):
    """An entry for each customer and each item that followed, with its shortest gap in days."""

    items: Int32s
    gaps: Int32s
    # By item: how many entries it has, and the position of its latest.
    counts: Int32s
    latest: Int64s


class Scanner:
    """Finds the followers of one item after another. Each thread needs its own."""

    def __init__(self, histories: Histories, max_days: int) -> None:
        self._histories, self._max_days = histories, max_days
        entries = len(histories.items_by_visit.codes)
        item_count = len(histories.visits_by_item.offsets) - 1
        self._found = Followers(
            items=np.empty(entries, np.int32),
            gaps=np.empty(entries, np.int32),
            counts=np.zeros(item_count, np.int32),
            latest=np.full(item_count, -1),
        )
        self._size = 0

    def scan(self, item: int) -> Followers:
        """The arrays are overwritten by the next scan."""
        found = self._found
        self._size = _scan(self._histories, item, self._max_days, found, self._size)
        return found._replace(items=found.items[: self._size], gaps=found.gaps[: self._size])


@kernel
def _scan(histories: Histories, item: int, max_days: int, found: Followers, old_size: int) -> int:
    """Each visit is read at most once, from the purchase of `item` that is last before it."""
    for follower in found.items[:old_size]:
        found.counts[follower], found.latest[follower] = 0, -1
    customers, days = histories.customers, histories.days
    purchases = items_of(histories.visits_by_item, item)
    size = customer_start = 0
    for number, purchase in enumerate(purchases):
        if number and customers[purchase] != customers[purchases[number - 1]]:
            customer_start = size
        last = purchases[number + 1] if number + 1 < len(purchases) else len(days) - 1
        for visit in range(purchase + 1, last + 1):
            gap = days[visit] - days[purchase]
            if customers[visit] != customers[purchase] or gap > max_days:
                break
            size = _add(items_of(histories.items_by_visit, visit), gap, found, customer_start, size)
    return size


@inlined
def _add(items: Int32s, gap: int, found: Followers, customer_start: int, size: int) -> int:
    """The present customer's entries are those from `customer_start`. Returns the new size."""
    for item in items:
        entry = found.latest[item]
        if entry >= customer_start:
            found.gaps[entry] = min(found.gaps[entry], gap)
        else:
            found.items[size], found.gaps[size], found.latest[item] = item, gap, size
            found.counts[item] += 1
            size += 1
    return size
