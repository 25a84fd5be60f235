"""Working memory for kernels: per-thread arrays, and records declared as classes."""

from collections.abc import Callable
from functools import cache
from math import ceil
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from basketry.kernels.buffers import reusable_empty

_Struct = TypeVar("_Struct")
# Unused bytes on both sides of an array, so that two threads never write to one cache line.
_MARGIN_BYTES = 128


def thread_empty(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array for one thread."""
    margin = ceil(_MARGIN_BYTES / np.dtype(dtype).itemsize)
    # Rounded up, so that a job on other data can reuse the buffer.
    padded = 1 << (length + 2 * margin).bit_length()
    return reusable_empty(1, padded, dtype)[0, margin : margin + length]


def thread_zeros(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros for one thread."""
    margin = ceil(_MARGIN_BYTES / np.dtype(dtype).itemsize)
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]


@cache
def _dtype(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


def new_records(
    record_type: type[_Struct],
    length: int,
    allocate: Callable[[int, DTypeLike], NDArray[Any]] = thread_zeros,
) -> list[_Struct]:
    """An array of records. Kernels index it like a list, and get records by reference."""
    return cast(list[_Struct], allocate(length, _dtype(*record_type.__annotations__)))


def sum_records(arrays: list[list[_Struct]]) -> _Struct:
    """The arrays' first records added up, field by field, for Python to read."""
    records = [cast(np.void, array[0]) for array in arrays]
    totals = map(sum, zip(*(record.item() for record in records), strict=True))
    names = records[0].dtype.names or ()
    return cast(_Struct, SimpleNamespace(**dict(zip(names, totals, strict=True))))
