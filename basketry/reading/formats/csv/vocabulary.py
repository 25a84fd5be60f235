"""A growable hash table that gives each distinct text of a file a code."""

import secrets
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Bytes, Int32s, Int64s, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import unlikely
from basketry.kernels.intrinsics.unaligned import load_word
from basketry.reading.tables.codes import enlarge

NO_ROOM = -1
_FIRST_CAPACITY = 1 << 14
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.uint64(1 << 63)


class Vocabulary(NamedTuple):
    """Code `c`, from 1, is `heap[ends[c - 1]:ends[c]]`. `slots` is a hash table of codes.

    A key is the text itself where that fits in a word, and else its hash. The blank's is 0, so it
    is found at the first empty slot. `size[0]` is the last code given out. The random `seed`
    prevents a file from being crafted to cause collisions.
    """

    slots: Int32s
    keys: Words
    ends: Int64s
    heap: Bytes
    size: Int64s
    seed: int


def empty_vocabulary() -> Vocabulary:
    return Vocabulary(
        slots=np.zeros(8 * _FIRST_CAPACITY, np.int32),
        keys=np.zeros(_FIRST_CAPACITY, np.uint64),
        ends=np.zeros(_FIRST_CAPACITY, np.int64),
        heap=np.empty(32 * _FIRST_CAPACITY, np.uint8),
        size=np.zeros(1, np.int64),
        seed=secrets.randbits(62),
    )


def grow(old: Vocabulary) -> Vocabulary:
    """A copy with a larger heap or a larger hash table, whichever was full."""
    if old.size[0] + 1 < len(old.keys):
        return old._replace(heap=enlarge(old.heap))
    keys, ends = enlarge(old.keys), enlarge(old.ends)
    new = old._replace(slots=np.zeros(4 * len(keys), np.int32), keys=keys, ends=ends)
    _fill_slots(new)
    return new


def texts_of(vocabulary: Vocabulary) -> pa.LargeStringArray:
    ends, heap = pa.py_buffer(vocabulary.ends), pa.py_buffer(vocabulary.heap)
    return pa.LargeStringArray.from_buffers(vocabulary.size[0], ends, heap)


@inlined
def _mix(word: np.uint64) -> np.uint64:
    word *= _MIXER
    return (word ^ (word >> np.uint64(32))) * _MIXER


@inlined
def _key(text: Bytes, start: int, length: int, seed: int) -> np.uint64:
    if not unlikely(length >= 8):
        return load_word(text, start) & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1))
    key = np.uint64(seed + length)
    # Four words at a step, which may overlap, spare most names a branch on their length.
    for first in range(0, length, 32):
        for step in range(0, 32, 8):
            key = _mix(key ^ load_word(text, start + min(first + step, length - 8)))
    return key | _HASHED


@inlined
def _is_stored(text: Bytes, start: int, length: int, code: int, vocabulary: Vocabulary) -> bool:
    stored = vocabulary.ends[np.uint64(code - 1)]
    if vocabulary.ends[np.uint64(code)] - stored != length:
        return False
    differences = np.uint64(0)
    for first in range(0, length, 32):
        for step in range(0, 32, 8):
            at = min(first + step, length - 8)
            differences |= load_word(text, start + at) ^ load_word(vocabulary.heap, stored + at)
    return not differences


@inlined
def _first_slot(key: np.uint64, vocabulary: Vocabulary) -> np.uint64:
    mixed = _mix(key ^ np.uint64(vocabulary.seed))
    return (mixed >> np.uint64(32)) & np.uint64(len(vocabulary.slots) - 1)


@inlined
def _next_slot(slot: np.uint64, slots: Int32s) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inlined
def _add_text(text: Bytes, start: int, length: int, key: np.uint64, vocabulary: Vocabulary) -> int:
    _, keys, ends, heap, size, _ = vocabulary
    new, first = size[0] + 1, ends[size[0]]
    if new == len(keys) or first + length > len(heap):
        return NO_ROOM
    for step in range(length):
        heap[np.uint64(first + step)] = text[np.uint64(start + step)]
    keys[new], ends[new], size[0] = key, first + length, new
    return int(new)


@inlined
def code_of(text: Bytes, start: int, length: int, vocabulary: Vocabulary) -> int:
    """The code of these bytes, which are added if new; or NO_ROOM. The blank's code is 0."""
    slots, keys = vocabulary.slots, vocabulary.keys
    key = _key(text, start, length, vocabulary.seed)
    slot = _first_slot(key, vocabulary)
    while True:
        code = int(np.uint32(slots[slot]))
        if not unlikely(keys[np.uint32(code)] != key):
            if not unlikely(length >= 8) or _is_stored(text, start, length, code, vocabulary):
                return code
        elif not code:
            code = _add_text(text, start, length, key, vocabulary)
            slots[slot] = max(code, 0)
            return code
        slot = _next_slot(slot, slots)


@kernel
def _fill_slots(vocabulary: Vocabulary) -> None:
    slots = vocabulary.slots
    for code in range(1, vocabulary.size[0] + 1):
        slot = _first_slot(vocabulary.keys[code], vocabulary)
        while slots[slot]:
            slot = _next_slot(slot, slots)
        slots[slot] = code
