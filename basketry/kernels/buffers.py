"""Large working buffers, which are reused from one job to the next.

NumPy would map fresh huge pages each time, and clearing them doubles the time of a small search.
"""

import mmap
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_MIN_MAPPED_BYTES = 1 << 18
# The start of each row is in small pages and is kept between jobs. The rest is in huge pages.
_HEAD_BYTES = 4 << 20

# Each with its number of rows and their size.
_free_maps: deque[tuple[int, int, mmap.mmap]] = deque(maxlen=32)


def reusable_empty(rows: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array of shape (rows, length). A row takes memory only as it is written."""
    row_bytes = length * np.dtype(dtype).itemsize
    if row_bytes < _MIN_MAPPED_BYTES:
        return np.empty((rows, length), dtype)
    memory = _take_free_map(rows, row_bytes) or _new_map(rows, row_bytes)
    array = np.frombuffer(memory, dtype)
    weakref.finalize(array, _release, rows, row_bytes, memory)
    return array.reshape(rows, length)


def _take_free_map(rows: int, row_bytes: int) -> mmap.mmap | None:
    for entry in list(_free_maps):
        if entry[:2] == (rows, row_bytes):
            # Another thread may have taken it.
            with suppress(ValueError):
                _free_maps.remove(entry)
                return entry[2]
    return None


def _new_map(rows: int, row_bytes: int) -> mmap.mmap:
    try:
        memory = mmap.mmap(-1, rows * row_bytes, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    # Not every system has huge pages.
    with suppress(AttributeError, OSError):
        _advise_after_heads(memory, row_bytes, mmap.MADV_HUGEPAGE)
    return memory


def _release(rows: int, row_bytes: int, memory: mmap.mmap) -> None:
    _advise_after_heads(memory, row_bytes, mmap.MADV_DONTNEED)
    _free_maps.append((rows, row_bytes, memory))


def _advise_after_heads(memory: mmap.mmap, row_bytes: int, advice: int) -> None:
    if row_bytes > _HEAD_BYTES:
        for row_start in range(0, len(memory), row_bytes):
            start = (row_start + _HEAD_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
            memory.madvise(advice, start, row_bytes - _HEAD_BYTES)
