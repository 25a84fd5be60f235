"""Separates a table's rows of data from its titles, header and footer, as the options say."""

import numpy as np
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.data.profile import DropReason
from basketry.errors import HeaderOnlyError, UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.layouts.lists import split
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Table

_COMPARED_COLUMNS = 8


def split_single_column(table: Table, reading: Reading) -> Table:
    """With a `list_separator` and no `items_column`, each row is one cell that holds its cells."""
    options = reading.read_as
    if not options.list_separator or options.items_column:
        return table
    if table.by_rows().widths.max() > 1:
        raise UnreadableFileError(
            "The file has several columns, so list_separator needs items_column to name the one "
            "that holds the lists."
        )
    return split(table, 0, reading)


def strip_decimals(table: Table, reading: Reading) -> Table:
    if not reading.read_as.strip_decimals:
        return table
    return table.renamed(pc.replace_substring_regex(table.texts, r"^([0-9]+)[.,]0$", r"\1"))


def trim_rows(table: Table, reading: Reading) -> Table:
    options = reading.read_as
    table = _without_first(table, options.title_rows or 0, "title_rows", reading)
    if table.header is None and options.header and len(table):
        header, table = table.take(slice(1)), table.take(slice(1, None))
        cells = header.rows(most_cells=header.width() + 1)[0]
        names = [cells.get(column, "") for column in range(max(cells, default=0) + 1)]
        table = table.with_header(["", *names] if options.row_names else names)
        table = _without_first(table, options.subheader_rows or 0, "title_rows", reading)
        if options.repeated_headers:
            table = reading.drop(table, copies_of(header, table), "repeated_headers")
    kept = max(0, len(table) - (options.footer_rows or 0))
    reading.report("footer_rows", table.row_numbers(slice(kept, None)))
    if not kept and options.header and not (options.title_rows or options.footer_rows):
        raise HeaderOnlyError(table.header or ()).with_way_out({"header": False})
    if not kept:
        raise UnreadableFileError(
            "No row is left between the titles and the footer. Check their numbers of rows."
        )
    return table.take(slice(kept)).with_header(table.header or ())


def _without_first(table: Table, count: int, reason: DropReason, reading: Reading) -> Table:
    reading.report(reason, table.row_numbers(slice(count)))
    return table.take(slice(count, None))


def copies_of(row: Table, table: Table) -> Flags:
    """Which of a table's rows start as this one does, and are as wide."""
    columns = [*list(row.rows()[0])[:_COMPARED_COLUMNS], 0]
    copies: Flags = table.column(columns[0]) == row.column(columns[0])
    if copies.any():
        likely = table.take(copies)
        same = [likely.column(column) == row.column(column) for column in columns]
        copies[copies] = np.all([*same, likely.by_rows().widths == row.by_rows().widths], axis=0)
    return copies


def check_row_lengths(table: Table, reading: Reading) -> None:
    """Refuses a text file with a row that is too long or cut short, where columns matter."""
    options = reading.read_as
    if reading.format != "text" or (options.layout == "baskets" and not options.items_column):
        return
    table = table.by_rows()
    lengths = sorted(_length(table, row) for row in range(min(50, len(table) - 1))) or [0]
    width = len(table.header or ()) or (lengths[-2] if len(lengths) > 4 else 0)
    # A last column may lack a name, which shows in every row having a cell for it.
    width = max(width, lengths[0] if len(lengths) > 2 else 0)
    if width and (too_wide := table.widths > width).any():
        number = int(table.numbers[too_wide.argmax()])
        raise UnreadableFileError(
            f"Row {number} has more cells than the table's {width} columns. Put quotes around "
            "any value that holds the delimiter.",
            row=number,
        )
    is_cut = reading.ends_midline and not options.footer_rows
    if is_cut and _length(table, len(table) - 1) < width <= lengths[0]:
        number = int(table.numbers[-1])
        raise UnreadableFileError(
            f"The file stops in the middle of row {number}, so it seems to be truncated. Send the "
            "whole file, or remove that row.",
            row=number,
        )


def _length(table: RowTable, row: int) -> int:
    """The number of cells, with the blank ones at the end."""
    cells = table.cells[table.starts[row] : table.stops[row]]
    return len(cells) - int(cells[cells < 0].sum())
