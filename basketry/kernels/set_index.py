"""A hash table of sets, to find a set by its items or to remove duplicates."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.constants import HASH_MULTIPLIER
from basketry.kernels.intrinsics.arrays import unchecked_slice
from basketry.kernels.intrinsics.scalars import leading_zeros
from basketry.kernels.sets import Sets, items_of

NOT_FOUND = -1


class SetIndex(NamedTuple):
    sets: Sets
    # Open addressing: each slot has a set's number, or NOT_FOUND.
    slots: Int32s


class DistinctSets(NamedTuple):
    """Sets without duplicates, in order of first appearance."""

    sets: Sets
    # For each of the original sets, its position in `sets`.
    numbers: Int32s


def index_sets(sets: Sets) -> SetIndex:
    """The sets must be distinct."""
    index = _empty_index(sets)
    _fill(index)
    return index


def distinct(sets: Sets) -> DistinctSets:
    numbers = np.empty(len(sets.offsets) - 1, np.int32)
    kept = Sets(np.zeros_like(sets.offsets), np.empty_like(sets.codes))
    total = _keep_distinct(sets, _empty_index(kept), numbers)
    return DistinctSets(_head(kept, total), numbers)


def rule_itemsets(antecedents: Sets, consequents: Sets) -> DistinctSets:
    """The union of each rule's sides. Only adjacent duplicates go: rules are stored by itemset."""
    codes = np.empty(len(antecedents.codes) + len(consequents.codes), np.int32)
    unions = Sets(np.zeros_like(antecedents.offsets), codes)
    numbers = np.empty(len(unions.offsets) - 1, np.int32)
    _merge(antecedents, consequents, unions, numbers)
    return DistinctSets(_head(unions, numbers[-1] + 1), numbers)


def _empty_index(sets: Sets) -> SetIndex:
    return SetIndex(sets, np.full(2 << len(sets.offsets).bit_length(), NOT_FOUND, np.int32))


def _head(sets: Sets, count: int) -> Sets:
    return Sets(sets.offsets[: count + 1], sets.codes[: sets.offsets[count]])


@inlined
def _hash_slot(index: SetIndex, items: Int32s) -> int:
    mixed = np.uint64(len(items))
    for item in items:
        mixed = (mixed + np.uint64(item) ^ mixed >> np.uint64(29)) * HASH_MULTIPLIER
    return int(np.int64(mixed >> np.uint64(leading_zeros(len(index.slots) - 1))))


@kernel
def _fill(index: SetIndex) -> None:
    for number in range(len(index.sets.offsets) - 1):
        slot = _hash_slot(index, items_of(index.sets, number))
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
def _probe(index: SetIndex, items: Int32s) -> int:
    """The slot of the set that has just these items, or the empty one where it would go."""
    slot = _hash_slot(index, items)
    while index.slots[slot] != NOT_FOUND:
        if _equal(items_of(index.sets, index.slots[slot]), items):
            break
        slot = (slot + 1) & (len(index.slots) - 1)
    return slot


@inlined
def find(index: SetIndex, items: Int32s) -> int:
    return int(index.slots[_probe(index, items)])


@kernel
def _merge(left: Sets, right: Sets, unions: Sets, numbers: Int32s) -> None:
    """Merges each pair of sorted sets without branching, since no branch would be predicted."""
    total = 0
    for rule in range(len(numbers)):
        at_left, left_end = left.offsets[rule], left.offsets[rule + 1]
        at_right, right_end = right.offsets[rule], right.offsets[rule + 1]
        first, length = unions.offsets[total], left_end - at_left + right_end - at_right
        previous = unions.offsets[max(total - 1, 0)]
        is_same = first - previous == length
        for position in range(length):
            code = left.codes[np.uint64(min(at_left, left_end - 1))]
            right_code = right.codes[np.uint64(min(at_right, right_end - 1))]
            is_left = (at_right == right_end) | ((at_left < left_end) & (code < right_code))
            unions.codes[np.uint64(first + position)] = least = code if is_left else right_code
            is_same &= unions.codes[np.uint64(previous + position)] == least
            at_left, at_right = at_left + is_left, at_right + (not is_left)
        unions.offsets[total + 1] = first + length
        total += not is_same
        numbers[rule] = total - 1


@kernel
def _keep_distinct(sets: Sets, index: SetIndex, numbers: Int32s) -> int:
    kept, total = index.sets, 0
    for number in range(len(numbers)):
        codes = unchecked_slice(sets.codes, sets.offsets[number], sets.offsets[number + 1])
        slot = _probe(index, codes)
        if index.slots[slot] == NOT_FOUND:
            for position, code in enumerate(codes):
                kept.codes[kept.offsets[total] + position] = code
            kept.offsets[total + 1] = kept.offsets[total] + len(codes)
            index.slots[slot], total = total, total + 1
        numbers[number] = index.slots[slot]
    return total
