"""Runs every kernel of this package once, so that no request waits for the compiler."""

from itertools import combinations

import numpy as np
import pyarrow as pa

from basketry.kernels.compiling import read_only
from basketry.kernels.constants import CODE_TYPES
from basketry.kernels.intrinsics.unaligned import BLOCK_BYTES
from basketry.kernels.masks import codes_of, masks_of
from basketry.kernels.packing import pack, pack_masks, unpack, unpack_masks
from basketry.kernels.set_index import distinct
from basketry.kernels.sets import concatenate, select_within_quota, sets_of, sum_item_weights
from basketry.kernels.text_rows import LISTED, write_rows

_ITEMS = 14


def warm_up() -> None:
    # Enough rows to be worth packing.
    codes = np.array(list(combinations(range(_ITEMS), _ITEMS // 2)))
    offsets = np.arange(0, codes.size + 1, codes.shape[1])
    table = read_only(np.zeros(BLOCK_BYTES, np.uint8)), read_only(np.zeros(_ITEMS + 1, np.uint64))
    steps, picks = np.array([[LISTED, 0, 0, 0, 0]], np.uint64), np.array([[0, 1]], np.uint64)
    for kind in CODE_TYPES:
        column = pa.ListArray.from_arrays(offsets, codes.ravel().astype(kind))
        unpack(pack(sets_of(column)), codes.size)
        sum_item_weights([column], np.ones(_ITEMS, np.int64))
        select_within_quota([column], np.ones(_ITEMS, np.int64))
        write_rows(steps, *table, picks, np.zeros(1, kind), 0, np.empty(BLOCK_BYTES, np.uint8))
    distinct(concatenate([sets_of(column)]))
    codes_of(unpack_masks(pack_masks(read_only(masks_of(column))), len(column)))
