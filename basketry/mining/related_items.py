"""What `add_items` forbids in a finding, for the search to check as it goes."""

import numpy as np

from basketry.arrays import Int32s
from basketry.data.added_items import AddedItems
from basketry.kernels.compiling import inlined
from basketry.kernels.constants import END

NO_ADDED_ITEMS = AddedItems(END, END, np.empty(0, np.int64))


@inlined
def is_related_to_any(added: AddedItems, item: int, others: Int32s) -> bool:
    """A binary search of the related pairs for each of the others."""
    for other in others:
        pair, low, high = item << 32 | other, 0, len(added.related)
        while low < high:
            middle = (low + high) // 2
            if added.related[middle] < pair:
                low = middle + 1
            else:
                high = middle
        if low < len(added.related) and added.related[low] == pair:
            return True
    return False


@inlined
def may_be_finding(added: AddedItems, items: Int32s, is_negative: bool) -> bool:
    categories = conditions = 0
    for position, item in enumerate(items):
        if is_related_to_any(added, item, items[:position]):
            return False
        categories += added.first_category <= item < added.first_condition
        conditions += item >= added.first_condition
    # Two categories compete for a basket's lines, so they would seem to avoid each other.
    return conditions < len(items) and not (is_negative and categories > 1)
