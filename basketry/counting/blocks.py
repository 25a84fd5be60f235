"""A block: some of an anchor's baskets, all of one segment, as a table with a column per item."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, Words
from basketry.counting.inverted_index import InvertedIndex
from basketry.kernels.compiling import inlined
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch, unchecked_slice
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros
from basketry.kernels.memory import thread_zeros
from basketry.kernels.sets import Sets

# Column 0 takes the items that the group lacks.
ANCHOR = 1
MAX_ROWS = 4096

_CELLS = 1 << 18
# Keeps the columns from falling on the same few lines of the cache.
_PADDING = 8
# From one row in this many, adding a whole column under a mask beats picking out its cells.
_DENSE_FROM = 4


class AnchorBlock(NamedTuple):
    # By code, by rank and by column.
    rank_of: Int32s
    column_of: Int32s
    ranks: Int32s
    # Column after column: a bit for each row, and its money where that bit is set.
    bits: Words
    amounts: Int64s
    # The columns of the set being read, and the rows that hold it: as bits, and as positions or
    # masks.
    chosen: Int32s
    holders: Words
    marks: Int64s


def new_block(rank_of: Int32s, partners: int) -> AnchorBlock:
    columns = partners + 2
    words = max(_CELLS // 64, columns)
    return AnchorBlock(
        rank_of,
        column_of=thread_zeros(len(rank_of), np.int32),
        ranks=thread_zeros(columns, np.int32),
        bits=thread_zeros(words, np.uint64),
        amounts=thread_zeros(64 * words + _PADDING * columns, np.int64),
        chosen=thread_zeros(len(rank_of), np.int32),
        holders=thread_zeros(MAX_ROWS // 64, np.uint64),
        marks=thread_zeros(MAX_ROWS, np.int64),
    )


@inlined
def words_for(rows: int) -> int:
    return (rows + 63) >> 6


@inlined
def height_for(rows: int) -> int:
    return 64 * words_for(rows) + _PADDING


@inlined
def column_of(block: AnchorBlock, code: int) -> int:
    return int(block.column_of[np.uint32(block.rank_of[np.uint32(code)])])


@inlined
def prefetch_set(sets: Sets, numbers: Int32s, current: int) -> None:
    prefetch(sets.offsets, numbers[min(current + 2 * PREFETCH_DISTANCE, len(numbers) - 1)])
    prefetch(sets.codes, sets.offsets[numbers[min(current + PREFETCH_DISTANCE, len(numbers) - 1)]])


@inlined
def assign_columns(sets: Sets, numbers: Int32s, anchor: int, block: AnchorBlock) -> int:
    """Gives each item of these sets a column. Returns the number of columns."""
    block.column_of[anchor], block.ranks[ANCHOR] = ANCHOR, anchor
    columns = ANCHOR + 1
    for position, number in enumerate(numbers):
        prefetch_set(sets, numbers, position)
        for code in unchecked_slice(sets.codes, sets.offsets[number], sets.offsets[number + 1]):
            if not column_of(block, code):
                rank = block.rank_of[code]
                block.column_of[rank], block.ranks[columns] = columns, rank
                columns += 1
    return columns


@inlined
def fill(index: InvertedIndex, first: int, columns: int, block: AnchorBlock) -> int:
    """Lays out the anchor's baskets from this place in its list. Returns how many went in."""
    by_item, by_basket, baskets = index.by_item, index.by_basket, index.by_item.members
    rows, most = 1, max(64, min(_CELLS // columns & -64, MAX_ROWS))
    while rows < most and baskets[first + rows] != END:
        if index.segment_of[baskets[first + rows]] != index.segment_of[baskets[first]]:
            break
        rows += 1
    anchor, has_money = block.ranks[ANCHOR], len(by_item.amounts) > 0
    words, height = words_for(rows), height_for(rows)
    block.bits[: columns * words] = 0
    for row in range(rows):
        word, bit = row >> 6, np.uint64(1) << np.uint64(row & 63)
        block.bits[ANCHOR * words + word] |= bit
        if has_money:
            block.amounts[ANCHOR * height + row] = by_item.amounts[first + row]
        if columns == ANCHOR + 1:
            continue
        soon = by_basket.starts[baskets[first + min(row + PREFETCH_DISTANCE, rows - 1)]]
        prefetch(by_basket.members, soon)
        prefetch(by_basket.amounts, soon)
        entry = np.uint64(by_basket.starts[baskets[first + row]])
        while by_basket.members[entry] < anchor:
            column = block.column_of[np.uint32(by_basket.members[entry])]
            block.bits[np.uint64(column * words + word)] |= bit
            if has_money:
                block.amounts[np.uint64(column * height + row)] = by_basket.amounts[entry]
            entry += np.uint64(1)
    return rows


@inlined
def find_holders(block: AnchorBlock, length: int, rows: int) -> int:
    """Finds the rows that have all of the first `length` chosen columns, and counts them."""
    words, count = words_for(rows), 0
    holders = unchecked_slice(block.holders, 0, words)
    holders[:] = ~np.uint64(0)
    for column in unchecked_slice(block.chosen, 0, length):
        bits = unchecked_slice(block.bits, column * words, (column + 1) * words)
        for word in range(words):
            holders[word] &= bits[word]
    for word in range(words):
        count += popcount(holders[word])
    return count


@inlined
def list_holders(block: AnchorBlock, rows: int) -> None:
    at = 0
    for word, bits in enumerate(unchecked_slice(block.holders, 0, words_for(rows))):
        while bits:
            block.marks[np.uint64(at)] = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            at += 1


@inlined
def _is_dense(count: int, rows: int) -> bool:
    return _DENSE_FROM * count >= 64 * words_for(rows)


@inlined
def mark_holders(block: AnchorBlock, count: int, rows: int) -> None:
    """Prepares for `sum_of_holders`."""
    if not _is_dense(count, rows):
        list_holders(block, rows)
        return
    for word, bits in enumerate(unchecked_slice(block.holders, 0, words_for(rows))):
        masks = unchecked_slice(block.marks, 64 * word, 64 * word + 64)
        for row in range(64):
            masks[row] = -np.int64(bits >> np.uint64(row) & np.uint64(1))


@inlined
def sum_of_holders(block: AnchorBlock, column: int, count: int, rows: int) -> int:
    height, total = height_for(rows), 0
    amounts = unchecked_slice(block.amounts, column * height, (column + 1) * height)
    if _is_dense(count, rows):
        masks = unchecked_slice(block.marks, 0, height - _PADDING)
        for row in range(len(masks)):
            total += amounts[row] & masks[row]
    else:
        for row in unchecked_slice(block.marks, 0, count):
            total += amounts[np.uint64(row)]
    return total
