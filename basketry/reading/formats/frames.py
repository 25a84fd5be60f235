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

from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats import columnar
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.tables.table import Table

_BASKETS_PER_WRITE = 1 << 14


class FrameFile(io.BytesIO):
    def __init__(self, table: pa.Table) -> None:
        super().__init__()
        self.table = table

    def to_table(self, reading: Reading) -> Table:
        reading.format = "table"
        rows_per_batch = max(1, columnar.CELLS_PER_BATCH // max(1, self.table.num_columns))
        with _report_unfit_types():
            table = columnar.read_batches(self.table.to_batches(rows_per_batch), reading)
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
        for stops, items in self._encoded():
            cells = items.indices.fill_null(-1).to_numpy() + 1
            numbers = np.arange(len(stops)) + len(builder) + 1
            builder.add(cells, stops, numbers, len(builder.vocabularies))
            builder.vocabularies.append(items.dictionary)
        return builder.build(None if reading.options.header else ())

    def save(self, file: IO[bytes]) -> None:
        """As JSON lines, which are read to the same table."""
        for stops, items in self._encoded():
            baskets = pa.LargeListArray.from_arrays(np.append(0, stops), items)
            for start in range(0, len(baskets), _BASKETS_PER_WRITE):
                some = baskets.slice(start, _BASKETS_PER_WRITE).to_pylist()
                file.writelines(
                    orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in some
                )

    def _encoded(self) -> Iterator[tuple[np.ndarray, pa.DictionaryArray]]:
        """For each chunk, where each basket stops, and all the items as text."""
        for baskets in filter(len, self.baskets.chunks):
            with _report_unfit_types():
                items = pc.dictionary_encode(baskets.flatten())
                texts = columnar.as_text(items.dictionary)
            if pa.types.is_boolean(items.dictionary.type):
                raise UnreadableFileError(
                    "The baskets hold true and false, not items. Pass a one-hot table as a data "
                    "frame, whose columns name the items."
                )
            stops = np.cumsum(pc.list_value_length(baskets).fill_null(0).to_numpy(), dtype=np.int64)
            yield stops, pa.DictionaryArray.from_arrays(items.indices.cast(pa.int32()), texts)


@contextmanager
def _report_unfit_types() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise UnreadableFileError(
            "The data has values that are not text, numbers, dates or plain lists of them "
            f"({str(error)[:200].strip()}). Convert them, or leave them out."
        ) from None
