"""A chunk of a result table as the arrays that are stored, and back.

Each array's type tells how it was encoded, so what format 1 stored is read by the same code.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from app.store.arrays import decode_integers, encode_integers, sizes_to_offsets
from basketry.kernels.constants import CODE_TYPES
from basketry.kernels.masks import as_lists, masks_of
from basketry.kernels.packing import pack, pack_masks, unpack, unpack_masks
from basketry.kernels.sets import sets_of
from basketry.results.columns import COUNT, MASK, MASK_SUFFIX, SET
from basketry.results.storage import Types

_ACCEPTED_TYPES = {
    SET: [MASK, *(pa.list_(pa.from_numpy_dtype(kind)) for kind in CODE_TYPES)],
    COUNT: [pa.run_end_encoded(pa.int32(), COUNT)],
}


def array_names(types: Types) -> list[str]:
    """The names of the stored arrays that these columns are read from."""
    stored = {name.removesuffix(MASK_SUFFIX): kind for name, kind in types.items()}
    return [*stored, *(f"{name}_sizes" for name in stored if stored[name] in (SET, MASK))]


def encode_chunk(chunk: pa.RecordBatch, types: Types) -> dict[str, pa.Array]:
    """Raises if the chunk has other columns than these, or a value does not fit its type."""
    if set(chunk.column_names) != set(types):
        raise ValueError(f"A chunk has the columns {chunk.column_names}, not {list(types)}.")
    values = {}
    for name, declared in types.items():
        column = chunk[name]
        if column.type not in (declared, *_ACCEPTED_TYPES.get(declared, [])):
            column = column.cast(declared)
        if column.type == MASK:
            # A mask's size is its number of bits, so none is stored.
            values[f"{name}_sizes"] = pa.nulls(len(column))
            column = pack_masks(column.to_numpy())
        elif declared == SET:
            sets = sets_of(column)
            values[f"{name}_sizes"] = encode_integers(np.diff(sets.offsets))
            column = pack(sets) or column.flatten()
        elif pa.types.is_integer(column.type):
            column = encode_integers(column.to_numpy())
        values[name] = column
    return values


def decode_chunk(values: Mapping[str, pa.Array], types: Types) -> pa.RecordBatch:
    columns = {}
    for name, wanted in types.items():
        stored = name.removesuffix(MASK_SUFFIX)
        column = values[stored]
        if wanted == SET:
            column = _lists(column, values[f"{stored}_sizes"])
        elif wanted == MASK:
            column = _masks(column, values[f"{stored}_sizes"])
        elif pa.types.is_integer(wanted):
            column = pa.array(decode_integers(column, np.int32)).view(wanted)
        columns[name] = column
    return pa.record_batch(columns)


def _lists(codes: pa.Array, sizes: pa.Array) -> pa.ListArray:
    if pa.types.is_null(sizes.type):
        return as_lists(_masks(codes, sizes))
    offsets = sizes_to_offsets(sizes, np.int32)
    is_packed = pa.types.is_binary(codes.type)
    return pa.ListArray.from_arrays(offsets, unpack(codes, offsets[-1]) if is_packed else codes)


def _masks(codes: pa.Array, sizes: pa.Array) -> pa.Array:
    if pa.types.is_binary(codes.type):
        return pa.array(unpack_masks(codes, len(sizes)))
    return pa.array(masks_of(_lists(codes, sizes)))
