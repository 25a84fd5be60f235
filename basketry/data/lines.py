"""A data set's table: the lines of its transactions, and its other columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Floats, Int64s
from basketry.data.values import ColumnMark, DateOrder

Codes = NDArray[np.integer[Any]]
Per = Literal["transaction", "line", "item"]
_Value = TypeVar("_Value", bound=np.generic)
KEY_SEPARATOR = " | "
# A loop over this many lines stays in the processor's cache.
BLOCK_LINES = 1 << 16


@dataclass(frozen=True)
class Column:
    """The cell of each transaction, line or item is `texts[codes[i]]`.

    `texts` are distinct and trimmed, and the first is the blank.
    """

    per: Per
    texts: pa.LargeStringArray
    codes: Codes
    # How texts such as `1,234` are read. None if it has none, or they were stored without a mark.
    decimal_mark: ColumnMark | None = None

    def with_texts(self, texts: pa.Array) -> Self:
        """The same cells with these texts in place of their own. Equal ones become one."""
        if texts is self.texts:
            return self
        encoded = pc.dictionary_encode(texts)
        codes = translate(self.codes, encoded.indices.to_numpy().astype(self.codes.dtype))
        return replace(self, texts=encoded.dictionary, codes=codes)


@dataclass(frozen=True)
class Catalog:
    """A table with a row for each item, kept whole for the items that later files will bring."""

    columns: Mapping[str, Column]
    key: str
    # The column of the lines that the key names, if not the items themselves.
    joins_on: str | None = None


@dataclass(frozen=True)
class Lines:
    """Transaction `i` has the lines from `offsets[i]` to `offsets[i + 1]`, in the file's order.

    A line is one item: a position in `names`, which are ordered as those of Baskets are. Unlike a
    basket, a transaction can repeat an item, if a column tells such lines apart.
    """

    offsets: Int64s
    items: Codes
    names: pa.LargeStringArray
    # The transactions that hold each item, whatever their weights.
    item_counts: Int64s
    # Where each transaction starts in the file, counted from 1.
    row_numbers: Int64s
    # The file's, and then those joined from a catalogue.
    columns: Mapping[str, Column] = field(default_factory=dict)
    # The columns that tell transactions apart.
    key_columns: Sequence[str] = ()
    # The column that names the items, if there is one.
    item_column: str | None = None
    # How many times each transaction counts. None is once each.
    weights: Int64s | None = None
    # Whether spellings of a name were kept apart.
    exact_names: bool = False
    # As the user gave it. Without one, each column of dates has to show its own.
    date_order: DateOrder | None = None
    # By item. An item without a label has its name here.
    labels: pa.LargeStringArray | None = None
    # The columns whose product is a line's money, each with the number that each text stands for.
    money: Mapping[str, Floats] = field(default_factory=dict)
    # Where there are no keys and several files: how many transactions each file gave.
    file_sizes: Sequence[int] = ()
    # The columns that tell who bought, and when. Nearly every transaction has one value in each.
    customer_column: str | None = None
    date_column: str | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def each_file_size(self) -> Sequence[int]:
        return self.file_sizes or [len(self)]

    @property
    def has_repeats(self) -> bool:
        return bool(self.item_counts.sum() < len(self.items))

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Runs of transactions, each with its lines, of which there are about BLOCK_LINES."""
        cuts = np.searchsorted(self.offsets, range(BLOCK_LINES, len(self.items), BLOCK_LINES))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            yield slice(first, last), slice(self.offsets[first], self.offsets[last])

    def first_cells(self, column: Column) -> Codes:
        """Each transaction's code on its first line, or the blank if it has no line."""
        if column.per == "transaction":
            return column.codes
        filled = np.flatnonzero(np.diff(self.offsets))
        cells = np.zeros(len(self), column.codes.dtype)
        cells[filled] = self.cells(column, self.offsets[filled], filled, np.ones_like(filled))
        return cells

    def keys(self, transactions: Codes) -> pa.Array:
        """These transactions' keys, the cells of several columns joined; or else their rows."""
        if not self.key_columns:
            return pa.array(self.row_numbers[transactions])
        firsts, once = self.offsets[transactions], np.ones(len(transactions), np.int64)
        columns = [self.columns[name] for name in self.key_columns]
        cells = [each.texts.take(self.cells(each, firsts, transactions, once)) for each in columns]
        return join_keys(cells)

    def cells(self, column: Column, lines: Codes, transactions: Codes, counts: Codes) -> Codes:
        """A column's codes for these lines, which are `counts` each of these transactions."""
        if column.per == "transaction":
            return np.repeat(column.codes.take(transactions), counts)
        return column.codes.take(self.items.take(lines) if column.per == "item" else lines)


def join_keys(cells: Sequence[pa.Array]) -> pa.LargeStringArray:
    """Transactions' keys, from their cells in each of the key columns."""
    if len(cells) == 1:
        return cells[0]
    return pc.binary_join_element_wise(*cells, pa.scalar(KEY_SEPARATOR, pa.large_string()))


def translate(
    codes: Codes, values: NDArray[_Value], out: NDArray[_Value] | None = None
) -> NDArray[_Value]:
    """`values[codes]`, without NumPy's copy of all the codes at eight bytes each."""
    if len(codes) <= BLOCK_LINES:
        return values.take(codes, out=out)
    if codes.min() < 0 or codes.max() >= len(values):
        raise IndexError("A code is out of range.")
    out = np.empty(len(codes), values.dtype) if out is None else out
    # Arrow is three times as fast, if it need not check each code. It would pack flags as bits.
    words = pa.array(values.view(f"u{values.itemsize}"))
    for start in range(0, len(codes), 4 * BLOCK_LINES):
        block = slice(start, start + 4 * BLOCK_LINES)
        taken = pc.take(words, pa.array(codes[block]), boundscheck=False)
        out[block] = taken.to_numpy().view(values.dtype)
    return out
