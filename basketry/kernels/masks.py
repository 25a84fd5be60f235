"""Sets of few items as bit masks, in which code `c` is bit `c`.

The itemsets of dense data are long and many, but have few distinct items. As masks they are
ordered, stored and printed at a fixed cost a row.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Bytes, Words
from basketry.kernels.compiling import inlined, kernel, read_only
from basketry.kernels.intrinsics.scalars import trailing_zeros
from basketry.kernels.sets import Sets, concatenate, sets_of, sum_item_weights

# Packing needs the other three bits of a word.
MASK_ITEMS = 61
_BITS = 1 << np.arange(MASK_ITEMS)
_CODES = np.arange(MASK_ITEMS, dtype=np.uint8)
_ONE = np.uint64(1)


def masks_of(column: pa.ListArray) -> Words:
    return sum_item_weights([column], _BITS).view(np.uint64)


def codes_of(masks: Words) -> Bytes:
    """The sets' codes end to end."""
    codes = np.empty(np.bitwise_count(masks).sum(), np.uint8)
    _write_all(read_only(masks), _CODES, codes)
    return codes


def as_lists(column: pa.Array) -> pa.ListArray:
    """Converts a column of masks to lists. A column of lists is returned as it is."""
    if isinstance(column, pa.ListArray):
        return column
    masks = column.to_numpy()
    offsets = np.zeros(len(masks) + 1, np.int32)
    np.cumsum(np.bitwise_count(masks), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, codes_of(masks))


def join_chunks(column: pa.ChunkedArray) -> Sets:
    return concatenate([sets_of(as_lists(chunk)) for chunk in column.chunks])


@kernel
def _write_all(masks: Words, code_of_bit: Bytes, codes: Bytes) -> None:
    written = np.uint64(0)
    for mask in masks:
        written = write_codes(mask, code_of_bit, codes, written)


@inlined
def write_codes(
    mask: np.uint64, code_of_bit: NDArray[Any], codes: NDArray[Any], at: np.uint64
) -> np.uint64:
    """Writes the mask's codes to `codes`, starting at `at`. Returns where they end."""
    while mask:
        codes[at] = code_of_bit[np.uint64(trailing_zeros(mask))]
        at += _ONE
        mask &= mask - _ONE
    return at
