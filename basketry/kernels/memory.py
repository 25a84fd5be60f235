"""Working memory for kernels: arrays of a thread's own, and records declared as classes."""

import mmap
import weakref
from collections import deque
from collections.abc import Callable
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
_MOST_SPARE_MAPS = 32

# A page's first use costs more than a small search does with it, so the next job gets these.
_spare_maps: deque[tuple[int, int, mmap.mmap]] = deque(maxlen=_MOST_SPARE_MAPS)


def reserve(shares: int, length: int, kind: DTypeLike) -> NDArray[Any]:
    """Leftovers, of shape (shares, length). A share takes memory only as far as it is used."""
    share_bytes = length * np.dtype(kind).itemsize
    if share_bytes < _LEAST_MAPPED_BYTES:
        return np.empty((shares, length), kind)
    memory = _spare_map(shares, share_bytes) or _new_map(shares, share_bytes)
    array = np.frombuffer(memory, kind)
    weakref.finalize(array, _keep_spare, shares, share_bytes, memory)
    return array.reshape(shares, length)


def _spare_map(shares: int, share_bytes: int) -> mmap.mmap | None:
    for spare in list(_spare_maps):
        if spare[:2] == (shares, share_bytes):
            # Another thread may have taken it.
            with suppress(ValueError):
                _spare_maps.remove(spare)
                return spare[2]
    return None


def _new_map(shares: int, share_bytes: int) -> mmap.mmap:
    """NumPy would ask for huge pages throughout, and clearing one outlasts a small search."""
    try:
        memory = mmap.mmap(-1, shares * share_bytes, mmap.MAP_PRIVATE)
    except OSError as refusal:
        raise MemoryError from refusal
    # Not every system has huge pages.
    with suppress(AttributeError, OSError):
        _advise_on_tails(memory, share_bytes, mmap.MADV_HUGEPAGE)
    return memory


def _keep_spare(shares: int, share_bytes: int, memory: mmap.mmap) -> None:
    _advise_on_tails(memory, share_bytes, mmap.MADV_DONTNEED)
    _spare_maps.append((shares, share_bytes, memory))


def _advise_on_tails(memory: mmap.mmap, share_bytes: int, advice: int) -> None:
    """On each share, but for its first pages."""
    for start in range(0, len(memory), share_bytes) if share_bytes > _SMALL_PAGE_BYTES else ():
        first = (start + _SMALL_PAGE_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
        memory.madvise(advice, first, share_bytes - _SMALL_PAGE_BYTES)


def scratch(length: int, kind: DTypeLike) -> NDArray[Any]:
    """Leftovers that share no cache line with an array that another thread writes to."""
    margin = -(-_MARGIN_BYTES // np.dtype(kind).itemsize)
    # Rounded up, so that a job on other data finds a spare map of this size.
    return reserve(1, 1 << (length + 2 * margin).bit_length(), kind)[0, margin : margin + length]


def own_array(length: int, kind: DTypeLike) -> NDArray[Any]:
    """As `scratch`, but zeros."""
    margin = -(-_MARGIN_BYTES // np.dtype(kind).itemsize)
    return np.zeros(length + 2 * margin, kind)[margin:-margin]


@cache
def _dtype(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


def structs(
    kind: type[_Struct], length: int, new: Callable[[int, DTypeLike], NDArray[Any]] = own_array
) -> list[_Struct]:
    """An array of records. Kernels index it like a list, and get records by reference."""
    return cast(list[_Struct], new(length, _dtype(*kind.__annotations__)))


def summed(arrays: list[list[_Struct]]) -> _Struct:
    """The arrays' first records added up, field by field, for Python to read."""
    records = [cast(np.void, array[0]) for array in arrays]
    totals = map(sum, zip(*(record.item() for record in records), strict=True))
    names = records[0].dtype.names or ()
    return cast(_Struct, SimpleNamespace(**dict(zip(names, totals, strict=True))))
