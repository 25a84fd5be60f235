"""Visits. A visit is all the baskets of one known customer on one calendar day."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Floats, Int32s, Int64s
from basketry.data.selection import SelectedLines

NO_VISIT = -1


class Visits(NamedTuple):
    """Ordered by customer, and then by day."""

    customers: Int32s
    # Counted from the earliest day.
    days: Int32s
    # Each basket's visit, or NO_VISIT if its customer or its date is blank.
    of_basket: Int32s


def visits_of(selected: SelectedLines) -> Visits | None:
    """None if the data set has no customers or no dates."""
    customers, dates = selected.customers, selected.days
    if customers is None or dates is None:
        return None
    is_known = selected.has_customer & ~np.isnat(dates)
    days = dates[is_known].astype(np.int64)
    keys = customers[is_known].astype(np.int64) << 32 | (days - days.min() if len(days) else days)
    keys, numbers = np.unique(keys, return_inverse=True)
    of_basket = np.full(len(customers), NO_VISIT, np.int32)
    of_basket[is_known] = numbers
    return Visits((keys >> 32).astype(np.int32), keys.astype(np.int32), of_basket)


def distinct_sorted(keys: Int64s) -> Int64s:
    """Sorts `keys` in place. With many distinct values, this is far quicker than `np.unique`."""
    keys.sort()
    return keys[_starts_of_runs(keys)]


def medians(groups: Int32s | Int64s, gaps: Int32s) -> tuple[Int64s, Int64s, Floats]:
    """The distinct groups in ascending order, and the number and the median of each one's gaps."""
    keys = np.sort(groups.astype(np.int64) << 32 | gaps)
    sorted_groups, sorted_gaps = keys >> 32, keys.astype(np.int32)
    starts = _starts_of_runs(sorted_groups)
    sizes = np.diff(starts, append=len(keys))
    lower, upper = sorted_gaps[starts + (sizes - 1) // 2], sorted_gaps[starts + sizes // 2]
    return sorted_groups[starts], sizes, (lower + upper) / 2


def _starts_of_runs(values: Int32s | Int64s) -> Int64s:
    is_new = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)
