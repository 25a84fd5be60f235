"""The bound on a page's bytes. A limit on its rows is not enough, since one row can be large."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s

MAX_PAGE_TEXT_BYTES = 4 * 2**20
# Two quotes and a comma.
_BYTES_AROUND_TEXT = 3


def text_bytes(texts: pa.Array) -> Int64s:
    """About how many bytes each of these texts takes in an answer."""
    return np.asarray(pc.binary_length(texts), np.int64) + _BYTES_AROUND_TEXT


def rows_that_fit(row_bytes: Int64s, used: int = 0) -> int:
    """How many of these rows, from the first, fit on a page that holds `used` bytes already.

    An empty page takes one row of any size, so that paging always advances.
    """
    count = int(np.cumsum(row_bytes).searchsorted(MAX_PAGE_TEXT_BYTES - used, "right"))
    return count if used else max(count, min(len(row_bytes), 1))
