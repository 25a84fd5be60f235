"""Working memory for kernels: arrays of a thread's own, and records declared as classes."""

import mmap
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

_Struct = TypeVar("_Struct")
_MARGIN_BYTES = 128
_LEAST_MAPPED_BYTES = 1 << 18
_SMALL_PAGE_BYTES = 4 << 20


def reserve(shares: int, length: int, kind: DTypeLike) -> NDArray[Any]:
    """Zeros of shape (shares, length), where a share takes memory only as far as it is used.

    NumPy would ask for huge pages throughout, and clearing one takes longer than a small search.
    """
    share_bytes = length * np.dtype(kind).itemsize
    if share_bytes < _LEAST_MAPPED_BYTES:
        return np.zeros((shares, length), kind)
    try:
        memory = mmap.mmap(-1, shares * share_bytes, mmap.MAP_PRIVATE)
    except OSError as refusal:
        raise MemoryError from refusal
    if share_bytes > _SMALL_PAGE_BYTES:
        # Not every system has huge pages.
        with suppress(AttributeError, OSError):
            for start in range(0, len(memory), share_bytes):
                first = (start + _SMALL_PAGE_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
                memory.madvise(mmap.MADV_HUGEPAGE, first, share_bytes - _SMALL_PAGE_BYTES)
    return np.frombuffer(memory, kind).reshape(shares, length)


def own_array(length: int, kind: DTypeLike) -> NDArray[Any]:
    """Reserved zeros that share no cache line with an array that another thread writes to."""
    margin = -(-_MARGIN_BYTES // np.dtype(kind).itemsize)
    return reserve(1, length + 2 * margin, kind)[0, margin:-margin]


@cache
def _dtype(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


def structs(kind: type[_Struct], length: int) -> list[_Struct]:
    """An array of zeroed records. Kernels index it like a list, and get records by reference."""
    return cast(list[_Struct], own_array(length, _dtype(*kind.__annotations__)))


def summed(arrays: list[list[_Struct]]) -> _Struct:
    """The arrays' first records added up, field by field, for Python to read."""
    records = [cast(np.void, array[0]) for array in arrays]
    totals = map(sum, zip(*(record.item() for record in records), strict=True))
    names = records[0].dtype.names or ()
    return cast(_Struct, SimpleNamespace(**dict(zip(names, totals, strict=True))))
