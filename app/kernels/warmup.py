"""Runs every kernel of this package once, so that no request waits for the compiler."""

from itertools import combinations

import numpy as np
import pyarrow as pa

from app.domain.tables import CODE_TYPES
from app.kernels.packing import pack, unpack
from app.kernels.sets import sets_of, summed, within_quota
from app.kernels.spelling import LEFT, spell
from app.kernels.unaligned import BLOCK_BYTES

_ITEMS = 14


def warm_up() -> None:
    # Enough rows to be worth packing.
    codes = np.array(list(combinations(range(_ITEMS), _ITEMS // 2)))
    offsets = np.arange(0, codes.size + 1, codes.shape[1])
    pieces, starts = np.frombuffer(bytes(BLOCK_BYTES), np.uint8), np.zeros(_ITEMS + 1, np.uint64)
    starts.flags.writeable = False
    for kind in CODE_TYPES:
        column = pa.ListArray.from_arrays(offsets, codes.ravel().astype(kind))
        sets = sets_of(column)
        unpack(pack(sets), codes.size)
        summed([column], np.ones(_ITEMS, np.int64))
        within_quota([column], np.ones(_ITEMS, np.int64))
        picks, text = np.empty((0, 1), np.int32), np.empty(BLOCK_BYTES, np.uint8)
        spell(np.array([[LEFT, 0, 0, 0, 0]]), pieces, starts, picks, sets, sets, 0, text)
