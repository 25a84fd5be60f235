"""Intrinsics obey Numba's bounds checks, up to the last element that they touch."""

import numba
import numpy as np
import pytest

from basketry.kernels.intrinsics.arrays import unchecked_slice
from basketry.kernels.intrinsics.scalars import fetch_add
from basketry.kernels.intrinsics.simd import gather, keep_lanes, lanes_at_least, load, store
from basketry.kernels.intrinsics.text import match_bytes
from basketry.kernels.intrinsics.unaligned import load_word

LENGTH = 100


def gather_at(array, at):
    return lanes_at_least(gather(keep_lanes(load(array, 0), 0, 0, at), array), 0)


@pytest.mark.parametrize(
    ("access", "dtype", "elements"),
    [
        (lambda array, at: lanes_at_least(load(array, at), 0), np.int32, 16),
        (lambda array, at: store(array, at, load(array, 0)), np.uint64, 8),
        (gather_at, np.int32, 1),
        (lambda array, at: match_bytes(array, at, 1, 1), np.uint8, 64),
        (lambda array, at: load_word(array, at) > 0, np.uint8, 8),
        (lambda array, at: fetch_add(array, at, 1), np.int64, 1),
        (lambda array, at: len(unchecked_slice(array, at, at + 3)), np.int32, 3),
    ],
)
def test_an_access_outside_the_array_is_an_error(access, dtype, elements):
    checked, array = numba.njit(access, boundscheck=True), np.zeros(LENGTH, dtype)
    checked(array, 0)
    checked(array, LENGTH - elements)
    for outside in (-1, LENGTH - elements + 1):
        with pytest.raises(IndexError):
            checked(array, outside)
