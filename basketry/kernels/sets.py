"""The one type for a list of sets: itemsets, the sides of rules, or baskets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Flags, Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel, returns_view


class Sets(NamedTuple):
    """Set `i` is `codes[offsets[i]:offsets[i + 1]]`, in ascending order.

    Numba compiles a kernel again for each type of array. So, except in a view from `sets_of`,
    the offsets are int64, the codes are int32, and both are writable.
    """

    offsets: NDArray[Any]
    codes: NDArray[Any]


def sets_of(column: pa.ListArray) -> Sets:
    """A read-only view of the column, in its own types."""
    return Sets(column.offsets.to_numpy(), column.values.to_numpy())


def list_column(offsets: Int64s, codes: NDArray[Any]) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), codes)


def concatenate(parts: Sequence[Sets]) -> Sets:
    """Copies the parts into one list, with the types that kernels take."""
    offsets, codes = [np.zeros(1, np.int64)], [np.empty(0, np.int32)]
    total = np.int64(0)
    for part in parts:
        first, end = part.offsets[0], part.offsets[-1]
        offsets.append(part.offsets[1:] + (total - first))
        codes.append(part.codes[first:end])
        total += end - first
    return Sets(np.concatenate(offsets), np.concatenate(codes, dtype=np.int32))


@returns_view
def items_of(sets: Sets, number: int) -> Int32s:
    return sets.codes[sets.offsets[number] : sets.offsets[number + 1]]


@returns_view
def without(items: Int32s, position: int, buffer: Int32s) -> Int32s:
    """The items except the one at `position`, written to the start of `buffer`."""
    for kept in range(len(items) - 1):
        buffer[kept] = items[kept + (kept >= position)]
    return buffer[: len(items) - 1]


def sum_item_weights(columns: list[pa.ListArray], weights: Int64s) -> Int64s:
    """For each row, the sum of the weights of its items in all these columns."""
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


def select_within_quota(columns: list[pa.ListArray], quotas: Int64s) -> Flags:
    """Selects rows in order while all their items have quota left. Decrements `quotas`."""
    taken = np.zeros(len(columns[0]), np.bool_)
    _select_within_quota(sets_of(columns[0]), sets_of(columns[-1]), len(columns) > 1, quotas, taken)
    return taken


@kernel
def _select_within_quota(
    left: Sets, right: Sets, has_right: bool, quotas: Int64s, taken: Flags
) -> None:
    for row in range(len(taken)):
        if _has_quota(left, row, quotas) and _has_quota(right, row, quotas):
            taken[row] = True
            for code in items_of(left, row):
                quotas[code] -= 1
            if has_right:
                for code in items_of(right, row):
                    quotas[code] -= 1


@inlined
def _has_quota(sets: Sets, row: int, quotas: Int64s) -> bool:
    has_quota = True
    for place in range(np.uint32(sets.offsets[row]), np.uint32(sets.offsets[row + 1])):
        has_quota &= quotas[np.uint32(sets.codes[place])] > 0
    return has_quota


def group_by_key(keys: Int32s, key_count: int) -> Sets:
    """For each key, the positions that have it."""
    starts, positions = np.zeros(key_count + 2, np.int64), np.empty(len(keys), np.int32)
    _sort_by_counting(keys, starts, positions)
    return Sets(starts[:-1], positions)


@kernel
def _sort_by_counting(keys: Int32s, starts: Int64s, positions: Int32s) -> None:
    # Sizes go two places to the right, so that each cursor ends as the next key's start.
    for key in keys:
        starts[key + 2] += 1
    for at in range(2, len(starts)):
        starts[at] += starts[at - 1]
    for position, key in enumerate(keys):
        positions[starts[key + 1]] = position
        starts[key + 1] += 1
