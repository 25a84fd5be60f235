"""A view as Arrow batches and as Parquet, with each set as a list of strings."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from basketry.results.columns import COUNT, SEGMENT, Expression, flatten, labels_of
from basketry.results.exports.streams import OutputBuffer, Stream
from basketry.results.exports.text import Texts
from basketry.results.view import View

# Names as codes into a dictionary, which Parquet stores without repeating their text.
_SET = pa.list_(pa.dictionary(pa.int32(), pa.large_string()))
_TYPES = {COUNT: pa.int64(), SEGMENT: pa.large_string()}


def parquet(view: View) -> Stream:
    schema, batches = arrow_batches(view)
    output = OutputBuffer()
    # Without Arrow's own schema in the file, every reader sees plain strings.
    with pq.ParquetWriter(output, schema, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch)
            yield output.collect()
    yield output.collect()


def arrow_batches(view: View) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    sets, names, labels = view.columns.sets, view.table.names, view.table.labels
    labelled = () if labels is None else sets
    schema = pa.schema(
        [(name, _SET) for name in sets]
        + [(name, _TYPES.get(column.type, column.type)) for name, column in view.shown.items()]
        + [(labels_of(name), _SET) for name in labelled]
    )

    def convert(batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            *(_sets(batch[name], names) for name in sets),
            *(_values(view, column, batch) for column in view.shown.values()),
            *(_sets(batch[name], labels) for name in labelled),
        ]
        return pa.record_batch(arrays, schema=schema)

    return schema, map(convert, view.batches())


def _sets(sets: pa.ListArray, texts: Texts) -> pa.ListArray:
    codes, offsets = flatten(sets)
    used = pc.dictionary_encode(codes)
    # Two items can have one label, which a dictionary may hold only once.
    distinct = pc.dictionary_encode(texts.take(used.dictionary))
    return pa.ListArray.from_arrays(offsets, distinct.take(used.indices))


def _values(view: View, column: Expression, batch: pa.RecordBatch) -> pa.Array:
    values = column.compute(batch)
    if column.type == SEGMENT:
        return pa.array(view.table.segments, pa.large_string()).take(values)
    return pa.array(values, mask=np.isnan(values))
