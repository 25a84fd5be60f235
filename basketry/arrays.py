"""Short names for the types of NumPy's arrays, and the arithmetic of offsets."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
# Arrays by name, as one process hands them to another.
Arrays: TypeAlias = dict[str, np.ndarray]


def narrowed(numbers: NDArray[Any], most: int | None = None) -> pa.Array:
    """Whole numbers in the narrowest unsigned type that holds them all, or that holds `most`."""
    if most is None and numbers.min(initial=0) < 0:
        raise ValueError("Only numbers from 0 up can be narrowed.")
    kind = np.min_scalar_type(numbers.max(initial=0) if most is None else most)
    return pa.array(numbers.astype(kind, copy=False))


def offsets_of(sizes: NDArray[np.integer[Any]] | Flags) -> Int64s:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Int64s, sizes: Int64s) -> Int64s:
    """The ranges of these starts and sizes, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - offsets_of(sizes)[:-1], sizes)
