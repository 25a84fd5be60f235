"""Arrays as the values of bundles."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.store.bundles import Bundle, Draft

Arrays = dict[str, NDArray[Any]]


def narrowed(numbers: NDArray[Any]) -> pa.Array:
    """Whole numbers in the narrowest unsigned type that holds them all."""
    if numbers.min(initial=0) < 0:
        raise ValueError("Only numbers from 0 up can be narrowed.")
    return pa.array(numbers.astype(np.min_scalar_type(numbers.max(initial=0))))


def offsets_from(sizes: pa.Array, kind: type[np.integer]) -> NDArray[Any]:
    offsets = np.zeros(len(sizes) + 1, kind)
    offsets[1:] = sizes.to_numpy()
    return offsets.cumsum(out=offsets)


def put_npz(draft: Draft, name: str, arrays: Arrays) -> None:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    draft.put(name, file.getbuffer())


def get_npz(bundle: Bundle, name: str) -> Arrays:
    return dict(np.load(io.BytesIO(bundle.get(name)[0]), allow_pickle=False))
