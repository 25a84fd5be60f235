"""Sets with a weight for each member: the rows of a sparse matrix."""

from typing import NamedTuple, Self

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of, ranges
from basketry.data.baskets import Baskets
from basketry.kernels.sets import group_by_key


class WeightedSets(NamedTuple):
    """Set `i` has the entries `offsets[i]:offsets[i + 1]` of `codes` and `weights`."""

    offsets: Int64s
    codes: Int32s
    weights: Floats

    @property
    def owners(self) -> Int64s:
        """By entry, the number of its set."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def with_weights(self, weights: Floats) -> Self:
        return self._replace(weights=weights)

    def where(self, stays: Flags) -> "WeightedSets":
        """Only the flagged entries."""
        return WeightedSets(offsets_of(stays)[self.offsets], self.codes[stays], self.weights[stays])

    def transposed(self, code_count: int) -> "WeightedSets":
        """For each code, the sets that have it."""
        offsets, entries = group_by_key(self.codes, code_count)
        return WeightedSets(offsets, self.owners[entries].astype(np.int32), self.weights[entries])

    def is_among_heaviest(self, most: int) -> Flags:
        """By entry, whether it is one of so many heaviest in its set. Ties go to the first."""
        sizes = np.diff(self.offsets)
        is_long = sizes > most
        entries = ranges(self.offsets[:-1][is_long], sizes[is_long])
        firsts = np.repeat(self.offsets[:-1][is_long], sizes[is_long])
        ranked = entries[np.lexsort((-self.weights[entries], firsts))]
        flags = np.ones(len(self.codes), np.bool_)
        flags[ranked] = entries - firsts < most
        return flags


def no_weighted_sets(count: int) -> WeightedSets:
    return WeightedSets(np.zeros(count + 1, np.int64), np.empty(0, np.int32), np.empty(0))


def basket_weights(baskets: Baskets) -> Floats:
    return np.ones(len(baskets)) if baskets.weights is None else baskets.weights.astype(np.float64)


def items_by_customer(
    baskets: Baskets, customers: Int32s, customer_count: int, *by_basket: Floats
) -> list[WeightedSets]:
    """Each customer's items, once for each array, which is summed over the baskets with the item.

    Baskets with the customer -1 are left out.
    """
    basket_of_entry = np.repeat(np.arange(len(baskets)), np.diff(baskets.offsets))
    is_known = (customers >= 0)[basket_of_entry]
    basket_of_entry = basket_of_entry[is_known]
    keys = customers.astype(np.int64)[basket_of_entry] << 32 | baskets.items[is_known]
    pairs, pair_of_entry = np.unique(keys, return_inverse=True)
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=customer_count))
    items = pairs.astype(np.int32)
    sums = (np.bincount(pair_of_entry, values[basket_of_entry]) for values in by_basket)
    return [WeightedSets(offsets, items, each.astype(np.float64, copy=False)) for each in sums]
