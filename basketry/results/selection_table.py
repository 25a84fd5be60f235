"""A table that is made from a selection's lines for one request, and is never stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s, offsets_of
from basketry.cancellation import stop_if_abandoned
from basketry.data import grouping
from basketry.data.selection import SelectedLines, TransactionBlock
from basketry.results.columns import NESTED_PREFIX, TEXT, NumberArray, StoredColumn, Totals
from basketry.results.table import Table
from basketry.results.tables import TableDeclaration

TextLookup = Callable[[NumberArray], pa.Array]

# Enough for any currency, and few enough to round a float's error away.
MONEY_DIGITS = 4


class SelectionTable(Table):
    """`lookups` has one for each column of text, the data set's columns among them."""

    def __init__(
        self,
        selected: SelectedLines,
        declaration: TableDeclaration,
        chunks: Sequence[pa.RecordBatch],
        lookups: Mapping[str, TextLookup],
        *,
        key: str,
        transactions: int,
        weights: Int64s | None = None,
    ) -> None:
        """There must be a chunk, even if it is empty, to tell which columns the table has."""
        nested = [name for name in lookups if name.startswith(NESTED_PREFIX)]
        stored = {**declaration.stored, **dict.fromkeys(nested, StoredColumn(TEXT, ""))}
        self.declaration, self.kind = replace(declaration, stored=stored), declaration.route
        self._columns = [name for name in stored if name in chunks[0].schema.names]
        self._chunks, self._lookups = list(filter(len, chunks)), lookups
        self.chunk_rows, self.weights = [len(chunk) for chunk in self._chunks], weights
        self.key = f"{self.kind}/{key}/{sum(self.chunk_rows)}"
        self._selected, self._transactions = selected, transactions

    @property
    def columns(self) -> list[str]:
        return self._columns

    @property
    def names(self) -> pa.LargeStringArray:
        return self._selected.item_names

    @property
    def labels(self) -> pa.LargeStringArray | None:
        return self._selected.item_labels

    @property
    def has_exact_names(self) -> bool:
        return self._selected.lines.exact_names

    @property
    def totals(self) -> Totals:
        return Totals(self._transactions, None)

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        stop_if_abandoned()
        return self._chunks[chunk].select(columns)

    def texts(self, column: str, codes: NumberArray) -> pa.Array:
        return self._lookups[column](codes)


def resolve_columns(selected: SelectedLines, columns: Sequence[str]) -> list[str]:
    """The data set's own spellings of the parameter `columns`, each once."""
    names = (grouping.column_name(selected.lines, name, "columns") for name in columns)
    return list(dict.fromkeys(names))


def block_weights(selected: SelectedLines, block: TransactionBlock) -> Int64s:
    weights = selected.lines.weights
    return np.ones_like(block.sizes) if weights is None else weights[block.transactions]


def basket_values(block: TransactionBlock) -> Floats:
    """The money of one copy of each basket."""
    assert block.money is not None
    values, has_items = np.zeros(len(block.sizes)), block.sizes > 0
    values[has_items] = np.add.reduceat(block.money, offsets_of(block.sizes)[:-1][has_items])
    return values
