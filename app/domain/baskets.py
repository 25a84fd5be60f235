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

    def __len__(self) -> int:
        return len(self.offsets) - 1
