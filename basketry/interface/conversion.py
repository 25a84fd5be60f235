"""A back end's rows to Arrow with plain types, and to pandas with sets as tuples."""

from collections.abc import Collection
from importlib import import_module
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Int32s

_ENCODED_TEXT = pa.dictionary(pa.int32(), pa.large_string())


def import_optional(package: str) -> Any:
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        error.add_note(f"Basketry does not install it. Run `pip install {package}`.")
        raise


def to_arrow(
    table: pa.Table, integer_columns: Collection[str], *, encodes_sets: bool = True
) -> pa.Table:
    """Spelling out each name in each set would take longer than finding the sets did."""

    def convert(values: pa.Array, as_integers: bool) -> pa.Array:
        if not pa.types.is_list(values.type):
            return _decoded(values, as_integers)
        offsets, items = _flattened(values)
        if as_integers or not encodes_sets:
            return pa.ListArray.from_arrays(offsets, _decoded(items, as_integers))
        return pa.ListArray.from_arrays(offsets, items.cast(_ENCODED_TEXT))

    columns = [
        pa.chunked_array([convert(chunk, name in integer_columns) for chunk in _chunks(column)])
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, table.column_names)


def to_pandas(table: pa.Table, integer_columns: Collection[str]) -> Any:
    pandas = import_optional("pandas")
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_list(column.type):
            tuples = np.empty(len(column), object)
            start = 0
            for sets in column.chunks:
                _fill_with_tuples(tuples[start : start + len(sets)], sets, name in integer_columns)
                start += len(sets)
            columns[name] = pandas.Series(tuples, dtype=object, copy=False)
        else:
            values = to_arrow(table.select([name]), integer_columns)[0].to_pandas()
            # Arrow may hand over its own memory, which cannot be written to.
            columns[name] = values.copy() if column.num_chunks == 1 else values
    return pandas.DataFrame(columns, copy=False)


def _chunks(column: pa.ChunkedArray) -> list[pa.Array]:
    return list(column.chunks or [pa.array([], column.type)])


def _flattened(sets: pa.ListArray) -> tuple[Int32s, pa.DictionaryArray]:
    """Where each set starts and stops, and all their items end to end."""
    offsets = sets.offsets.to_numpy()
    return offsets - offsets[0], pc.dictionary_encode(sets.flatten())


def _decoded(values: pa.Array, as_integers: bool) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _decoded(values.dictionary, as_integers).take(values.indices)
    if as_integers:
        try:
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            return values.cast(pa.uint64())
    return values.cast(pa.large_string()) if pa.types.is_string(values.type) else values


def _fill_with_tuples(tuples: NDArray[np.object_], sets: pa.ListArray, as_integers: bool) -> None:
    """Each distinct item becomes one Python object, and so does each set of one item."""
    offsets, encoded = _flattened(sets)
    items = _decoded(encoded.dictionary, as_integers).to_numpy(zero_copy_only=False).astype(object)
    codes, lengths = encoded.indices.to_numpy(), np.diff(offsets)
    for length in np.flatnonzero(np.bincount(lengths)):
        rows = np.flatnonzero(lengths == length)
        starts = offsets[rows].astype(np.intp)
        if length == 0:
            tuples[rows] = np.fromiter(repeat(()), object, len(rows))
        elif length == 1:
            tuples[rows] = np.fromiter(zip(items.flat), object, len(items)).take(codes[starts])
        else:
            # `zip` makes tuples several times faster than a loop in Python does.
            places = [items.take(codes[place:].take(starts)).flat for place in range(length)]
            tuples[rows] = np.fromiter(zip(*places, strict=True), object, len(rows))
