"""Data that is already in memory: an Arrow table, or a list of items for each basket.

Each is passed along as an empty file, so that it goes wherever an uploaded file does.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from basketry.arrays import Int64s
from basketry.errors import UnreadableFileError
from basketry.kernels.threads import in_threads, threads_for
from basketry.reading.context import Reading
from basketry.reading.formats import columnar
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.tables.table import Table

_BASKETS_PER_WRITE = 1 << 14
# Roughly, to judge how many threads the items are worth.
_BYTES_PER_ITEM = 8


class FrameFile(io.BytesIO):
    def __init__(self, table: pa.Table) -> None:
        super().__init__()
        self.table = table

    def to_table(self, reading: Reading) -> Table:
        reading.format = "table"
        size = columnar.table_bytes(len(self.table), len(self.table) * self.table.num_columns)
        reading.limits.check_unpacked(size)
        rows_per_batch = max(1, columnar.CELLS_PER_BATCH // max(1, self.table.num_columns))
        with _report_unfit_types():
            batches = self.table.to_batches(rows_per_batch)
            table = columnar.read_batches(batches, len(self.table), reading, size)
        return reading.drop_blank_rows(table)

    def save(self, file: IO[bytes]) -> None:
        """As Parquet, which is read to the same table."""
        with _report_unfit_types():
            pq.write_table(self.table, file)


class BasketsFile(io.BytesIO):
    def __init__(self, baskets: pa.ChunkedArray) -> None:
        super().__init__()
        self.baskets = baskets

    def to_table(self, reading: Reading) -> Table:
        reading.format = "baskets"
        builder = TableBuilder()
        threads = threads_for(self.baskets.nbytes // _BYTES_PER_ITEM, reading.limits.threads)
        slices = self._slices(-(-len(self.baskets) // threads))
        for stops, codes, texts in in_threads(_encode, slices, threads):
            numbers = np.arange(len(stops)) + len(builder) + 1
            builder.add(
                codes.fill_null(-1).to_numpy() + 1, stops, numbers, len(builder.vocabularies)
            )
            builder.vocabularies.append(texts)
        return builder.build(None if reading.options.header else (), threads)

    def save(self, file: IO[bytes]) -> None:
        """As JSON lines, which are read to the same table."""
        for stops, codes, texts in map(_encode, self._slices(_BASKETS_PER_WRITE)):
            baskets = pa.LargeListArray.from_arrays(np.append(0, stops), texts.take(codes))
            for basket in baskets.to_pylist():
                file.write(orjson.dumps(basket, option=orjson.OPT_APPEND_NEWLINE))

    def _slices(self, most_baskets: int) -> Iterator[pa.Array]:
        for chunk in filter(len, self.baskets.chunks):
            for start in range(0, len(chunk), most_baskets):
                yield chunk.slice(start, most_baskets)


def _encode(baskets: pa.Array) -> tuple[Int64s, pa.Int32Array, pa.LargeStringArray]:
    """Where each basket stops, each item's position among the distinct ones, and those."""
    with _report_unfit_types():
        items = baskets.flatten()
        if pa.types.is_boolean(items.type):
            raise UnreadableFileError(
                "The baskets hold true and false, not items. Pass a one-hot table as a data "
                "frame, whose columns name the items."
            )
        sizes = pc.list_value_length(baskets).fill_null(0).to_numpy()
        return np.cumsum(sizes, dtype=np.int64), *columnar.encode_as_text(items)


@contextmanager
def _report_unfit_types() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise UnreadableFileError(
            "The data has values that are not text, numbers, dates or plain lists of them "
            f"({str(error)[:200].strip()}). Convert them, or leave them out."
        ) from None
