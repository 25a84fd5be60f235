"""One transaction per row, ragged or padded."""

import numpy as np
import pyarrow.compute as pc

from basketry.arrays import Int32s
from basketry.data.lines import Lines
from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.layouts.assembly import NO_ITEM, CellItems, assemble
from basketry.reading.tables.columns import chosen_columns
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK, INNER_LIST

QUANTITY_IN_NAME = r"^\d+ ?[x×] +(\S.*)$|^(.*\S)(?: +[x×] ?\d+| *\(x?\d+x?\)| ?[:=] ?\d+)$"  # noqa: RUF001


def read(table: RowTable, reading: Reading) -> Lines:
    chosen = chosen_columns(table, reading.read_as)
    return of_cells(table, np.where(chosen, 0, NO_ITEM).astype(np.int32), reading)


def of_cells(table: RowTable, of_column: Int32s, reading: Reading) -> Lines:
    """Each cell is an item, unless it is padding or `of_column` leaves its column out."""
    options, names = reading.read_as, table.texts
    of_text = np.arange(len(names), dtype=np.int32)
    if options.strip_quantities:
        encoded = pc.dictionary_encode(pc.replace_substring_regex(names, QUANTITY_IN_NAME, r"\1\2"))
        names, of_text = encoded.dictionary, encoded.indices.to_numpy().copy()
    has_padding = options.padding not in (None, "blank")
    if has_padding and (padding := pc.index(table.texts, options.padding).as_py()) > 0:
        of_text[padding] = NO_ITEM
        rows, columns, codes = table.filled()
        rows = rows[(codes == padding) & (of_column[columns.clip(max=len(of_column) - 1)] == 0)]
        reading.report("padding", table.numbers[np.unique(rows)], len(rows))
    lines, _ = assemble(table, CellItems(of_text, of_column), names, reading)
    if any(pc.starts_with(lines.names, mark).true_count for mark in (ELEMENT_MARK, INNER_LIST)):
        raise UnreadableFileError(
            "The file has a list where an item should be. Send baskets of plain names, or name the "
            "column of lists with items_column."
        )
    return lines
