"""A table that is held column by column, as Parquet files and data frames are.

A long table is read by its columns alone, so its rows are never laid out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.reading.tables.codes import BLANK, recode
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Rows, Table

# So many cells are transposed within the processor's cache.
_CELLS_PER_TILE = 1 << 18


@dataclass(frozen=True)
class ColumnTable(Table):
    # By column, and then by row.
    codes: Int32s
    # The rows' numbers in the file. A range takes no memory.
    numbers: range | Int64s
    texts: pa.LargeStringArray
    header: Sequence[str]

    def __len__(self) -> int:
        return len(self.numbers)

    def row_numbers(self, rows: Rows) -> Int64s:
        if not isinstance(self.numbers, range):
            return self.numbers[rows]
        if isinstance(rows, slice):
            return np.arange((own := self.numbers[rows]).start, own.stop, own.step)
        positions = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.int64)
        return self.numbers.start + self.numbers.step * positions

    def take(self, rows: Rows) -> Self:
        if isinstance(rows, slice):
            return replace(self, codes=self.codes[:, rows], numbers=self.numbers[rows])
        # A column's cells must be contiguous, which NumPy's indexing does not ensure.
        codes = np.ascontiguousarray(self.codes[:, rows])
        return replace(self, codes=codes, numbers=self.row_numbers(rows))

    def copy(self) -> Self:
        return replace(self, codes=self.codes.copy())

    def with_header(self, header: Sequence[str]) -> Self:
        return replace(self, header=header)

    def renamed(self, texts: pa.Array) -> Self:
        encoded, copy = pc.dictionary_encode(texts), self.copy()
        recode(copy.codes.ravel(), encoded.indices.to_numpy().copy())
        return replace(copy, texts=encoded.dictionary)

    def by_rows(self) -> RowTable:
        width = len(self.codes)
        cells, step = (
            np.empty((len(self), width), np.int32),
            max(16, _CELLS_PER_TILE // max(1, width)),
        )
        for start in range(0, len(self), step):
            cells[start : start + step] = self.codes[:, start : start + step].T
        offsets, numbers = np.arange(len(self) + 1) * width, self.row_numbers(slice(None))
        return RowTable(offsets[:-1], offsets[1:], numbers, cells.ravel(), self.texts, self.header)

    def each_column(self, columns: Sequence[int]) -> Iterator[Int32s]:
        for column in columns:
            yield self.codes[column] if column < len(self.codes) else np.zeros(len(self), np.int32)

    def width(self) -> int:
        return len(self.codes)

    def blank_rows(self) -> Flags:
        blank = np.ones(len(self), np.bool_)
        for codes in self.codes:
            blank &= codes == BLANK
            if not blank.any():
                break
        return blank
