"""What surrounds a table's data: titles, repeated headers, totals, notes and broken rows."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from app.domain.errors import UnreadableFileError
from app.domain.values import MISSING
from workers.reading.context import Reading
from workers.reading.detection.headers import aligned
from workers.reading.detection.roles import TOTAL, numbered_columns
from workers.reading.detection.sample import Row, Sample, most
from workers.reading.detection.titles import count_titles, end_of_title, starts_with_title
from workers.reading.table import BLANK, Table, recode
from workers.reading.values import kind_of

_MOST_FOOTERS = 5
_RULE = re.compile(r"[-=_+: ]+|[\[(](?:[a-z]{1,3}|[$€£%#-]|EUR|USD|GBP)[\])]")


def without_margins(table: Table, sample: Sample, header: int | None, reading: Reading) -> Table:
    """The rows of data, under the names in the row `header`."""
    titles = count_titles(table, sample) if header is None else header
    if header is None and not titles and starts_with_title(table, sample, reading):
        header = 0
    reading.found["header"] = header is not None
    # One cell above wider rows names no column.
    if header is not None and _tops_wider_rows(sample, header):
        titles, header = end_of_title(sample, header), None
        copies = (table.column(0) == table.column(0)[titles - 1]) & (table.widths() == 1)
        copies[:titles] = False
        table = reading.drop(table, copies, "repeated_headers")
    reading.report("title_rows", table.numbers[:titles])
    if header is None:
        return replace(table.take(slice(titles, None)), header=())
    first = header + 1
    below = Sample(sample.rows[first:-1])
    header_row = table.take(slice(header, first))
    row = aligned(header_row.rows(most_cells=len(table.cells))[0], below)
    if len(row) > 1 and any(map(_is_rule, sample.rows[first : first + 1])):
        reading.report("title_rows", table.numbers[first : first + 1])
        first += 1
    names = [row.get(column, "") for column in range(max(row, default=0) + 1)]
    body = replace(table.take(slice(first, None)), header=names)
    body = _without_copies(body, header_row, list(row), reading)
    if not len(body):
        raise UnreadableFileError(
            "The file has a header and no rows below it. If that row is data, send header=false."
        )
    return _without_footers(body, below, reading)


def _tops_wider_rows(sample: Sample, at: int) -> bool:
    return list(sample.rows[at]) == [0] and any(len(row) > 1 for row in sample.rows[at + 1 :])


def without_fillers(table: Table, sample: Sample) -> Sample:
    """Blanks the `NA`, `NaN` or `0` with which R and pandas pad rows. Returns the new sample."""
    if not sample.is_rectangular:
        return sample
    are_words = all(sample.kind(column) == "word" for column in list(sample.columns)[:2])
    spellings = MISSING | {"0"} if are_words else MISSING
    fillers = {text for text in sample.columns[max(sample.columns)] if text.lower() in spellings}
    if len(fillers) != 1:
        return sample
    after = {b for row in sample.rows for a, b in pairwise(row.values()) if a in fillers}
    # One NA at the end of a row may be a name, unless the columns are `V1`, `V2` and so on.
    is_shown = numbered_columns(dict(enumerate(table.header))) if table.header else after
    if not (is_shown and after <= fillers):
        return sample
    codes = np.arange(len(table.texts), dtype=np.int32)
    codes[pc.index(table.texts, fillers.pop()).as_py()] = BLANK
    recode(table.cells, codes)
    return Sample.of(table)


def _is_rule(row: Row) -> bool:
    """A line of dashes or of units, as may follow a header."""
    return bool(row) and all(map(_RULE.fullmatch, row.values()))


def _without_copies(body: Table, header: Table, columns: list[int], reading: Reading) -> Table:
    """Files that were joined repeat their header. Where columns repeat their names, it is data."""
    copies = np.full(len(body), bool(columns))
    for column in columns[:8]:
        copies[copies] = body.take(copies).column(column) == header.column(column)
        if not copies.any() or (len(columns) > 1 and 2 * copies.sum() > len(body) > 1):
            return body
    return reading.drop(body, copies, "repeated_headers")


def _without_footers(body: Table, sample: Sample, reading: Reading) -> Table:
    first = max(1, len(body) - _MOST_FOOTERS)
    rows = body.take(slice(first, None)).rows()
    kept = len(body)
    for at, row in reversed(list(enumerate(rows, first))):
        if not row or (len(row) > 1 and not _is_total(row)):
            break
        column, text = next(iter(row.items()))
        is_set_apart = body.numbers[at] > body.numbers[at - 1] + 1 and " " in text
        above = sample.columns.get(column, ())[:20]
        is_misfit = kind_of(text) == "word" and most(kind_of(cell) != "word" for cell in above)
        if _is_total(row) or is_set_apart or is_misfit:
            codes = body.column(column)
            kept = at if (codes == codes[at]).sum() == 1 else kept
    reading.report("footer_rows", body.numbers[kept:])
    return body.take(slice(kept))


def _is_total(row: Row) -> bool:
    label, *figures = row.values()
    are_figures = all(re.search(r"\d", text) for text in figures)
    return are_figures and bool(TOTAL.fullmatch(label.rstrip(": ")))


def check_row_lengths(table: Table, reading: Reading) -> None:
    """Where columns have meanings, a row of another length has its cells in the wrong ones."""
    lengths = sorted(_length(table, row) for row in range(min(50, len(table) - 1))) or [0]
    usual = lengths[len(lengths) // 2] if len(lengths) > 4 else 0
    width = len(table.header or ()) or usual
    # A last column may lack a name, which shows in every row having a cell for it.
    width = max(width, lengths[0] if len(lengths) > 2 else 0)
    if width and (too_wide := table.widths() > width).any():
        number = int(table.numbers[too_wide.argmax()])
        raise UnreadableFileError(
            f"Row {number} has more cells than the table's {width} columns. Put quotes around "
            "any value that holds the delimiter.",
            row=number,
        )
    if reading.ends_midline and _length(table, len(table) - 1) < width <= lengths[0]:
        number = int(table.numbers[-1])
        raise UnreadableFileError(
            f"The file stops in the middle of row {number}, so it seems to be truncated. Send the "
            "whole file, or remove that row.",
            row=number,
        )


def _length(table: Table, row: int) -> int:
    """The number of cells, with the blank ones at the end."""
    cells = table.cells[table.starts[row] : table.stops[row]]
    return len(cells) - int(cells[cells < 0].sum())
