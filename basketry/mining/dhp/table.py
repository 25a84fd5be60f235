"""The valid-bit table: a bit for each slot, and a counter only for the slots in use."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros

_ONE = np.uint64(1)
# Late pruning runs when the unread transactions fall to these fractions of the minimum count.
_CHECKPOINTS = (0.75, 0.5, 0.25)
# It is skipped when less than this fraction of the rows is left.
_FEWEST_ROWS_LEFT = 0.02


class HashTable(NamedTuple):
    """A slot's counter sits at the number of valid bits before it.

    The paper walks a linked list to get there. `directory` has that number for each word.
    """

    valid: Words
    directory: Int32s
    counters: Int32s


def new_table(valid: Words) -> HashTable:
    directory = np.zeros(len(valid) + 1, np.int32)
    np.cumsum(np.bitwise_count(valid), out=directory[1:], dtype=np.int32)
    return HashTable(valid, directory, np.zeros(directory[-1], np.int32))


def table_bytes(table: HashTable) -> int:
    return sum(part.nbytes for part in table)


def slots_in_use(table: HashTable) -> Int64s:
    slots = np.empty(len(table.counters), np.int64)
    _list_slots(table.valid, slots)
    return slots


def add_slots(table: HashTable, slots: Int64s) -> HashTable:
    """A table with counters for these slots too."""
    valid = table.valid.copy()
    set_bits(valid, slots)
    wider = new_table(valid)
    count_slots(wider, slots_in_use(table), table.counters)
    return wider


def prune_table(table: HashTable, min_count: int) -> HashTable:
    """A table without the slots below `min_count`. It takes over the old table's valid bits."""
    keep = table.counters >= min_count
    _clear_unless_kept(table.valid, keep)
    return new_table(table.valid)._replace(counters=table.counters[keep])


def checkpoints(weights: Int64s, min_count: int) -> Iterator[tuple[int, int]]:
    """Where a scan stops to prune: the rows read by then, and the transactions still unread."""
    unread = np.append(np.cumsum(weights[::-1])[::-1], 0)
    stops = {int(np.searchsorted(-unread, -share * min_count)) for share in _CHECKPOINTS}
    for stop in sorted(stops):
        if 0 < stop < len(weights) * (1 - _FEWEST_ROWS_LEFT):
            yield stop, int(unread[stop])
    yield len(weights), 0


@inlined
def bit_of(slot: int) -> np.uint64:
    return _ONE << np.uint64(slot & 63)


@inlined
def counter_index(table: HashTable, slot: int) -> int:
    word = np.uint64(slot >> 6)
    return int(table.directory[word] + popcount(table.valid[word] & (bit_of(slot) - _ONE)))


@kernel
def count_slots(table: HashTable, slots: Int64s, weights: Int32s) -> None:
    last = len(slots) - 1
    for number, slot in enumerate(slots):
        later_word = slots[min(number + 2 * PREFETCH_DISTANCE, last)] >> 6
        prefetch(table.valid, later_word)
        prefetch(table.directory, later_word)
        prefetch(table.counters, counter_index(table, slots[min(number + PREFETCH_DISTANCE, last)]))
        if table.valid[slot >> 6] & bit_of(slot):
            table.counters[counter_index(table, slot)] += weights[number]


@kernel
def set_bits(valid: Words, slots: Int64s) -> None:
    for slot in slots:
        valid[slot >> 6] |= bit_of(slot)


@kernel
def _list_slots(valid: Words, slots: Int64s) -> None:
    listed = 0
    for word, bits in enumerate(valid):
        while bits:
            slots[listed] = 64 * word + trailing_zeros(bits)
            listed += 1
            bits &= bits - _ONE


@kernel
def _clear_unless_kept(valid: Words, keep: Flags) -> None:
    counter = 0
    for word, bits in enumerate(valid):
        while bits:
            valid[word] ^= np.uint64(not keep[counter]) << np.uint64(trailing_zeros(bits))
            counter += 1
            bits &= bits - _ONE
