"""Arrow columns, as Parquet files, workbooks and data frames give them, to a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, offsets_of
from basketry.kernels.threads import in_threads, threads_for
from basketry.reading.context import Reading, ReadLimits
from basketry.reading.formats.table_builder import unite_vocabularies
from basketry.reading.tables.codes import recode
from basketry.reading.tables.column_table import ColumnTable
from basketry.reading.tables.distinct import encode_values
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK

CELLS_PER_BATCH = 1 << 22
_ROW_BYTES, _CELL_BYTES = 8, 2
_TEXT = pa.large_string()


def table_bytes(rows: int, cells: int) -> int:
    """What these count towards the limit, however well their source packs them.

    A cell counts as the shortest does in CSV, since both take the same memory once they are read.
    """
    return max(rows * _ROW_BYTES, cells * _CELL_BYTES)


def read_batches(
    batches: Iterable[pa.RecordBatch], rows: int, reading: Reading, size: int
) -> ColumnTable:
    """`size` is the bytes that already count towards the limit. The distinct values add to it."""
    header, codes = list[str](), np.zeros((0, rows), np.int32)
    stops, values, batches = [0], list[list[pa.Array]](), filter(len, batches)
    batch = next(batches, None)
    while batch is not None:
        header, columns = _flatten_batch(batch, reading.limits)
        if not values:
            codes = np.empty((len(columns), rows), np.int32)
        stops.append(stops[-1] + len(batch))
        if stops[-1] > rows:
            break
        places = codes[:, stops[-2] : stops[-1]]
        encoding = [partial(encode_values, *pair) for pair in zip(columns, places, strict=True)]
        # The next batch is decoded meanwhile.
        tasks: list[Callable[[], Any]] = [partial(next, batches, None), *encoding]
        batch, *distinct = in_threads(call, tasks, threads_for(places.size, reading.limits.threads))
        values.append(distinct)
        size += sum(each.nbytes for each in distinct)
        reading.limits.check_unpacked(size)
    if stops[-1] != rows:
        found = "more" if stops[-1] > rows else f"{stops[-1]:,}"
        raise pa.ArrowInvalid(f"it states {rows:,} rows, and has {found}")
    typed = {at for at, each in enumerate(values[0] if values else ()) if holds_fractions(each)}
    reading.typed_numbers = lambda column, texts: np.full(len(texts), column in typed)
    texts = _unite_values(codes, stops, values, threads_for(codes.size, reading.limits.threads))
    return ColumnTable(codes, range(1, rows + 1), texts, header)


def _flatten_batch(batch: pa.RecordBatch, limits: ReadLimits) -> tuple[list[str], list[pa.Array]]:
    columns = [
        flat
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
        for flat in flatten_column(name.strip(), column, limits)
    ]
    # pandas' index has no name of its own, as in its CSV files.
    columns.sort(key=lambda flat: flat[0] != "__index_level_0__")
    names = [name.replace("__index_level_0__", "") for name, _ in columns]
    return names, [column for _, column in columns]


def _unite_values(
    codes: Int32s, stops: Sequence[int], values: Sequence[Sequence[pa.Array]], threads: int
) -> pa.LargeStringArray:
    """The table's texts, into which `codes` then point. `values` are by batch, then by column."""

    def unite_batches(at: int) -> tuple[Int32s, pa.Array]:
        """Each value becomes text once, however many batches have it."""
        repeated = pa.concat_arrays([batch[at] for batch in values])
        numbers = np.arange(1, len(repeated) + 1, dtype=np.int32)
        return numbers, _as_text(encode_values(repeated, numbers) if len(values) > 1 else repeated)

    columns = in_threads(unite_batches, range(len(codes)), threads)
    texts, of_text = unite_vocabularies([texts for _, texts in columns])

    def recode_column(at: int) -> None:
        of_value = of_text[at].take(columns[at][0])
        starts = offsets_of(np.array([len(batch[at]) for batch in values]))
        for batch in range(len(values)):
            own = np.concatenate([of_text[at][:1], of_value[starts[batch] : starts[batch + 1]]])
            recode(codes[at, stops[batch] : stops[batch + 1]], own)

    in_threads(recode_column, range(len(columns)), threads)
    return texts


