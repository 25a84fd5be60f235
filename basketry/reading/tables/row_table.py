"""A table that is held row by row, as text is written. Its rows may differ in length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.kernels.compiling import kernel
from basketry.reading.tables.codes import BLANK, group, recode
from basketry.reading.tables.table import Row, Rows, Table

_CELLS_PER_PASS = 1 << 25


@dataclass(frozen=True)
class RowTable(Table):
    """Row `i` is `cells[starts[i]:stops[i]]`, and is row `numbers[i]` of the file.

    A cell of `-k` stands for `k + 1` blanks in a row, so a sparse table stays small.
    """

    starts: Int64s
    stops: Int64s
    numbers: Int64s
    cells: Int32s
    texts: pa.LargeStringArray
    header: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def row_numbers(self, rows: Rows) -> Int64s:
        return self.numbers[rows]

    def by_rows(self) -> Self:
        return self

    def with_header(self, header: Sequence[str]) -> Self:
        return replace(self, header=header)

    def blank_rows(self) -> Flags:
        return blank_rows(self.starts, self.stops, self.cells)

    def take(self, rows: Rows) -> Self:
        return replace(
            self, starts=self.starts[rows], stops=self.stops[rows], numbers=self.numbers[rows]
        )

    def copy(self) -> Self:
        lengths = self.lengths
        stops = np.cumsum(lengths)
        cells = np.empty(lengths.sum(), np.int32)
        _copy_cells(self.starts, self.stops, self.cells, cells)
        return replace(self, starts=stops - lengths, stops=stops, cells=cells)

    def each_column(self, columns: Sequence[int]) -> Iterator[Int32s]:
        """Several are picked in one pass over the rows."""
        step = max(1, _CELLS_PER_PASS // max(1, len(self)))
        for first in range(0, len(columns), step):
            batch = columns[first : first + step]
            places = np.full(max(batch) + 1, -1, np.int32)
            places[batch] = np.arange(len(batch))
            codes = np.zeros((len(batch), len(self)), np.int32)
            _pick_columns(self.starts, self.stops, self.cells, places, codes)
            yield from (codes[places[column]] for column in batch)

    @property
    def lengths(self) -> Int64s:
        """How many cells each row has, with a run of blanks as one."""
        return self.stops - self.starts

    @cached_property
    def widths(self) -> Int32s:
        """How many columns each row spans, up to its last cell that is not blank."""
        widths = np.empty(len(self), np.int32)
        _measure_rows(self.starts, self.stops, self.cells, widths)
        return widths

    def width(self) -> int:
        return max(len(self.header or ()), int(self.widths.max(initial=0)))

    def first_column_with(self, texts: Flags, columns: Flags) -> int:
        """Where one of these texts first stands in one of these columns, or -1."""
        return _find_cell(self.starts, self.stops, self.cells, texts, columns)

    def renamed(self, texts: pa.Array) -> Self:
        encoded, copy = pc.dictionary_encode(texts), self.copy()
        recode(copy.cells, encoded.indices.to_numpy().copy())
        return replace(copy, texts=encoded.dictionary)

    def filled(self) -> tuple[Int32s, Int32s, Int32s]:
        """The row, the column and the code of every cell that is not blank."""
        rows, columns, codes = np.empty((3, self.lengths.sum()), np.int32)
        count = _list_filled(self.starts, self.stops, self.cells, rows, columns, codes)
        return rows[:count], columns[:count], codes[:count]

    def by_column(self, columns: Sequence[int]) -> Iterator[tuple[Int32s, Int32s]]:
        """The rows and codes of each of these columns' filled cells."""
        rows, all_columns, codes = self.filled()
        offsets, order = group(all_columns, max(columns, default=0) + 1)
        for column in columns:
            cells = order[offsets[column] : offsets[column + 1]]
            yield rows[cells], codes[cells]

    def rows(self, most_cells: int = 10_000) -> list[Row]:
        cut = replace(self, stops=np.minimum(self.stops, self.starts + most_cells))
        rows, columns, codes = cut.filled()
        distinct, positions = self.distinct(codes)
        texts = distinct.to_numpy(zero_copy_only=False)[positions].tolist()
        cells = zip(columns.tolist(), texts, strict=True)
        return [dict(islice(cells, count)) for count in np.bincount(rows, None, len(self)).tolist()]


def blank_rows(starts: Int64s, stops: Int64s, cells: Int32s) -> Flags:
    blank = np.ones(len(starts), np.bool_)
    _find_blank_rows(starts, stops, cells, blank)
    return blank


@kernel
def _pick_columns(
    starts: Int64s, stops: Int64s, cells: Int32s, places: Int32s, codes: Int32s
) -> None:
    """Column `c` goes to `codes[places[c]]`, unless that place is -1."""
    for row in range(len(starts)):
        column = 0
        for cell in cells[starts[row] : stops[row]]:
            if column >= len(places):
                break
            if cell > BLANK and places[np.uint64(column)] >= 0:
                codes[np.uint32(places[np.uint64(column)]), row] = cell
            column += 1 - min(cell, BLANK)


@kernel
def _copy_cells(starts: Int64s, stops: Int64s, cells: Int32s, copies: Int32s) -> None:
    count = 0
    for row in range(len(starts)):
        for cell in cells[starts[row] : stops[row]]:
            copies[np.uint64(count)] = cell
            count += 1


@kernel
def _measure_rows(starts: Int64s, stops: Int64s, cells: Int32s, widths: Int32s) -> None:
    for row in range(len(starts)):
        column = width = 0
        for cell in cells[starts[row] : stops[row]]:
            column += 1 - min(cell, BLANK)
            if cell > BLANK:
                width = column
        widths[row] = width


@kernel
def _find_blank_rows(starts: Int64s, stops: Int64s, cells: Int32s, blank: Flags) -> None:
    for row in range(len(starts)):
        for cell in cells[starts[row] : stops[row]]:
            if cell > BLANK:
                blank[row] = False
                break


@kernel
def _find_cell(starts: Int64s, stops: Int64s, cells: Int32s, texts: Flags, columns: Flags) -> int:
    for row in range(len(starts)):
        column = 0
        for cell in cells[starts[row] : stops[row]]:
            if cell > BLANK and texts[cell] and columns[column]:
                return column
            column += 1 - min(cell, BLANK)
    return -1


@kernel
def _list_filled(
    starts: Int64s, stops: Int64s, cells: Int32s, rows: Int32s, columns: Int32s, codes: Int32s
) -> int:
    count = 0
    for row in range(len(starts)):
        column = 0
        for cell in cells[starts[row] : stops[row]]:
            if cell > BLANK:
                rows[count], columns[count], codes[count] = row, column, cell
                count += 1
            column += 1 - min(cell, BLANK)
    return count
