"""A view as Arrow batches and as Parquet, with each set as a list of strings."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from basketry.results.columns import COUNT, Expression, flatten
from basketry.results.exports.streams import OutputBuffer, Stream
from basketry.results.exports.text import Texts
from basketry.results.view import View

# Names as codes into a dictionary, which Parquet stores without repeating their text.
_SET = pa.list_(pa.dictionary(pa.int32(), pa.large_string()))


def parquet(view: View) -> Stream:
    schema, batches = arrow_batches(view)
    output = OutputBuffer()
    # Without Arrow's own schema in the file, every reader sees plain strings.
    with pq.ParquetWriter(output, schema, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch)
            yield output.collect()
    yield output.collect()


def arrow_batches(
    view: View, *, shares_names: bool = False
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """`shares_names` is faster, but a batch's dictionary may then have names that no row uses."""
    shown = view.shown_columns
    headings = shown.headings()
    schema = pa.schema(
        (title, _SET if name in shown.sets else _value_type(view.shown[name]))
        for name, title in headings.items()
    )

    def column(name: str, batch: pa.RecordBatch) -> pa.Array:
        if name in shown.sets:
            return _sets(batch[shown.sets[name].source], shown.sets[name].texts, shares_names)
        return _values(view.shown[name], batch)

    def convert(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch([column(name, batch) for name in headings], schema=schema)

    # Each cell of text is a copy, so those batches must be bounded by their bytes.
    return schema, map(convert, view.listed_batches() if shown.has_text_cells else view.batches())


def _value_type(column: Expression) -> pa.DataType:
    if column.texts:
        return column.texts(np.empty(0, np.int64)).type
    return pa.int64() if column.type == COUNT else column.type


def _sets(sets: pa.ListArray, texts: Texts, shares_names: bool) -> pa.ListArray:
    codes, offsets = flatten(sets)
    if shares_names and len(texts) <= len(codes):
        items = pa.DictionaryArray.from_arrays(codes.astype(np.int32), texts, safe=False)
        return pa.ListArray.from_arrays(offsets, items)
    used = pc.dictionary_encode(codes)
    # Two items can have one label, which a dictionary may hold only once.
    distinct = pc.dictionary_encode(texts.take(used.dictionary))
    return pa.ListArray.from_arrays(offsets, distinct.take(used.indices))


def _values(column: Expression, batch: pa.RecordBatch) -> pa.Array:
    values = column.compute(batch)
    if column.texts:
        return column.texts(values)
    is_undefined = np.isnan(values)
    return pa.array(values, mask=is_undefined if is_undefined.any() else None)
