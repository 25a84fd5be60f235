"""Sums the money of many similar sets at once.

A large result is mostly the same sets again, with and without a few common items. So the seven
partners that a group uses most are its *extras*, and the sets that differ only in extras are a
*family*. One pass over the baskets that hold the family's other items, its *stem*, sorts their
money into a table by the extras that each has. Adding every row of that table to the rows of its
subsets (Yates's method) then answers for all 128 possible members.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Int32s, Int64s
from basketry.counting import blocks
from basketry.counting.blocks import ANCHOR, MAX_ROWS, AnchorBlock
from basketry.kernels.compiling import inlined
from basketry.kernels.constants import HASH_MULTIPLIER
from basketry.kernels.intrinsics.arrays import add_row_of_eight, unchecked_slice
from basketry.kernels.intrinsics.scalars import leading_zeros
from basketry.kernels.memory import thread_zeros
from basketry.kernels.sets import Sets

# A table's row has the money of each extra, and then the stem's. A *pattern* is a set of extras,
# as a bit mask.
_EXTRAS = 7
_WIDTH = _EXTRAS + 1
_PATTERNS = 1 << _EXTRAS
# Smaller groups and families are quicker to read a set at a time.
_MIN_GROUP = 32
_MIN_FAMILY = 4
_SAMPLED_SETS = 256
_NO_FAMILY = -1


class Families(NamedTuple):
    extras: Int32s
    # By column: how many sampled sets have it, and its bit in a pattern.
    uses: Int32s
    bit_of: Bytes
    # Open addressing by a stem's key. A slot has a family's number.
    slots: Int32s
    # By family.
    keys: Int64s
    cursors: Int32s
    # By set, in the order that the group came in.
    numbers: Int32s
    family_of: Int32s
    patterns: Bytes
    # By set, once they are gathered: its pattern, and whether it is its family's last.
    sorted_patterns: Bytes
    ends: Bytes
    # By row of the block: its pattern, and its extras' money as in a row of the table.
    row_patterns: Bytes
    row_amounts: Int64s
    table: Int64s
    stem_amounts: Int64s


def new_families(sets: int, columns: int) -> Families:
    return Families(
        extras=thread_zeros(_EXTRAS, np.int32),
        uses=thread_zeros(columns, np.int32),
        bit_of=thread_zeros(columns, np.uint8),
        slots=thread_zeros(4 * sets, np.int32),
        keys=thread_zeros(sets, np.int64),
        cursors=thread_zeros(sets, np.int32),
        numbers=thread_zeros(sets, np.int32),
        family_of=thread_zeros(sets, np.int32),
        patterns=thread_zeros(sets, np.uint8),
        sorted_patterns=thread_zeros(sets, np.uint8),
        ends=thread_zeros(sets, np.uint8),
        row_patterns=thread_zeros(MAX_ROWS, np.uint8),
        row_amounts=thread_zeros(MAX_ROWS * _WIDTH, np.int64),
        table=thread_zeros(_PATTERNS * _WIDTH, np.int64),
        stem_amounts=thread_zeros(_PATTERNS, np.int64),
    )


@inlined
def gather(
    sets: Sets, numbers: Int32s, block: AnchorBlock, columns: int, families: Families
) -> int:
    """Reorders a group: the sets to read alone, whose number it returns, then each family."""
    if len(numbers) < _MIN_GROUP:
        return len(numbers)
    _choose_extras(sets, numbers, block, columns, families)
    cursors = unchecked_slice(
        families.cursors, 0, _find_families(sets, numbers, block, columns, families)
    )
    # Each family's size becomes its place, from the back.
    alone = len(numbers)
    families.ends[:alone] = 0
    for family, size in enumerate(cursors):
        cursors[family] = _NO_FAMILY
        if size >= _MIN_FAMILY:
            families.ends[alone - 1] = 1
            alone -= size
            cursors[family] = alone
    next_alone = 0
    for position in range(len(numbers)):
        family = families.family_of[position]
        at = next_alone if cursors[family] == _NO_FAMILY else cursors[family]
        numbers[at] = families.numbers[position]
        families.sorted_patterns[at] = families.patterns[position]
        next_alone += at < alone
        cursors[family] += at >= alone
    return alone


@inlined
def _choose_extras(
    sets: Sets, numbers: Int32s, block: AnchorBlock, columns: int, families: Families
) -> None:
    """With fewer partners than extras, the rest are column 0, which no set has."""
    families.uses[:columns] = 0
    families.bit_of[:columns] = 0
    for position in range(0, len(numbers), 1 + len(numbers) // _SAMPLED_SETS):
        number = numbers[position]
        for code in unchecked_slice(sets.codes, sets.offsets[number], sets.offsets[number + 1]):
            families.uses[blocks.column_of(block, code)] += 1
    for extra in range(_EXTRAS):
        best = 0
        for column in range(ANCHOR + 1, columns):
            best = column if families.uses[column] > families.uses[best] else best
        families.extras[extra], families.uses[best], families.bit_of[best] = best, 0, 1 << extra


@inlined
def _find_families(
    sets: Sets, numbers: Int32s, block: AnchorBlock, columns: int, families: Families
) -> int:
    """Returns how many there are, with their sizes in `cursors`."""
    slot_bits, column_bits = 65 - leading_zeros(len(numbers)), 64 - leading_zeros(columns)
    families.slots[: 1 << slot_bits] = _NO_FAMILY
    total = 0
    for position, number in enumerate(numbers):
        blocks.prefetch_set(sets, numbers, position)
        # The key is the stem's columns side by side. A stem too long for that stays alone.
        key = key_bits = pattern = 0
        for code in unchecked_slice(sets.codes, sets.offsets[number], sets.offsets[number + 1]):
            column = blocks.column_of(block, code)
            bit = families.bit_of[np.uint64(column)]
            is_in_key = -int((bit == 0) & (column != ANCHOR))
            key = key << (column_bits & is_in_key) | column & is_in_key
            key_bits, pattern = key_bits + (column_bits & is_in_key), pattern | bit
        key = key if key_bits < 64 else -1 - position
        slot = np.int64(np.uint64(key) * HASH_MULTIPLIER >> np.uint64(64 - slot_bits))
        while families.slots[slot] != _NO_FAMILY and families.keys[families.slots[slot]] != key:
            slot = (slot + 1) & ((1 << slot_bits) - 1)
        if families.slots[slot] == _NO_FAMILY:
            families.slots[slot], families.keys[total], families.cursors[total] = total, key, 0
            total += 1
        families.cursors[families.slots[slot]] += 1
        families.numbers[position], families.family_of[position] = number, families.slots[slot]
        families.patterns[position] = pattern
    return total


@inlined
def read(
    sets: Sets,
    numbers: Int32s,
    first: int,
    block: AnchorBlock,
    rows: int,
    families: Families,
    totals: Int64s,
) -> None:
    """Adds a block's money to the gathered sets, from the first that is in a family."""
    _lay_out_extras(block, rows, families)
    for position in range(first, len(numbers)):
        number = numbers[position]
        if position == first or families.ends[position - 1]:
            codes = unchecked_slice(sets.codes, sets.offsets[number], sets.offsets[number + 1])
            _fill_table(codes, block, rows, families)
        pattern = int(np.int64(families.sorted_patterns[position]))
        amounts, total = (
            unchecked_slice(families.table, pattern * _WIDTH, (pattern + 1) * _WIDTH),
            0,
        )
        for cell in range(_WIDTH):
            total += amounts[cell] & -((pattern | _PATTERNS) >> cell & 1)
        totals[number] += total