def table_of(columns: Sequence[pa.Array]) -> RowTable:
    """A table of plain columns whose names are not known."""
    rows = len(columns[0]) if columns else 0
    codes = np.empty((len(columns), rows), np.int32)
    values = [encode_values(column, own) for column, own in zip(columns, codes, strict=True)]
    texts = _unite_values(codes, [0, rows], [values], threads=1)
    return replace(ColumnTable(codes, range(1, rows + 1), texts, ()).by_rows(), header=None)


def encode_as_text(column: pa.Array) -> tuple[pa.Int32Array, pa.LargeStringArray]:
    """Each cell's position among the column's distinct values, and those values."""
    encoded = pc.dictionary_encode(column)
    return encoded.indices.cast(pa.int32()), _as_text(encoded.dictionary)


def flatten_column(
    name: str, column: pa.Array, limits: ReadLimits
) -> Iterator[tuple[str, pa.Array]]:
    """Plain columns: a struct gives one for each field, and a list becomes marked text."""
    if pa.types.is_struct(column.type):
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from flatten_column(f"{name}.{field.name}", child, limits)
    elif pa.types.is_nested(column.type):
        if pa.types.is_map(column.type):
            entry = pa.struct([column.type.key_field, column.type.item_field])
            column = column.cast(pa.list_(entry))
        for leaf, elements in flatten_column(name, column.flatten(), limits):
            yield leaf, _join_lists(column, elements, limits)
    elif isinstance(column, pa.ExtensionArray):
        is_uuid = column.type == pa.uuid()
        texts = [value and str(value) for value in column.to_pylist()] if is_uuid else None
        yield from flatten_column(name, pa.array(texts, _TEXT) if texts else column.storage, limits)
    else:
        yield name, column


def holds_fractions(column: pa.Array) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_decimal(column.type))


def _join_lists(lists: pa.Array, elements: pa.Array, limits: ReadLimits) -> pa.Array:
    """Each list's elements as one text, with a mark before each."""
    encoded = pc.dictionary_encode(elements)
    texts = pc.utf8_replace_slice(_as_text(encoded.dictionary), 0, 0, ELEMENT_MARK)
    limits.check_unpacked(
        pc.sum(pc.binary_length(texts).take(encoded.indices), min_count=0).as_py()
    )
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int64())
    marked = pa.LargeListArray.from_arrays(offsets, texts.take(encoded.indices).fill_null(""))
    joined = pc.binary_join(marked, pa.scalar("", _TEXT))
    # An empty list is a basket, where a blank is not.
    joined = pc.if_else(pc.equal(joined, ""), pa.scalar(ELEMENT_MARK, _TEXT), joined)
    return pc.if_else(lists.is_valid(), joined, None)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # pandas holds whole numbers as floats once a column has a blank, and blanks as NaN.
        wide = values.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        whole = pc.if_else(is_whole, wide, None).cast(pa.int64(), safe=False).cast(_TEXT)
        values = pc.if_else(pc.is_nan(wide), None, pc.coalesce(whole, values.cast(_TEXT)))
    try:
        texts = values.cast(_TEXT).fill_null("")
    except pa.ArrowInvalid:
        # Bytes that are not text, such as hashes.
        blobs = values.cast(pa.large_binary()).to_pylist()
        texts = pa.array([blob.hex() for blob in blobs], _TEXT)
    if pa.types.is_timestamp(values.type):
        texts = pc.replace_substring_regex(texts, r"\.0+\b", "")
    if pa.types.is_decimal(values.type):
        # The zeros are the type's, so 101 is the same id in a decimal(38, 9) as anywhere else.
        texts = pc.replace_substring_regex(texts, r"^(0)E-\d+$|\.0*$|(\.\d*[1-9])0+$", r"\1\2")
    texts.validate(full=True)
    return texts
