"""Encodes NumPy arrays for storage in bundles, and decodes them."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.store.bundles import Bundle, Draft
from basketry.arrays import Arrays, narrowed

_MIN_MEAN_RUN_LENGTH = 8


def encode_integers(numbers: NDArray[Any]) -> pa.Array:
    """Integers in the narrowest type, and run-length encoded if that is far smaller."""
    changes = numbers[1:] != numbers[:-1]
    if _MIN_MEAN_RUN_LENGTH * (np.count_nonzero(changes) + 1) > len(numbers):
        return narrowed(numbers)
    ends = np.flatnonzero(np.append(changes, True))
    run_ends = pa.array(ends + 1, pa.int32())
    return pa.RunEndEncodedArray.from_arrays(run_ends, narrowed(numbers[ends]))


def decode_integers(array: pa.Array, dtype: type[np.integer]) -> NDArray[Any]:
    """Decodes an array of integers, which may be run-length encoded, to the given type."""
    if not pa.types.is_run_end_encoded(array.type):
        return np.asarray(array.to_numpy(), dtype)
    lengths = array.run_ends.to_numpy().copy()
    lengths[1:] -= array.run_ends.to_numpy()[:-1]
    return np.asarray(array.values.to_numpy(), dtype).repeat(lengths)


def sizes_to_offsets(sizes: pa.Array, dtype: type[np.integer]) -> NDArray[Any]:
    offsets = np.zeros(len(sizes) + 1, dtype)
    offsets[1:] = decode_integers(sizes, dtype)
    return offsets.cumsum(out=offsets)


def put_npz(draft: Draft, name: str, arrays: Arrays) -> None:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    draft.put(name, file.getbuffer())


def get_npz(bundle: Bundle, name: str) -> Arrays:
    return dict(np.load(io.BytesIO(bundle.get(name)[0]), allow_pickle=False))