@inlined
def _lay_out_extras(block: AnchorBlock, rows: int, families: Families) -> None:
    """A missing extra's cell may hold anything, as no pattern with that extra gets the row."""
    words, height = blocks.words_for(rows), blocks.height_for(rows)
    families.row_patterns[:rows] = 0
    for extra, column in enumerate(families.extras):
        for row in range(rows):
            has = block.bits[column * words + (row >> 6)] >> np.uint64(row & 63) & np.uint64(1)
            families.row_patterns[row] |= has << np.uint64(extra)
            families.row_amounts[row * _WIDTH + extra] = block.amounts[column * height + row]


@inlined
def _fill_table(member: Int32s, block: AnchorBlock, rows: int, families: Families) -> None:
    length, height = 0, blocks.height_for(rows)
    for code in member:
        block.chosen[length] = column = blocks.column_of(block, code)
        length += families.bit_of[column] == 0
    count = blocks.find_holders(block, length, rows)
    blocks.list_holders(block, rows)
    families.table[:] = 0
    families.stem_amounts[:] = 0
    for row in unchecked_slice(block.marks, 0, count):
        pattern, total = families.row_patterns[np.uint64(row)], 0
        for column in unchecked_slice(block.chosen, 0, length):
            total += block.amounts[np.uint64(column * height + row)]
        families.stem_amounts[pattern] += total
        add_row_of_eight(families.table, pattern, families.row_amounts, row)
    for pattern in range(_PATTERNS):
        families.table[pattern * _WIDTH + _EXTRAS] = families.stem_amounts[pattern]
    for extra in range(_EXTRAS):
        bit = 1 << extra
        for half in range(_PATTERNS // 2):
            without = half + (half & -bit)
            add_row_of_eight(families.table, without, families.table, without + bit)
