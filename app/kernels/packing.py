"""Sets stored as what sets each apart from the one before it.

The itemsets of dense data are long, have few distinct items, and come in runs that share a prefix.
So rows are cut into blocks of at most SLOTS distinct items. Within a block a set is a bit mask, and
only the bits that differ from the last set's are stored, in as few bytes as they need: about two.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.kernels.jit import Bytes, Int32s, Words, inlined, kernel, leading_zeros, trailing_zeros
from app.kernels.sets import Sets
from app.kernels.unaligned import load_word, store_word

# A change is a little-endian word, cut short. Its lowest bits say how many more bytes it has.
_WIDTH_BITS = np.uint64(3)
SLOTS = 61
# A block is the row after its last, the number of its items, and then the code in each slot.
_STOP, _ITEMS, _CODES = range(3)
_ONE = np.uint64(1)
# Packing is given up once it is this far past its budget for the rows so far.
_TRIAL_BYTES = 4096


def pack(sets: Sets) -> pa.BinaryArray | None:
    """The codes' type, the blocks and the changes; or None if they would not save a third."""
    rows = len(sets.offsets) - 1
    plain = int(sets.offsets[-1] - sets.offsets[0]) * sets.codes.itemsize
    if plain < max(4 * rows, 2 * _TRIAL_BYTES):
        return None
    blocks = np.empty((plain + _TRIAL_BYTES) // 4 + _CODES + SLOTS, np.int32)
    changes = np.empty(8 * rows, np.uint8)
    numbers, size = _pack(sets, np.zeros(int(sets.codes.max()) + 1, np.uint64), blocks, changes)
    if not numbers:
        return None
    # The padding lets the last change be read as a whole word.
    parts = blocks[:numbers].tobytes(), changes[:size].tobytes() + bytes(7)
    return pa.array([sets.codes.dtype.name.encode(), *parts])


def unpack(packed: pa.BinaryArray, length: int) -> NDArray[Any]:
    """The sets' codes end to end, of which there are `length`."""
    kind, blocks, changes = packed.to_pylist()
    codes = np.empty(length, kind.decode())
    scratch = np.empty(SLOTS, codes.dtype), np.empty((8, 256), np.uint64)
    _unpack(np.frombuffer(blocks, np.int32), np.frombuffer(changes, np.uint8), codes, *scratch)
    return codes


@kernel
def _pack(sets: Sets, bit_of: Words, blocks: Int32s, changes: Bytes) -> tuple[int, int]:
    """Returns how much of the blocks and of the changes is used, or zeros if it gave up."""
    row = numbers = size = 0
    while row < len(sets.offsets) - 1:
        slots = blocks[numbers + _CODES :]
        stop, items, size = _pack_block(sets, row, bit_of, slots, changes, size)
        for code in slots[:items]:
            bit_of[code] = 0
        blocks[numbers + _STOP], blocks[numbers + _ITEMS] = stop, items
        numbers += _CODES + items
        plain = (sets.offsets[stop] - sets.offsets[0]) * sets.codes.itemsize
        if stop == row or 4 * numbers + size > plain * 2 // 3 + _TRIAL_BYTES:
            return 0, 0
        row = stop
    return numbers, size


@inlined
def _pack_block(
    sets: Sets, first: int, bit_of: Words, slots: Int32s, changes: Bytes, size: int
) -> tuple[int, int, int]:
    """Packs rows until the slots run out. Returns the next row, the slots used and the new size."""
    items, last = 0, np.uint64(0)
    for row in range(first, len(sets.offsets) - 1):
        mask = np.uint64(0)
        for place in range(np.uint32(sets.offsets[row]), np.uint32(sets.offsets[row + 1])):
            code = np.uint32(sets.codes[place])
            if not bit_of[code]:
                if items == SLOTS:
                    return row, items, size
                slots[items], bit_of[code] = code, _ONE << np.uint64(items)
                items += 1
            mask |= bit_of[code]
        word, last = (mask ^ last) << _WIDTH_BITS, mask
        further_bytes = (63 - leading_zeros(word | _ONE)) >> 3
        store_word(changes, np.uint64(size), word | np.uint64(further_bytes))
        size += 1 + further_bytes
    return len(sets.offsets) - 1, items, size


@kernel
def _unpack(
    blocks: Int32s, changes: Bytes, codes: NDArray[Any], ascending: NDArray[Any], moved: Words
) -> None:
    number = row = 0
    read = written = np.uint64(0)
    while number < len(blocks):
        stop, items = blocks[number + _STOP], blocks[number + _ITEMS]
        _sort_slots(blocks[number + _CODES :][:items], ascending, moved)
        mask = np.uint64(0)
        for _ in range(row, stop):
            word = load_word(changes, read)
            further_bytes = word & np.uint64(7)
            read += _ONE + further_bytes
            foreign_bits = np.uint64(56) - np.uint64(8) * further_bytes
            change = word << foreign_bits >> foreign_bits >> _WIDTH_BITS
            for byte in range(8):
                mask ^= moved[byte, change >> np.uint64(8 * byte) & np.uint64(255)]
            left = mask
            while left:
                codes[written] = ascending[np.uint64(trailing_zeros(left))]
                written += _ONE
                left &= left - _ONE
        number, row = number + _CODES + items, stop


@inlined
def _sort_slots(slots: Int32s, ascending: NDArray[Any], moved: Words) -> None:
    """`moved[b, v]` becomes the mask over `ascending` of the slots that value v of byte b holds."""
    moved[:, 0] = 0
    for slot, code in enumerate(slots):
        place = 0
        for other in slots:
            place += other < code
        ascending[place] = code
        values, bit = moved[slot >> 3], 1 << (slot & 7)
        for lower in range(bit):
            values[bit + lower] = values[lower] | _ONE << np.uint64(place)
