"""One item per row, beside the columns that name its transaction. Rows come in any order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.lines import Lines, Per, join_keys
from basketry.errors import InvalidParameterError
from basketry.kernels.compiling import kernel
from basketry.reading.context import Reading
from basketry.reading.layouts.assembly import assemble, texts_as_items
from basketry.reading.layouts.row_filter import RowFilter
from basketry.reading.tables.codes import BLANK, group, recode, renumber
from basketry.reading.tables.columns import cell_error, columns_to_keep, find_column, named_columns
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Rows, Table

_TRANSACTIONS_PER_CHECK = 1024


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

    offsets, order = _group_rows(transactions, rows.kept)
    baskets = _assemble_lines(table, items, offsets, order, reading)
    kept = columns_to_keep(table, range(table.width()), reading) if keeps_columns else []
    cells = transactions.each_column(kept, item)
    columns = named_columns(table, kept, cells, reading, partial(_line_cells, offsets, order))
    key_columns = options.transaction_column if set(keys) <= set(kept) else []
    lines, starts = replace(baskets, columns=columns, key_columns=key_columns), offsets[:-1]
    if weights is None:
        return lines
    weights = weights[order]
    if (differs := weights != np.repeat(weights[starts], np.diff(offsets))).any():
        column = find_column(table, options.weight_column or "", "weight_column")
        problem = "unlike its transaction's first row. A weight is a whole transaction's"
        raise cell_error(table.take(order), column, differs, problem)
    return replace(lines, weights=weights[starts])


def _assemble_lines(
    table: Table, items: Int32s, offsets: Int64s, order: Rows, reading: Reading
) -> Lines:
    """Unlike baskets, lines keep an item's repeats."""
    starts, numbers = offsets[:-1], table.numbers[order]
    first_rows = numbers[starts].astype(np.int64)
    grouped = RowTable(starts, offsets[1:], first_rows, _copy_in_order(items, order), table.texts)
    baskets, item_of_text = assemble(grouped, texts_as_items(table), table.texts, reading, numbers)
    # These are as long as the lines, so they are let go first.
    lines = replace(baskets, offsets=offsets, items=np.empty(0, np.int32))
    del baskets, grouped, numbers
    items = _copy_in_order(items, order)
    recode(items, item_of_text, reading.limits.threads)
    return replace(lines, items=items)


def _copy_in_order(codes: Int32s, order: Rows) -> Int32s:
    return codes[order].copy() if isinstance(order, slice) else codes[order]


def _line_cells(offsets: Int64s, order: Rows, codes: Int32s) -> tuple[Per, Int32s]:
    """Each line's cell, or each transaction's if none varies within one."""
    cells = codes[order]
    if _varies_within(offsets, cells):
        return "line", cells
    return "transaction", cells.take(offsets[:-1])


def _group_rows(transactions: Transactions, is_kept: Flags) -> tuple[Int64s, Rows]:
    """Where each transaction's lines start, and the rows that are the lines."""
    rows = slice(None) if is_kept.all() else is_kept
    groups = transactions.of_row[rows]
    if len(groups) and (groups[1:] >= groups[:-1]).all():
        changes = np.flatnonzero(groups[1:] != groups[:-1])
        return np.concatenate([[0], changes + 1, [len(groups)]]), rows
    offsets, order = group(renumber(groups, transactions.count + 1)[0] - 1)
    return offsets, order if isinstance(rows, slice) else np.flatnonzero(rows)[order]


@kernel
def _varies_within(offsets: Int64s, cells: Int32s) -> bool:
    """Whether the cells change anywhere but at the offsets, of which no two are equal."""
    for first in range(0, len(offsets) - 1, _TRANSACTIONS_PER_CHECK):
        last = min(first + _TRANSACTIONS_PER_CHECK, len(offsets) - 1)
        # Counting, unlike a loop over each transaction, has no branch to mispredict.
        changes = 0
        for line in range(offsets[first] + 1, offsets[last]):
            changes += cells[np.uint64(line)] != cells[np.uint64(line - 1)]
        for start in offsets[first + 1 : last]:
            changes -= cells[np.uint64(start)] != cells[np.uint64(start - 1)]
        if changes:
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
