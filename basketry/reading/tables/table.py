"""The table that every format yields and every layout reads, however it is held."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Self, SupportsIndex, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.lines import BLOCK_LINES, translate
from basketry.reading.tables.codes import renumber

if TYPE_CHECKING:
    from basketry.reading.tables.row_table import RowTable

# A row's texts by column, without the blanks.
Row = dict[int, str]
Rows: TypeAlias = slice | Flags | Int32s | Int64s

FIRST_ROWS = 32
_GROUPED_ROWS = 1000
# A list that a JSON or Parquet cell holds is kept as text, with this before each element.
ELEMENT_MARK = "\x1f"
# What stands for a list that is itself an element.
INNER_LIST = "\x1d[]"
PADDING = (
    " \t\r\n\v\f\x1a\xa0\u2002\u2003\u2007\u2009\u202f\u3000" + "\xad\u200b\u200e\u200f\u2060\ufeff"
)


class Table(ABC):
    """A cell is a position in `texts`, which are trimmed and distinct, so that work on values is
    done once for each.

    `header` is None until the columns' names are known, and empty where there are none.
    """

    texts: pa.LargeStringArray
    header: Sequence[str] | None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def row_numbers(self, rows: Rows) -> Int64s:
        """Where these rows are in the file, counted from 1."""

    def row_number(self, row: SupportsIndex) -> int:
        return int(self.row_numbers(np.array([range(len(self))[row]]))[0])

    @abstractmethod
    def take(self, rows: Rows) -> Self: ...

    @abstractmethod
    def copy(self) -> Self:
        """The same rows with cells of their own, which a layout is free to overwrite."""

    @abstractmethod
    def with_header(self, header: Sequence[str]) -> Self: ...

    @abstractmethod
    def renamed(self, texts: pa.Array) -> Self:
        """The same rows with these texts in place of their own. Equal ones become one."""

    @abstractmethod
    def by_rows(self) -> "RowTable": ...

    @abstractmethod
    def each_column(self, columns: Sequence[int]) -> Iterator[Int32s]:
        """Each of these columns' cells, which may be the table's own."""

    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def blank_rows(self) -> Flags: ...

    def rows(self, most_cells: int = 10_000) -> list[Row]:
        """Each row's first texts. For a few rows only."""
        return self.by_rows().rows(most_cells)

    def groups(self, keys: Int32s | None) -> Self:
        """A sample of whole groups of rows that share a key; or, with no keys, the first rows."""
        if keys is None or len(self) <= _GROUPED_ROWS:
            return self.take(slice(_GROUPED_ROWS))
        is_picked = np.zeros(len(self.texts), np.bool_)
        is_picked[keys[:: len(self) // 100]] = True
        return self.take(np.flatnonzero(translate(keys, is_picked))[: 5 * _GROUPED_ROWS])

    def sample(self) -> Self:
        """The first rows, and others evenly spaced, since a sorted file's start says little."""
        wanted = 16 if self.take(slice(1)).by_rows().lengths.sum() > 12 else 48
        spread = np.arange(FIRST_ROWS, len(self), max(1, (len(self) - FIRST_ROWS) // wanted))
        return self.take(np.concatenate([np.arange(min(FIRST_ROWS, len(self))), spread]))

    def column(self, column: int) -> Int32s:
        """Each row's cell in this column."""
        return next(self.each_column([column]))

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
        return translate(positions, days.indices.to_numpy(), out=positions)


def in_blocks(codes: Int32s, rows: Rows) -> Iterator[Int32s]:
    """`codes[rows]`, a block at a time."""
    if isinstance(rows, slice):
        codes = codes[rows]
    for start in range(0, len(codes if isinstance(rows, slice) else rows), BLOCK_LINES):
        block = slice(start, start + BLOCK_LINES)
        if isinstance(rows, slice):
            yield codes[block]
        else:
            yield (codes[block] if rows.dtype == np.bool_ else codes)[rows[block]]


def count_texts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(chain.from_iterable(map(dict.values, rows)))
