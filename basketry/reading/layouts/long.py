"""One item per row, beside the columns that name its transaction. Rows come in any order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.lines import Lines, join_keys, translate
from basketry.errors import InvalidParameterError
from basketry.kernels.compiling import kernel
from basketry.reading.context import Reading
from basketry.reading.layouts.assembly import assemble, texts_as_items
from basketry.reading.layouts.row_filter import RowFilter
from basketry.reading.tables.codes import BLANK, group, renumber
from basketry.reading.tables.columns import (
    KeptCells,
    cell_error,
    columns_to_keep,
    find_column,
    named_columns,
)
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Rows, Table, in_blocks


class Transactions:
    """Each row's transaction, in `of_row`: numbered from 1 in the file's order, or 0 for none."""

    def __init__(self, table: Table, keys: Sequence[int], *, fill_down: bool) -> None:
        self._table = table
        self._keys = dict(zip(keys, table.each_column(keys), strict=True))
        if fill_down:
            for codes in self._keys.values():
                _fill_down(codes)
        first, *others = self._keys.values()
        self.of_row, firsts = renumber(first, len(table.texts))
        for codes in others:
            pairs = pc.dictionary_encode(self.of_row.astype(np.int64) << 32 | codes).indices
            numbers = np.where((self.of_row == 0) | (codes == BLANK), 0, pairs.to_numpy() + 1)
            self.of_row, firsts = renumber(numbers, len(table) + 1)
        self.count = len(firsts) - 1

    def each_column(self, columns: Sequence[int], item: int) -> Iterator[Int32s]:
        """A column that is filled only on each transaction's first row holds for all its rows."""
        for column, codes in zip(columns, self._table.each_column(columns), strict=True):
            if column != item and not codes.all():
                _spread_first_rows(codes, self.of_row, np.zeros(self.count + 1, np.int32))
            yield self._keys.get(column, codes)

    def keys_without_rows(self, is_kept: Flags) -> pa.LargeStringArray:
        """The keys of the transactions of which no row is kept."""
        has_rows, dropped = np.zeros(self.count + 1, np.bool_), np.flatnonzero(~is_kept)
        _mark_transactions(self.of_row, is_kept, has_rows)
        has_rows[0] = True
        rows = dropped[~has_rows[self.of_row[dropped]]]
        cells = [self._table.texts.take(codes[rows]) for codes in self._keys.values()]
        return pc.unique(join_keys(cells))


class _Grouping(NamedTuple):
    """Where each transaction's lines start, the rows that are the lines, and each one's first."""

    offsets: Int64s
    order: Rows
    first_rows: Int64s


def read(table: Table, reading: Reading, keeps_columns: bool) -> Lines:
    options = reading.read_as
    keys = [find_column(table, name, "transaction_column") for name in options.transaction_column]
    item = find_column(table, options.item_column or "", "item_column")
    if item in keys:
        raise InvalidParameterError("item_column and transaction_column name the same column.")
    transactions = Transactions(table, keys, fill_down=bool(options.fill_down))
    items = table.column(item)
    rows = RowFilter(table, reading, lambda column: next(transactions.each_column([column], item)))
    cause = "dropping rows with a blank transaction or item. Check the columns."
    rows.drop(transactions.of_row == 0, "blank_keys", cause)
    rows.drop(items == BLANK, "blank_items", cause)
    weights = rows.weights()
    if keeps_columns and not rows.kept.all():
        reading.dropped_keys = transactions.keys_without_rows(rows.kept)

    grouping = _group_rows(transactions, rows.kept)
    baskets = _assemble_lines(table, items, grouping, reading)
    kept = columns_to_keep(table, range(table.width()), reading) if keeps_columns else []
    cells = transactions.each_column(kept, item)
    pick = partial(_cells_to_keep, transactions, rows.kept, grouping)
    columns = named_columns(table, kept, cells, reading, pick)
    key_columns = options.transaction_column if set(keys) <= set(kept) else []
    lines = replace(baskets, columns=columns, key_columns=key_columns)
    if weights is None:
        return lines
    offsets, order, first_rows = grouping
    if (differs := weights[order] != np.repeat(weights[first_rows], np.diff(offsets))).any():
        column = find_column(table, options.weight_column or "", "weight_column")
        problem = "unlike its transaction's first row. A weight is a whole transaction's"
        raise cell_error(table.take(order), column, differs, problem)
    return replace(lines, weights=weights[first_rows])


