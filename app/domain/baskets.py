"""A data set's transactions, encoded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Baskets:
    """Basket `i` holds `items[offsets[i]:offsets[i + 1]]`, in any order and without repeats.

    An item is its position in `names`, which are sorted (by value where all are integers) and
    each in some basket. `item_counts` tells in how many. The arrays are contiguous and writable,
    because Numba compiles again for any other kind.
    """

    offsets: NDArray[np.int64]
    items: NDArray[np.int32]
    item_counts: NDArray[np.int64]
    names: pa.LargeStringArray

    def __len__(self) -> int:
        return len(self.offsets) - 1
