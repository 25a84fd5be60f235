"""Parquet, with each set as a list of strings."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.results.columns import flatten
from app.results.exports.streams import Outbox, Stream
from app.results.view import View

# Names as codes into a dictionary, which Parquet stores without spelling them out.
_SET = pa.list_(pa.dictionary(pa.int32(), pa.large_string()))


def parquet(view: View) -> Stream:
    schema = pa.schema(
        [(name, _SET) for name in view.columns.sets]
        + [(name, pa.int64() if name.endswith("count") else pa.float64()) for name in view.shown]
    )
    outbox = Outbox()
    # Without Arrow's own schema in the file, every reader sees plain strings.
    with pq.ParquetWriter(outbox, schema, store_schema=False) as writer:
        for batch in view.batches():
            writer.write_batch(pa.record_batch(list(_arrays(view, batch)), schema=schema))
            yield outbox.collect()
    yield outbox.collect()


def _arrays(view: View, batch: pa.RecordBatch) -> Iterator[pa.Array]:
    for name in view.columns.sets:
        codes, offsets = flatten(batch[name])
        used = pc.dictionary_encode(codes)
        names = view.table.names.take(used.dictionary)
        yield pa.ListArray.from_arrays(offsets, pa.DictionaryArray.from_arrays(used.indices, names))
    for column in view.shown.values():
        values = column.compute(batch)
        yield pa.array(values, mask=np.isnan(values))
