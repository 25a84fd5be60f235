"""A data set's transactions, encoded."""

from dataclasses import dataclass

import pyarrow as pa

from app.domain.arrays import Int32s, Int64s


@dataclass(frozen=True)
class Baskets:
    """Basket `i` holds `items[offsets[i]:offsets[i + 1]]`, in any order and without repeats.

    An item is its position in `names`, which are sorted (by value where all are integers) and
    each in some basket. `item_counts` tells in how many. The arrays are contiguous and writable,
    because Numba compiles again for any other kind.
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
