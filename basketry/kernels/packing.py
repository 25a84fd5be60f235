"""Delta encoding of sets: each is stored as its difference from the one before it.

The itemsets of dense data are long, have few distinct items, and come in runs that share a prefix.
So rows are cut into blocks of at most MASK_ITEMS distinct items, each of which has a slot. Only the
slots in which a set differs from the last are stored, in as few bytes as they need: about three.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Bytes, Int32s, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import leading_zeros
from basketry.kernels.intrinsics.unaligned import load_word, store_word
from basketry.kernels.masks import MASK_ITEMS, write_codes
from basketry.kernels.sets import Sets

# A change is a little-endian word less its zero high bytes. Its lowest bits count the other bytes.
_WIDTH_BITS = np.uint64(64 - MASK_ITEMS)
# A block is the row after its last, the number of its items, and then the code in each slot.
_STOP, _ITEMS, _CODES = range(3)
_ONE = np.uint64(1)
# Packing is given up once it is this far past its budget for the rows so far.
_TRIAL_BYTES = 4096
_SAMPLED_CHANGES = 256


def pack(sets: Sets) -> pa.BinaryArray | None:
    """The codes' type, the blocks and the changes; or None if they would not save a third."""
    rows = len(sets.offsets) - 1
    plain_bytes = int(sets.offsets[-1] - sets.offsets[0]) * sets.codes.itemsize
    if plain_bytes < max(4 * rows, 2 * _TRIAL_BYTES):
        return None
    blocks = np.empty((plain_bytes + _TRIAL_BYTES) // 4 + _CODES + MASK_ITEMS, np.int32)
    changes = np.empty(8 * rows, np.uint8)
    numbers, size = _pack(sets, np.zeros(int(sets.codes.max()) + 1, np.uint64), blocks, changes)
    return _packed(sets.codes.dtype.name, blocks[:numbers], changes[:size]) if numbers else None


def pack_masks(masks: Words) -> pa.BinaryArray:
    """As one block, in which the items that change most often have the lowest slots."""
    step = len(masks) // _SAMPLED_CHANGES + 1
    sample = np.unpackbits((masks[1::step] ^ masks[:-1:step]).view(np.uint8), bitorder="little")
    items = int(masks.max()).bit_length()
    slots = np.argsort(~sample.reshape(-1, 64).sum(axis=0)[:items], kind="stable")
    changes = np.empty(8 * len(masks), np.uint8)
    size = _pack_masks(masks, np.argsort(slots).astype(np.int32), _new_table(), changes)
    return _packed("uint8", np.array([len(masks), items, *slots], np.int32), changes[:size])


def _packed(code_type: str, blocks: Int32s, changes: Bytes) -> pa.BinaryArray:
    # The padding lets the last change be read as a whole word.
    return pa.array([code_type.encode(), blocks.tobytes(), changes.tobytes() + bytes(7)])


def _parts(packed: pa.BinaryArray) -> tuple[str, Int32s, Bytes]:
    code_type, blocks, changes = packed.to_pylist()
    return code_type.decode(), np.frombuffer(blocks, np.int32), np.frombuffer(changes, np.uint8)


def _new_table() -> Words:
    return np.empty((8, 256), np.uint64)


def unpack(packed: pa.BinaryArray, length: int) -> NDArray[Any]:
    """The sets' codes end to end, of which there are `length`."""
    code_type, blocks, changes = _parts(packed)
    codes = np.empty(length, code_type)
    scratch = np.empty(MASK_ITEMS, codes.dtype), np.empty(MASK_ITEMS, np.int32), _new_table()
    _unpack(blocks, changes, codes, *scratch)
    return codes


def unpack_masks(packed: pa.BinaryArray, rows: int) -> Words:
    """Every code must be below MASK_ITEMS."""
    masks = np.empty(rows, np.uint64)
    _unpack_masks(*_parts(packed)[1:], _new_table(), masks)
    return masks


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
        plain_bytes = (sets.offsets[stop] - sets.offsets[0]) * sets.codes.itemsize
        if stop == row or 4 * numbers + size > plain_bytes * 2 // 3 + _TRIAL_BYTES:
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
                if items == MASK_ITEMS:
                    return row, items, size
                slots[items], bit_of[code] = code, _ONE << np.uint64(items)
                items += 1
            mask |= bit_of[code]
        size, last = _write_change(mask ^ last, changes, size), mask
    return len(sets.offsets) - 1, items, size


@kernel
def _pack_masks(masks: Words, slot_of: Int32s, table: Words, changes: Bytes) -> int:
    _fill_permutation_table(slot_of, table)
    size, last = 0, np.uint64(0)
    for mask in masks:
        size, last = _write_change(_permute_bits(mask ^ last, table), changes, size), mask
    return size


@kernel
def _unpack(
    blocks: Int32s,
    changes: Bytes,
    codes: NDArray[Any],
    ascending: NDArray[Any],
    places: Int32s,
    table: Words,
) -> None:
    number = row = 0
    read = written = np.uint64(0)
    while number < len(blocks):
        stop, items = blocks[number + _STOP], blocks[number + _ITEMS]
        slots = blocks[number + _CODES :][:items]
        for slot, code in enumerate(slots):
            place = 0
            for other in slots:
                place += other < code
            ascending[place], places[slot] = code, place
        _fill_permutation_table(places[:items], table)
        mask = np.uint64(0)
        for _ in range(row, stop):
            change, read = _read_change(changes, read)
            mask ^= _permute_bits(change, table)
            written = write_codes(mask, ascending, codes, written)
        number, row = number + _CODES + items, stop


@kernel
def _unpack_masks(blocks: Int32s, changes: Bytes, table: Words, masks: Words) -> None:
    """There are at most MASK_ITEMS items, so there is only one block."""
    _fill_permutation_table(blocks[_CODES:], table)
    read = mask = np.uint64(0)
    for row in range(len(masks)):
        change, read = _read_change(changes, read)
        mask ^= _permute_bits(change, table)
        masks[row] = mask


@inlined
def _write_change(change: np.uint64, changes: Bytes, size: int) -> int:
    word = change << _WIDTH_BITS
    further_bytes = (63 - leading_zeros(word | _ONE)) >> 3
    store_word(changes, np.uint64(size), word | np.uint64(further_bytes))
    return size + 1 + further_bytes


@inlined
def _read_change(changes: Bytes, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Also returns where the next one is."""
    word = load_word(changes, at)
    further_bytes = word & np.uint64(7)
    unused_bits = np.uint64(56) - np.uint64(8) * further_bytes
    return word << unused_bits >> unused_bits >> _WIDTH_BITS, at + _ONE + further_bytes


@inlined
def _fill_permutation_table(places: Int32s, table: Words) -> None:
    """Fills a lookup table that moves bit i to `places[i]`, indexed by byte and byte value."""
    table[:, 0] = 0
    for source, place in enumerate(places):
        values, bit = table[source >> 3], 1 << (source & 7)
        for lower in range(bit):
            values[bit + lower] = values[lower] | _ONE << np.uint64(place)


@inlined
def _permute_bits(mask: np.uint64, table: Words) -> np.uint64:
    moved = np.uint64(0)
    for byte in range(8):
        moved |= table[byte, mask >> np.uint64(8 * byte) & np.uint64(255)]
    return moved