def _assemble_lines(table: Table, cells: Int32s, grouping: _Grouping, reading: Reading) -> Lines:
    """Unlike baskets, lines keep an item's repeats."""
    offsets, order, first_rows = grouping
    ordered = cells[order].copy() if isinstance(order, slice) else cells[order]
    grouped = RowTable(
        offsets[:-1], offsets[1:], table.row_numbers(first_rows), ordered, table.texts
    )
    baskets, item_of_text = assemble(
        grouped, texts_as_items(table), table.texts, reading, partial(_line_numbers, table, order)
    )
    item_of_text = item_of_text.astype(np.min_scalar_type(len(baskets.names)))
    items, done = np.empty(offsets[-1], item_of_text.dtype), 0
    for block in in_blocks(cells, order):
        translate(block, item_of_text, items[done : done + len(block)])
        done += len(block)
    return replace(baskets, offsets=offsets, items=items)


def _line_numbers(table: Table, order: Rows, lines: Int64s) -> Int64s:
    """Where a few lines are in the file."""
    if isinstance(order, slice):
        return table.row_numbers(lines)
    if order.dtype != np.bool_:
        return table.row_numbers(order[lines])
    # Each line is as many rows further on as are dropped before it.
    dropped = np.flatnonzero(~order)
    return table.row_numbers(
        lines + (dropped - np.arange(len(dropped))).searchsorted(lines, "right")
    )


def _cells_to_keep(
    transactions: Transactions, is_kept: Flags, grouping: _Grouping, codes: Int32s
) -> KeptCells:
    """Each line's cell, or each transaction's if none varies within one."""
    offsets, order, first_rows = grouping
    by_transaction = np.zeros(transactions.count + 1, np.int32)
    by_transaction[transactions.of_row[first_rows]] = codes[first_rows]
    if _differs_from(codes, transactions.of_row, is_kept, by_transaction):
        return KeptCells("line", order, int(offsets[-1]))
    return KeptCells("transaction", first_rows, len(first_rows))


def _group_rows(transactions: Transactions, is_kept: Flags) -> _Grouping:
    rows = slice(None) if is_kept.all() else is_kept
    groups = transactions.of_row[rows]
    if len(groups) and (groups[1:] >= groups[:-1]).all():
        is_first = np.concatenate([[True], groups[1:] != groups[:-1]])
        starts_at = np.zeros_like(is_kept)
        starts_at[rows] = is_first
        offsets = np.append(np.flatnonzero(is_first), len(groups))
        return _Grouping(offsets, rows, np.flatnonzero(starts_at))
    offsets, order = group(renumber(groups, transactions.count + 1)[0] - 1)
    order = order if isinstance(rows, slice) else np.flatnonzero(rows)[order]
    return _Grouping(offsets, order, order[offsets[:-1]])


@kernel
def _differs_from(codes: Int32s, of_row: Int32s, rows: Flags, by_transaction: Int32s) -> bool:
    """Whether any of these rows has another code than its transaction."""
    for row in range(len(codes)):
        if codes[row] != by_transaction[np.uint32(of_row[row])] and rows[row]:
            return True
    return False


@kernel
def _mark_transactions(of_row: Int32s, rows: Flags, marks: Flags) -> None:
    for row in range(len(of_row)):
        if rows[row]:
            marks[np.uint32(of_row[row])] = True


@kernel
def _fill_down(codes: Int32s) -> None:
    for row in range(1, len(codes)):
        if codes[row] == BLANK:
            codes[row] = codes[row - 1]


@kernel
def _spread_first_rows(codes: Int32s, of_row: Int32s, firsts: Int32s) -> None:
    """Give each row its transaction's first cell, unless some later row has a cell of its own."""
    seen = 0
    for row, transaction in enumerate(of_row):
        if transaction > seen:
            firsts[transaction], seen = codes[row], transaction
        elif transaction and codes[row] != BLANK:
            return
    for row, transaction in enumerate(of_row):
        codes[row] = firsts[transaction]
