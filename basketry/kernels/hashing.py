"""Hashes of words and texts. Stored fingerprints are made of them, so they may not change."""

from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Bytes, Int64s, Words
from basketry.kernels.compiling import inlined, kernel

_Element = TypeVar("_Element", bound=np.generic)


def read_only(array: NDArray[_Element]) -> NDArray[_Element]:
    """Only some of Arrow's buffers are writable, and Numba would compile again for those."""
    view = array.view()
    view.flags.writeable = False
    return view


def text_hashes(texts: pa.Array) -> Words:
    texts = texts.cast(pa.large_string())
    _, offsets, characters = texts.buffers()
    hashes = np.empty(len(texts), np.uint64)
    _hash_texts(
        read_only(np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)),
        read_only(np.frombuffer(characters or b"", np.uint8)),
        hashes,
    )
    return hashes


@inlined
def mix_bits(value: np.uint64) -> np.uint64:
    """The last step of SplitMix64, after which each bit depends on all the others."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _hash_texts(offsets: Int64s, characters: Bytes, hashes: Words) -> None:
    """FNV-1a."""
    for text in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[text], offsets[text + 1]):
            value = (value ^ np.uint64(characters[at])) * np.uint64(0x100000001B3)
        hashes[text] = mix_bits(value)
