"""An array's distinct values, as Arrow's `dictionary_encode` gives them.

That is slow where they are many: its hash table grows as it fills, and waits for memory at each
look-up.
"""

import secrets

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, Words
from basketry.kernels.compiling import kernel
from basketry.kernels.hashing import mix_bits, read_only, text_hashes
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch

# A table for this many stays in the processor's cache, and is mostly enough.
_FEW_WORDS = 100_000
# It keeps a file's values from being chosen to share a slot, and changes no result.
_SEED = np.uint64(secrets.randbits(64))


def encode_values(values: pa.Array, codes: Int32s) -> pa.Array:
    """The distinct values as they first come. `codes` takes their numbers from 1, or 0 for null."""
    is_word = pa.types.is_primitive(values.type) and len(values) > values.null_count
    if not is_word or values.type.bit_width not in (8, 16, 32, 64):
        encoded = pc.dictionary_encode(values)
        np.add(encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), 1, out=codes)
        return encoded.dictionary
    if values.null_count:
        filled = np.empty(len(values) - values.null_count, np.int32)
        distinct = encode_values(values.drop_null(), filled)
        codes[:] = 0
        codes[np.asarray(values.is_valid())] = filled
        return distinct
    bits = np.frombuffer(
        values.buffers()[1], f"u{values.type.byte_width}", values.offset + len(values)
    )
    return values.take(_number_words(bits[values.offset :].astype(np.uint64, copy=False), codes))


def encode_texts(texts: pa.LargeStringArray) -> tuple[pa.LargeStringArray, Int32s]:
    """The distinct texts as they first come, and each text's position among them."""
    codes = np.empty(len(texts), np.int32)
    firsts = _number_words(text_hashes(texts), codes)
    codes -= 1
    if len(firsts) == len(texts):
        return texts, codes
    is_first = np.zeros(len(texts), np.bool_)
    is_first[firsts] = True
    distinct, repeats = texts.filter(is_first), np.flatnonzero(~is_first)
    if distinct.take(codes[repeats]).equals(texts.take(repeats)):
        return distinct, codes
    # Two texts have one hash.
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary, encoded.indices.to_numpy().copy()


def _number_words(words: Words, codes: Int32s) -> Int32s:
    """Where each distinct word first comes. `codes` takes the words' numbers, from 1."""
    room = min(len(words), _FEW_WORDS)
    while True:
        slots = np.zeros(1 << (3 * room // 2).bit_length(), np.int32)
        distinct, firsts = np.empty(room + 1, np.uint64), np.empty(room + 1, np.int32)
        count = _fill_table(read_only(words), _SEED, slots, distinct, firsts, codes)
        if count <= room:
            return firsts[1 : count + 1]
        room = len(words)


@kernel
def _fill_table(
    words: Words, seed: np.uint64, slots: Int32s, distinct: Words, firsts: Int32s, codes: Int32s
) -> int:
    """Linear probing. A slot has the number of a word in `distinct`, or 0.

    Returns the number of distinct words, or one more than there is room for.
    """
    count, mask, is_large = 0, np.uint64(len(slots) - 1), len(distinct) > _FEW_WORDS + 1
    for at in range(len(words)):
        if is_large:
            ahead = words[np.uint64(min(at + PREFETCH_DISTANCE, len(words) - 1))]
            prefetch(slots, mix_bits(ahead ^ seed) & mask)
        word = words[np.uint64(at)]
        slot = mix_bits(word ^ seed) & mask
        while slots[slot] and distinct[np.uint32(slots[slot])] != word:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            count += 1
            if count == len(distinct):
                break
            slots[slot], distinct[count], firsts[count] = count, word, at
        codes[np.uint64(at)] = slots[slot]
    return count
