"""A chunk of a result table as the arrays that are stored, and back.

Each array's type tells how it was encoded, so what format 1 stored is read by the same code.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from app.domain.tables import CODE_TYPES, SET
from app.kernels.packing import pack, unpack
from app.kernels.sets import sets_of
from app.store.arrays import compacted, expanded, offsets_from

Types = Mapping[str, pa.DataType]

_SET_TYPES = [pa.list_(pa.from_numpy_dtype(kind)) for kind in CODE_TYPES]


def value_names(types: Types) -> list[str]:
    return [*types, *(f"{name}_sizes" for name in types if types[name] == SET)]


def encoded(chunk: pa.RecordBatch, types: Types) -> dict[str, pa.Array]:
    """Raises if the chunk has other columns than these, or a value does not fit its type."""
    if set(chunk.column_names) != set(types):
        raise ValueError(f"A chunk has the columns {chunk.column_names}, not {list(types)}.")
    values = {}
    for name, declared in types.items():
        column = chunk[name]
        if column.type not in (_SET_TYPES if declared == SET else [declared]):
            column = column.cast(declared)
        if declared == SET:
            sets = sets_of(column)
            values[f"{name}_sizes"] = compacted(np.diff(sets.offsets))
            column = pack(sets) or column.flatten()
        elif pa.types.is_integer(declared):
            column = compacted(column.to_numpy())
        values[name] = column
    return values


def decoded(values: Mapping[str, pa.Array], types: Types) -> pa.RecordBatch:
    columns = {}
    for name, declared in types.items():
        column = values[name]
        if declared == SET:
            offsets = offsets_from(values[f"{name}_sizes"], np.int32)
            codes = unpack(column, offsets[-1]) if pa.types.is_binary(column.type) else column
            column = pa.ListArray.from_arrays(offsets, codes)
        elif pa.types.is_integer(declared):
            column = pa.array(expanded(column, np.int32)).view(declared)
        columns[name] = column
    return pa.record_batch(columns)
