"""A back end's rows to Arrow with plain types, and to pandas with sets as tuples."""

from collections.abc import Collection
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.results.columns import flatten


def import_optional(package: str) -> Any:
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        error.add_note(f"Basketry does not install it. Run `pip install {package}`.")
        raise


def to_arrow(table: pa.Table, integer_columns: Collection[str]) -> pa.Table:
    columns = [
        pa.chunked_array([_plain(chunk, name in integer_columns) for chunk in _chunks(column)])
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, table.column_names)


def to_pandas(table: pa.Table, integer_columns: Collection[str]) -> Any:
    pandas = import_optional("pandas")
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_list(column.type):
            sets = [_tuples(chunk, name in integer_columns) for chunk in _chunks(column)]
            columns[name] = pandas.Series(np.concatenate(sets), dtype=object, copy=False)
        else:
            columns[name] = to_arrow(table.select([name]), integer_columns)[0].to_pandas()
    return pandas.DataFrame(columns)


def _chunks(column: pa.ChunkedArray) -> list[pa.Array]:
    return list(column.chunks or [pa.array([], column.type)])


def _plain(values: pa.Array, as_integers: bool) -> pa.Array:
    if pa.types.is_list(values.type):
        offsets = pc.subtract(values.offsets, values.offsets[0])
        return pa.ListArray.from_arrays(offsets, _plain(values.flatten(), as_integers))
    if pa.types.is_dictionary(values.type):
        return _plain(values.dictionary, as_integers).take(values.indices)
    if as_integers:
        try:
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            return values.cast(pa.uint64())
    return values.cast(pa.large_string()) if pa.types.is_string(values.type) else values


def _tuples(sets: pa.ListArray, as_integers: bool) -> NDArray[np.object_]:
    """Each distinct item becomes one Python object, which all its tuples share."""
    encoded = pc.dictionary_encode(sets.values)
    items = _plain(encoded.dictionary, as_integers).to_numpy(zero_copy_only=False).astype(object)
    codes, offsets = flatten(pa.ListArray.from_arrays(sets.offsets, encoded.indices))
    lengths = np.diff(offsets)
    tuples = np.empty(len(sets), object)
    tuples.fill(())
    for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
        rows = np.flatnonzero(lengths == length)
        starts = offsets[rows]
        # `zip` makes tuples several times faster than a loop in Python does.
        places = [items.take(codes.take(starts + place)).tolist() for place in range(length)]
        tuples[rows] = np.fromiter(zip(*places, strict=True), object, len(rows))
    return tuples
