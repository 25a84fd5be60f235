"""One item per column, whose cells are flags or quantities; or, transposed, one per row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.data.lines import Lines
from basketry.data.values import MISSING, is_among, parse_numbers
from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.guessing.cell_types import FALSE, TRUE
from basketry.reading.layouts.assembly import NO_ITEM, CellItems, assemble, texts_as_items
from basketry.reading.tables.codes import BLANK, group
from basketry.reading.tables.columns import cell_error, each_chosen, label, labels
from basketry.reading.tables.row_table import RowTable


def read(table: RowTable, reading: Reading) -> Lines:
    """A cell that is true, or above 0, puts its item in its basket."""
    options = reading.read_as
    chosen = each_chosen(table, options)
    if not options.transposed:
        return _by_row(table, _present(table, chosen, reading), chosen, reading)
    name_column = int(chosen.argmax())
    chosen[name_column] = False
    return _by_column(table, _present(table, chosen, reading), chosen, name_column, reading)


def _present(table: RowTable, chosen: Flags, reading: Reading) -> Flags:
    """Which texts mean that an item is there. The chosen columns may hold no other kind of text."""
    options, quantities = reading.read_as, parse_numbers(table.texts)[0]
    present, absent = (
        is_among(table.texts, frozenset(map(str.lower, words)))
        for words in (options.present or TRUE, options.absent)
    )
    present = (present | (quantities > 0)) & ~absent
    is_invalid = np.isnan(quantities) & ~(present | absent | is_among(table.texts, FALSE | MISSING))
    if (column := table.first_column_with(is_invalid, chosen)) >= 0:
        skip = f"skip_columns={label(table, column)}"
        problem = f"which is no flag or quantity. Send it as present or absent, or send {skip}"
        raise cell_error(table, column, is_invalid[table.column(column)], problem)
    return present


def _by_row(table: RowTable, present: Flags, chosen: Flags, reading: Reading) -> Lines:
    names = [*(table.header or labels((), len(chosen)))]
    names += [""] * (len(chosen) - len(names))
    unnamed = chosen & np.array([not name for name in names], np.bool_)
    if (column := table.first_column_with(present, unnamed)) >= 0:
        raise UnreadableFileError(
            f"Column {column + 1} has no name to give its item. Name it, or send "
            f"skip_columns={label(table, column)}."
        ).with_way_out({"skip_columns": [label(table, column)]})
    encoded = pc.dictionary_encode(pa.array(names, pa.large_string()))
    cell_items = CellItems(
        of_text=np.where(present, 0, NO_ITEM).astype(np.int32),
        of_column=np.where(chosen, encoded.indices.to_numpy(), NO_ITEM).astype(np.int32),
    )
    return assemble(table, cell_items, encoded.dictionary, reading)[0]


def _by_column(
    table: RowTable, present: Flags, chosen: Flags, name_column: int, reading: Reading
) -> Lines:
    """A transaction's number is its column's position."""
    rows, columns, codes = table.filled()
    names, is_present = table.column(name_column), present[codes] & chosen[columns]
    rows, columns = rows[is_present], columns[is_present]
    if len(nameless := rows[names[rows] == BLANK]):
        number = int(table.numbers[nameless[0]])
        raise UnreadableFileError(
            f"Row {number} has no name to give its item. Name it, or remove the row.", row=number
        )
    offsets, order = group(columns, len(chosen))
    positions = np.arange(1, len(chosen) + 1)
    baskets = RowTable(offsets[:-1], offsets[1:], positions, names[rows[order]], table.texts)
    row_numbers = table.numbers[rows[order]]
    lines, _ = assemble(
        baskets.take(chosen), texts_as_items(table), table.texts, reading, row_numbers.take
    )
    return lines
