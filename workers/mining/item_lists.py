"""The sets of a result table's rows, as flat arrays that kernels can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from workers.jit import Int32s, Int64s, kernel
from workers.mining.instructions import window
from workers.mining.sets import NOT_FOUND, SetIndex, Sets, empty_index, slot_for


class ItemLists(NamedTuple):
    """Set `i` is `codes[offsets[i]:offsets[i + 1]]`, which ascend. No set is empty."""

    offsets: Int64s
    codes: Int32s


class Distinct(NamedTuple):
    """Sets without their repeats, and the number among those of each set that was given."""

    sets: ItemLists
    numbers: Int32s


def item_lists(column: pa.ChunkedArray) -> ItemLists:
    return concatenated(
        [ItemLists(chunk.offsets.to_numpy(), chunk.flatten().to_numpy()) for chunk in column.chunks]
    )


def concatenated(parts: Sequence[ItemLists]) -> ItemLists:
    offsets = [np.zeros(1, np.int64)]
    for part in parts:
        if len(part.codes):
            offsets.append(part.offsets[1:] + (offsets[-1][-1] - part.offsets[0]))
    codes = np.concatenate([part.codes for part in parts], dtype=np.int32)
    return ItemLists(np.concatenate(offsets), codes)


def merged(antecedents: ItemLists, consequents: ItemLists) -> ItemLists:
    """The itemset of each rule."""
    offsets = antecedents.offsets + consequents.offsets
    wholes = ItemLists(offsets, np.empty(offsets[-1], np.int32))
    _merge(antecedents, consequents, wholes.codes)
    return wholes


def distinct(sets: ItemLists) -> Distinct:
    """Rules share their itemsets and most of their sides, and each is worth counting only once."""
    numbers = np.empty(len(sets.offsets) - 1, np.int32)
    kept = Sets(np.zeros_like(sets.offsets), np.empty_like(sets.codes), numbers)
    offsets = kept.offsets[: _keep_distinct(sets, empty_index(kept), numbers) + 1]
    return Distinct(ItemLists(offsets, kept.items[: offsets[-1]]), numbers)


@kernel
def _merge(left: ItemLists, right: ItemLists, codes: Int32s) -> None:
    for number in range(len(left.offsets) - 1):
        one, one_end = left.offsets[number], left.offsets[number + 1]
        other, other_end = right.offsets[number], right.offsets[number + 1]
        for at in range(one + other, one_end + other_end):
            code = left.codes[np.uint64(min(one, one_end - 1))]
            other_code = right.codes[np.uint64(min(other, other_end - 1))]
            is_left = (other == other_end) | ((one < one_end) & (code < other_code))
            codes[np.uint64(at)] = code if is_left else other_code
            one, other = one + is_left, other + (not is_left)


@kernel
def _keep_distinct(sets: ItemLists, index: SetIndex, numbers: Int32s) -> int:
    kept, total = index.sets, 0
    for number in range(len(numbers)):
        codes = window(sets.codes, sets.offsets[number], sets.offsets[number + 1])
        slot = slot_for(index, codes)
        if index.slots[slot] == NOT_FOUND:
            for position, code in enumerate(codes):
                kept.items[kept.offsets[total] + position] = code
            kept.offsets[total + 1] = kept.offsets[total] + len(codes)
            index.slots[slot], total = total, total + 1
        numbers[number] = index.slots[slot]
    return total
