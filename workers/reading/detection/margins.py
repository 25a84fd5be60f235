"""What surrounds a table's data: titles, repeated headers, totals, notes and broken rows."""

import re
from dataclasses import replace

import numpy as np

from app.domain.errors import UnreadableFileError
from workers.reading.context import Reading
from workers.reading.detection.headers import MOST_TITLES, aligned
from workers.reading.detection.roles import TOTAL
from workers.reading.detection.sample import Row, Sample, most
from workers.reading.table import Table
from workers.reading.values import kind_of

_MOST_FOOTERS = 5
_RULE = re.compile(r"[-=_+: ]+|[\[(](?:[a-z]{1,3}|[$€£%#-]|EUR|USD|GBP)[\])]")


def without_margins(table: Table, sample: Sample, header: int | None, reading: Reading) -> Table:
    """The rows of data, under the names in the row `header`."""
    reading.found["header"] = header is not None
    titles = _count_titles(table, sample) if header is None else header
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


def _count_titles(table: Table, sample: Sample) -> int:
    """With no header, a title is a comment, a phrase above a blank row, or one above numbers."""
    gaps = (np.diff(table.numbers[:MOST_TITLES]) > 1).tolist()
    titles = 0
    for at, (row, gap) in enumerate(zip(sample.rows, gaps, strict=False)):
        line = " ".join(row.values())
        is_comment = line.startswith("# ")
        if not is_comment and (sample.has_seen(row) or kind_of(line) != "word"):
            break
        is_set_apart = gap and 5 * sum(gaps[at + 1 :]) <= len(gaps)
        below = [text for other in sample.rows[at + 1 :] for text in other.values()]
        tops_numbers = (
            len(gaps) > 3 and 1 < len(line.split()) <= 10 and all(map(str.isdigit, below))
        )
        is_phrase = len(row) <= 2 and " " in row[min(row)]
        if is_comment or (is_set_apart and is_phrase) or (tops_numbers and not line[0].isdigit()):
            titles = at + 1
        elif not is_phrase:
            break
    return titles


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
