"""A table to lines, as the options say. Nothing here guesses, and what is left out is reported."""

from dataclasses import replace

import numpy as np

from basketry.data.lines import Lines
from basketry.reading.context import Reading
from basketry.reading.layouts import attributes, baskets, lists, long, onehot
from basketry.reading.layouts.row_filter import RowFilter, check_total_weight
from basketry.reading.tables.columns import (
    chosen_columns,
    columns_to_keep,
    each_chosen,
    find_column,
    named_columns,
    resolve_column_options,
)
from basketry.reading.tables.table import Table

_READERS = {"baskets": baskets.read, "onehot": onehot.read, "attributes": attributes.read}


def to_lines(table: Table, reading: Reading, *, keeps_columns: bool = True) -> Lines:
    """The table's cells may be overwritten, to save their memory."""
    reading.found |= resolve_column_options(table, reading.read_as)
    read = long.read if reading.read_as.layout == "long" else _row_by_row
    lines = read(table, reading, keeps_columns)
    check_total_weight(lines.weights)
    return lines


def _row_by_row(table: Table, reading: Reading, keeps_columns: bool) -> Lines:
    """The layouts in which a row is a transaction."""
    options = reading.read_as
    rows = RowFilter(table, reading, table.column)
    weights = rows.weights()
    others = (
        columns_to_keep(table, _other_columns(table, reading), reading) if keeps_columns else []
    )
    kept = table if rows.kept.all() else table.take(rows.kept)
    columns = named_columns(kept, others, kept.each_column(others), reading)
    weights = None if weights is None else weights[rows.kept]
    if options.items_column:
        lines = lists.read(kept, reading)
    else:
        lines = _READERS[options.layout](kept.by_rows(), reading)
    return replace(lines, columns=columns, weights=weights)


def _other_columns(table: Table, reading: Reading) -> list[int]:
    """The columns that give no items. Attributes are both items and columns."""
    options = reading.read_as
    if options.items_column:
        lists = find_column(table, options.items_column, "items_column")
        return [column for column in range(table.width()) if column != lists]
    if options.layout == "attributes":
        return list(range(table.width()))
    if options.transposed or chosen_columns(table, options).all():
        return []
    return list(map(int, np.flatnonzero(~each_chosen(table, options))))
