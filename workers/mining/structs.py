"""Mutable records for kernels: NumPy structured arrays, declared as annotated classes."""

from functools import cache
from types import SimpleNamespace
from typing import TypeVar, cast

import numpy as np

_Struct = TypeVar("_Struct")


@cache
def _dtype(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


def structs(kind: type[_Struct], length: int) -> list[_Struct]:
    """An array of zeroed records. Kernels index it like a list, and get records by reference."""
    return cast(list[_Struct], np.zeros(length, _dtype(*kind.__annotations__)))


def summed(arrays: list[list[_Struct]]) -> _Struct:
    """The arrays' first records added up, field by field, for Python to read."""
    records = [cast(np.void, array[0]) for array in arrays]
    totals = map(sum, zip(*(record.item() for record in records), strict=True))
    names = records[0].dtype.names or ()
    return cast(_Struct, SimpleNamespace(**dict(zip(names, totals, strict=True))))
