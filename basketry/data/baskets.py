"""A data set's transactions, encoded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int32s, Int64s


@dataclass(frozen=True)
class Baskets:
    """Basket `i` holds `items[offsets[i]:offsets[i + 1]]`, in any order and without repeats.

    An item is its position in `names`, which are sorted (by value where all are integers) and
    each in some basket. `item_counts` tells in how many transactions, so it counts the weights.
    The arrays are contiguous and writable, because Numba compiles again for any other kind.
    """

    offsets: Int64s
    items: Int32s
    item_counts: Int64s
    names: pa.LargeStringArray
    # How many transactions each basket stands for. None is one each.
    weights: Int64s | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def transactions(self) -> int:
        """The number of transactions: the baskets, each counted by its weight."""
        return len(self) if self.weights is None else int(self.weights.sum())

    def transactions_among(self, flags: Flags) -> int:
        """The number of transactions that the flagged baskets stand for."""
        return int((flags if self.weights is None else self.weights[flags]).sum())

    @property
    def baskets_per_item(self) -> Int64s:
        """How many baskets hold each item, whatever their weights."""
        if self.weights is None:
            return self.item_counts
        return np.bincount(self.items, minlength=len(self.item_counts))

    def transactions_by(self, groups: Int32s | Int64s) -> Int64s:
        """The number of transactions in each group, given each basket's group."""
        return np.bincount(groups, self.weights).astype(np.int64, copy=False)


def count_items(items: Int32s, sizes: Int64s, weights: Int64s | None, names: int) -> Int64s:
    """For each of `names` items, the transactions that hold it. The baskets have these `sizes`."""
    if weights is not None:
        return np.bincount(items, np.repeat(weights, sizes), names).astype(np.int64)
    counts = np.zeros(names, np.int64)
    # `bincount` would first copy the items, at eight bytes each.
    np.add.at(counts, items, 1)
    return counts
