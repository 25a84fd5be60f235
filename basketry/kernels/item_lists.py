"""The sets of a result table's rows, as flat arrays that kernels can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Int32s, Int64s
from basketry.kernels.compiling import kernel
from basketry.kernels.intrinsics.arrays import window
from basketry.kernels.masks import as_lists
from basketry.kernels.set_index import NOT_FOUND, SetIndex, Sets, empty_index, slot_for


class ItemLists(NamedTuple):
    """Set `i` is `codes[offsets[i]:offsets[i + 1]]`, which ascend. No set is empty."""

    offsets: Int64s
    codes: Int32s


class Distinct(NamedTuple):
    """Sets without their repeats, and the number among those of each set that was given."""

    sets: ItemLists
    numbers: Int32s


def item_lists(column: pa.ChunkedArray) -> ItemLists:
    chunks = map(as_lists, column.chunks)
    return concatenated([ItemLists(c.offsets.to_numpy(), c.flatten().to_numpy()) for c in chunks])


def concatenated(parts: Sequence[ItemLists]) -> ItemLists:
    offsets = [np.zeros(1, np.int64)]
    for part in parts:
        if len(part.codes):
            offsets.append(part.offsets[1:] + (offsets[-1][-1] - part.offsets[0]))
    codes = np.concatenate([part.codes for part in parts], dtype=np.int32)
    return ItemLists(np.concatenate(offsets), codes)


def merged(antecedents: ItemLists, consequents: ItemLists) -> Distinct:
    """The itemset of each rule. Only neighbours share one, which is how rules are stored."""
    codes = np.empty(len(antecedents.codes) + len(consequents.codes), np.int32)
    wholes = ItemLists(np.zeros_like(antecedents.offsets), codes)
    numbers = np.empty(len(wholes.offsets) - 1, np.int32)
    _merge(antecedents, consequents, wholes, numbers)
    return _first_sets(wholes, numbers[-1] + 1, numbers)


def distinct(sets: ItemLists) -> Distinct:
    """Rules share most of their sides, and each is worth counting only once."""
    numbers = np.empty(len(sets.offsets) - 1, np.int32)
    kept = Sets(np.zeros_like(sets.offsets), np.empty_like(sets.codes), numbers)
    total = _keep_distinct(sets, empty_index(kept), numbers)
    return _first_sets(ItemLists(kept.offsets, kept.items), total, numbers)


def _first_sets(sets: ItemLists, total: int, numbers: Int32s) -> Distinct:
    return Distinct(
        ItemLists(sets.offsets[: total + 1], sets.codes[: sets.offsets[total]]), numbers
    )


@kernel
def _merge(left: ItemLists, right: ItemLists, wholes: ItemLists, numbers: Int32s) -> None:
    total = 0
    for rule in range(len(numbers)):
        one, one_end = left.offsets[rule], left.offsets[rule + 1]
        other, other_end = right.offsets[rule], right.offsets[rule + 1]
        first, length = wholes.offsets[total], one_end - one + other_end - other
        before = wholes.offsets[max(total - 1, 0)]
        is_same = first - before == length
        for position in range(length):
            code = left.codes[np.uint64(min(one, one_end - 1))]
            other_code = right.codes[np.uint64(min(other, other_end - 1))]
            is_left = (other == other_end) | ((one < one_end) & (code < other_code))
            wholes.codes[np.uint64(first + position)] = least = code if is_left else other_code
            is_same &= wholes.codes[np.uint64(before + position)] == least
            one, other = one + is_left, other + (not is_left)
        wholes.offsets[total + 1] = first + length
        total += not is_same
        numbers[rule] = total - 1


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
