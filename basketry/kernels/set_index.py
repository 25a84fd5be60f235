"""Itemsets in flat arrays, and an index to find one by its items."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel, leading_zeros, slicer
from basketry.kernels.constants import GOLDEN_RATIO

NOT_FOUND = -1


class Sets(NamedTuple):
    """Set `i` is `items[offsets[i]:offsets[i + 1]]`, ascending."""

    offsets: Int64s
    items: Int32s
    counts: Int32s


class SetIndex(NamedTuple):
    sets: Sets
    # Open addressing: each slot has a set's number.
    slots: Int32s


def list_column(offsets: Int64s, codes: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), codes)


def empty_index(sets: Sets) -> SetIndex:
    return SetIndex(sets, np.full(2 << len(sets.counts).bit_length(), NOT_FOUND, np.int32))


def index_sets(sets: Sets) -> SetIndex:
    """The sets must be distinct."""
    index = empty_index(sets)
    _fill(index)
    return index


@slicer
def items_of(sets: Sets, number: int) -> Int32s:
    return sets.items[sets.offsets[number] : sets.offsets[number + 1]]


@inlined
def _home(index: SetIndex, items: Int32s) -> int:
    mixed = np.uint64(len(items))
    for item in items:
        mixed = (mixed + np.uint64(item) ^ mixed >> np.uint64(29)) * GOLDEN_RATIO
    return int(np.int64(mixed >> np.uint64(leading_zeros(len(index.slots) - 1))))


@kernel
def _fill(index: SetIndex) -> None:
    for number in range(len(index.sets.counts)):
        slot = _home(index, items_of(index.sets, number))
        while index.slots[slot] != NOT_FOUND:
            slot = (slot + 1) & (len(index.slots) - 1)
        index.slots[slot] = number


@inlined
def _equal(left: Int32s, right: Int32s) -> bool:
    same = len(left) == len(right)
    for position in range(len(left) if same else 0):
        same &= left[position] == right[position]
    return same


@inlined
def slot_for(index: SetIndex, items: Int32s) -> int:
    """The slot of the set that has just these items, or the empty one where it would go."""
    slot = _home(index, items)
    while index.slots[slot] != NOT_FOUND:
        if _equal(items_of(index.sets, index.slots[slot]), items):
            break
        slot = (slot + 1) & (len(index.slots) - 1)
    return slot


@inlined
def find(index: SetIndex, items: Int32s) -> int:
    return int(index.slots[slot_for(index, items)])


@slicer
def without(items: Int32s, position: int, buffer: Int32s) -> Int32s:
    for kept in range(len(items) - 1):
        buffer[kept] = items[kept + (kept >= position)]
    return buffer[: len(items) - 1]
