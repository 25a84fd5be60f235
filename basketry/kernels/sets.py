"""A column of sets as kernels take it, and the two questions that filters ask of one."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Flags, Int64s
from basketry.kernels.compiling import inlined, kernel


class Sets(NamedTuple):
    """Set `i` is `codes[offsets[i]:offsets[i + 1]]`, in ascending order."""

    offsets: NDArray[Any]
    codes: NDArray[Any]


def sets_of(column: pa.ListArray) -> Sets:
    return Sets(column.offsets.to_numpy(), column.values.to_numpy())


def summed(columns: list[pa.ListArray], weights: Int64s) -> Int64s:
    """For each row, the weights of the items in all these columns."""
    sums = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        _add_weights(sets_of(column), weights, sums)
    return sums


@kernel
def _add_weights(sets: Sets, weights: Int64s, sums: Int64s) -> None:
    for row in range(len(sums)):
        total = 0
        for place in range(np.uint32(sets.offsets[row]), np.uint32(sets.offsets[row + 1])):
            total += weights[np.uint32(sets.codes[place])]
        sums[row] += total


def within_quota(columns: list[pa.ListArray], quotas: Int64s) -> Flags:
    """Takes each row in turn whose items all have some quota left, and uses one of each up."""
    taken = np.zeros(len(columns[0]), np.bool_)
    _take(sets_of(columns[0]), sets_of(columns[-1]), len(columns) > 1, quotas, taken)
    return taken


@kernel
def _take(left: Sets, right: Sets, has_right: bool, quotas: Int64s, taken: Flags) -> None:
    for row in range(len(taken)):
        if _has_quota(left, row, quotas) and _has_quota(right, row, quotas):
            taken[row] = True
            for code in left.codes[left.offsets[row] : left.offsets[row + 1]]:
                quotas[code] -= 1
            for code in right.codes[right.offsets[row] : right.offsets[row + 1]]:
                quotas[code] -= has_right


@inlined
def _has_quota(sets: Sets, row: int, quotas: Int64s) -> bool:
    has_quota = True
    for place in range(np.uint32(sets.offsets[row]), np.uint32(sets.offsets[row + 1])):
        has_quota &= quotas[np.uint32(sets.codes[place])] > 0
    return has_quota
