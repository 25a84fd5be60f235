"""The one kind of table that every format yields and every layout reads."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.kernels.compiling import kernel
from basketry.reading.tables.codes import BLANK, group, recode, renumber

# A row's texts by column, without the blanks.
Row = dict[int, str]

_CELLS_PER_PASS = 1 << 25
FIRST_ROWS = 32
_GROUPED_ROWS = 1000
# A list that a JSON or Parquet cell holds is kept as text, with this before each element.
ELEMENT_MARK = "\x1f"
# What stands for a list that is itself an element.
INNER_LIST = "\x1d[]"
PADDING = (
    " \t\r\n\v\f\x1a\xa0\u2002\u2003\u2007\u2009\u202f\u3000" + "\xad\u200b\u200e\u200f\u2060\ufeff"
)


@dataclass(frozen=True)
class Table:
    """Row `i` is `cells[starts[i]:stops[i]]`, and is row `numbers[i]` of the file.

    A cell is a position in `texts`, which are trimmed and distinct, so that work on values is
    done once for each. A cell of `-k` stands for `k + 1` blanks in a row, so a sparse table stays
    small. `header` is None until the columns' names are known, and empty where there are none.
    """

    starts: Int64s
    stops: Int64s
    numbers: Int64s
    cells: Int32s
    texts: pa.LargeStringArray
    header: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: slice | Flags | Int32s | Int64s) -> Self:
        return replace(
            self, starts=self.starts[rows], stops=self.stops[rows], numbers=self.numbers[rows]
        )

    def groups(self, keys: Int32s | None) -> Self:
        """A sample of whole groups of rows that share a key; or, with no keys, the first rows."""
        if keys is None or len(self) <= _GROUPED_ROWS:
            return self.take(slice(_GROUPED_ROWS))
        is_picked = np.zeros(len(self.texts), np.bool_)
        is_picked[keys[:: len(self) // 100]] = True
        return self.take(np.flatnonzero(is_picked[keys])[: 5 * _GROUPED_ROWS])

    def copy(self) -> Self:
        """The same rows with cells of their own, which a layout is free to overwrite."""
        lengths = self.stops - self.starts
        stops = np.cumsum(lengths)
        cells = np.empty(lengths.sum(), np.int32)
        _copy_cells(self.starts, self.stops, self.cells, cells)
        return replace(self, starts=stops - lengths, stops=stops, cells=cells)

    def sample(self) -> Self:
        """The first rows, and others evenly spaced, since a sorted file's start says little."""
        wanted = 16 if (self.stops[:1] - self.starts[:1]).sum() > 12 else 48
        spread = np.arange(FIRST_ROWS, len(self), max(1, (len(self) - FIRST_ROWS) // wanted))
        return self.take(np.concatenate([np.arange(min(FIRST_ROWS, len(self))), spread]))

    def column(self, column: int) -> Int32s:
        """Each row's cell in this column."""
        return next(self.each_column([column]))

    def each_column(self, columns: Sequence[int]) -> Iterator[Int32s]:
        """Each of these columns' cells. Several are picked in one pass over the rows."""
        step = max(1, _CELLS_PER_PASS // max(1, len(self)))
        for first in range(0, len(columns), step):
            batch = columns[first : first + step]
            places = np.full(max(batch) + 1, -1, np.int32)
            places[batch] = np.arange(len(batch))
            codes = np.zeros((len(batch), len(self)), np.int32)
            _pick_columns(self.starts, self.stops, self.cells, places, codes)
            yield from (codes[places[column]] for column in batch)

    def values(self, column: int) -> tuple[pa.LargeStringArray, Int32s]:
        """The distinct texts of a column, from the blank, and each row's position among them."""
        return self.distinct(self.column(column))

    def distinct(self, codes: Int32s) -> tuple[pa.LargeStringArray, Int32s]:
        positions, firsts = renumber(codes, len(self.texts))
        return self.texts.take(firsts), positions

    def days(self, column: int) -> Int32s:
        """A code for each row's date without its time. The blank keeps its own."""
        texts, positions = self.values(column)
        days = pc.dictionary_encode(pc.replace_substring_regex(texts, r"[T ]\d\d?:.*", ""))
        codes: Int32s = days.indices.to_numpy()[positions]
        return codes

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
        """The same rows with these texts in place of their own. Equal ones become one."""
        encoded, copy = pc.dictionary_encode(texts), self.copy()
        recode(copy.cells, encoded.indices.to_numpy().copy())
        return replace(copy, texts=encoded.dictionary)

    def filled(self) -> tuple[Int32s, Int32s, Int32s]:
        """The row, the column and the code of every cell that is not blank."""
        rows, columns, codes = np.empty((3, (self.stops - self.starts).sum()), np.int32)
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
        """Each row's first texts. For a few rows only."""
        cut = replace(self, stops=np.minimum(self.stops, self.starts + most_cells))
        rows, columns, codes = cut.filled()
        distinct, positions = self.distinct(codes)
        texts = distinct.to_numpy(zero_copy_only=False)[positions].tolist()
        cells = zip(columns.tolist(), texts, strict=True)
        return [dict(islice(cells, count)) for count in np.bincount(rows, None, len(self)).tolist()]


def count_texts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(chain.from_iterable(map(dict.values, rows)))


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
