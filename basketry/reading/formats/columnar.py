"""Arrow columns, as Parquet files, workbooks and data frames give them, to a table's rows."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s
from basketry.kernels.threads import in_threads, threads_for
from basketry.reading.context import Reading, ReadLimits
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.tables.table import ELEMENT_MARK, Table

CELLS_PER_BATCH = 1 << 21
_ROW_BYTES, _CELL_BYTES = 16, 4
_TEXT = pa.large_string()


def table_bytes(rows: int, cells: int) -> int:
    """What these take in a table, without their texts, however well their source packs them."""
    return rows * _ROW_BYTES + cells * _CELL_BYTES


def read_batches(batches: Iterable[pa.RecordBatch], reading: Reading, size: int) -> Table:
    """`size` is the bytes that already count towards the limit. The texts add to it."""
    builder, header, is_typed = TableBuilder(), list[str](), list[bool]()
    for batch in batches:
        columns = [
            flat
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
            for flat in flatten_column(name.strip(), column, reading.limits)
        ]
        # pandas' index has no name of its own, as in its CSV files.
        columns.sort(key=lambda flat: flat[0] != "__index_level_0__")
        header = [name.replace("__index_level_0__", "") for name, _ in columns]
        is_typed = [holds_fractions(column) for _, column in columns]
        numbers = np.arange(len(batch)) + len(builder) + 1
        add_columns(builder, [column for _, column in columns], numbers, reading.limits.threads)
        size += builder.vocabularies[-1].nbytes
        reading.limits.check_unpacked(size)
    typed = set(np.flatnonzero(is_typed).tolist())
    reading.typed_numbers = lambda column, texts: np.full(len(texts), column in typed)
    return builder.build(header)


def add_columns(
    builder: TableBuilder, columns: Sequence[pa.Array], numbers: Int64s, threads: int = 1
) -> None:
    cells = np.empty((len(columns), len(numbers)), np.int32)
    vocabulary, count = [pa.array([], _TEXT)], 0
    encoded = in_threads(encode_as_text, columns, threads_for(cells.size, threads))
    for at, (codes, texts) in enumerate(encoded):
        np.add(codes.fill_null(-count - 1).to_numpy(), count + 1, out=cells[at])
        vocabulary.append(texts)
        count += len(texts)
    stops = np.arange(1, len(numbers) + 1) * len(columns)
    builder.add(cells.T.ravel(), stops, numbers, len(builder.vocabularies))
    builder.vocabularies.append(pa.concat_arrays(vocabulary))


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
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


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
