"""Parquet, a batch of rows at a time."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats.columnar import CELLS_PER_BATCH, read_batches, table_bytes
from basketry.reading.tables.column_table import ColumnTable
from basketry.reading.tables.table import Table


def read_parquet(upload: IO[bytes], reading: Reading) -> Table:
    reading.format = "parquet"
    try:
        table = _read(pa.BufferReader(upload.read()), reading)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UnreadableFileError(
            f"The Parquet file is truncated or damaged, or has a column that is not text, numbers, "
            f"dates or lists of them ({str(error)[:200].strip()}). Write and send it again."
        ) from None
    # Arrow would keep the batches' memory for itself, and the layouts use NumPy's.
    if table.codes.size > CELLS_PER_BATCH:
        pa.default_memory_pool().release_unused()
    return reading.drop_blank_rows(table)


def _read(source: pa.BufferReader, reading: Reading) -> ColumnTable:
    limits = reading.limits
    metadata = pq.read_metadata(source)
    leaves = [metadata.schema.column(column) for column in range(metadata.num_columns)]
    limits.check_nesting(max((leaf.max_definition_level for leaf in leaves), default=0))
    # Read as dictionaries, a long text that every row repeats is held once.
    file = pq.ParquetFile(source, metadata=metadata, read_dictionary=[leaf.path for leaf in leaves])
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    has_lists = any(leaf.max_repetition_level for leaf in leaves)
    cells = _stated_cells(file) if has_lists else rows * len(leaves)
    pages = sum(group.total_byte_size for group in groups)
    size = max(pages, table_bytes(rows, cells))
    limits.check_unpacked(size)

    batch_rows = max(1, CELLS_PER_BATCH * rows // max(1, cells))
    batches = (
        batch
        for group in range(len(groups))
        for batch in file.iter_batches(batch_rows, [group], use_threads=False)
    )
    if rows != metadata.num_rows:
        raise pa.ArrowInvalid(f"it states {metadata.num_rows:,} rows, and has {rows:,}")
    return read_batches(batches, rows, reading, size)


def _stated_cells(file: pq.ParquetFile) -> int:
    cells = 0
    for number in range(file.num_row_groups):
        # A look at damaged column metadata aborts the process, where reading a row only raises.
        if next(file.iter_batches(1, [number], use_threads=False), None) is not None:
            group = file.metadata.row_group(number)
            cells += sum(group.column(column).num_values for column in range(group.num_columns))
    return cells
