"""One record per row, in which each cell is the item `column=value`."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s
from basketry.data.lines import Lines
from basketry.data.values import MISSING, is_among, parse_numbers
from basketry.reading.context import REPORTED_ROWS, Reading
from basketry.reading.layouts.assembly import assemble, texts_as_items
from basketry.reading.tables.codes import group
from basketry.reading.tables.columns import ask_mark_of_cells, cell_error, each_chosen, labels
from basketry.reading.tables.numbers_and_dates import find_decimal_mark
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK

_UNKNOWN = frozenset(["", "?"])


def read(table: RowTable, reading: Reading) -> Lines:
    options = reading.read_as
    chosen = each_chosen(table, options)
    columns, column_names = np.flatnonzero(chosen).tolist(), labels(table.header or (), len(chosen))

    names, count = [pa.array([""], pa.large_string())], 1
    rows_by_column, items_by_column = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for column, (rows, codes) in zip(columns, table.by_column(columns), strict=True):
        texts, positions = table.distinct(codes)
        if (lists := np.asarray(pc.starts_with(texts, ELEMENT_MARK))).any():
            problem = f"which is a list. Send skip_columns={column_names[column]}"
            error = cell_error(table.take(rows), column, lists[positions], problem)
            raise error.with_way_out({"skip_columns": [column_names[column]]})
        known = ~is_among(texts, _UNKNOWN)[positions]
        if options.bins:
            texts, positions = _binned(
                table.take(rows), column, texts, positions, options.bins, reading
            )
        names.append(pc.utf8_replace_slice(texts, 0, 0, f"{column_names[column]}="))
        rows_by_column.append(rows[known])
        items_by_column.append(positions[known] + count)
        count += len(texts)

    rows, items = np.concatenate(rows_by_column), np.concatenate(items_by_column)
    missing = len(columns) - np.bincount(rows, minlength=len(table))
    reading.report("missing_values", table.numbers[missing > 0][:REPORTED_ROWS], int(missing.sum()))
    # `a=b` with `c` and `a` with `b=c` are spelt alike, so they are one item.
    encoded = pc.dictionary_encode(pa.concat_arrays(names))
    offsets, order = group(rows, len(table))
    cells = encoded.indices.to_numpy()[items[order]]
    records = RowTable(offsets[:-1], offsets[1:], table.numbers, cells, encoded.dictionary)
    return assemble(records, texts_as_items(records), records.texts, reading)[0]


def _binned(
    table: RowTable, column: int, texts: pa.Array, positions: Int32s, bins: int, reading: Reading
) -> tuple[pa.Array, Int32s]:
    """Ranges in place of a column's numbers, if it has more distinct ones than `bins`."""
    values, *other_reading = parse_numbers(*find_decimal_mark(texts, column, reading))
    is_number = ~np.isnan(values)
    if not (is_number | is_among(texts, MISSING)).all() or len(set(values[is_number])) <= bins:
        return texts, positions
    if other_reading:
        unclear = (other_reading[0] != values) & is_number
        raise ask_mark_of_cells(table, column, unclear[positions], reading)
    ordered = np.sort(values[positions][is_number[positions]])
    starts = np.unique(ordered[np.arange(bins) * len(ordered) // bins])
    edges = [repr(edge).removesuffix(".0") for edge in [*starts.tolist(), ordered[-1].item()]]
    ranges = [f"[{low},{high})" for low, high in pairwise(edges)]
    ranges[-1] = ranges[-1][:-1] + "]"
    # Texts such as NA keep their own names, after the ranges.
    places = np.where(
        is_number, np.searchsorted(starts, values, "right") - 1, np.arange(len(texts)) + len(ranges)
    )
    names = pa.concat_arrays([pa.array(ranges, texts.type), texts])
    return names, places.astype(np.int32)[positions]
