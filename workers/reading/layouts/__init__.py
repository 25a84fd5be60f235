"""A table to baskets. Each layout can `recognise` its tables, and `read` them."""

import numpy as np

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from workers.reading.context import Reading
from workers.reading.doubts import Choice
from workers.reading.filters import apply_filters
from workers.reading.layouts import attributes, baskets, lists, long, onehot
from workers.reading.sample import Sample
from workers.reading.survey import Survey
from workers.reading.table import Table

_READERS = {
    "baskets": baskets.read,
    "long": long.read,
    "onehot": onehot.read,
    "attributes": attributes.read,
}


def to_baskets(table: Table, sample: Sample, reading: Reading) -> Baskets:
    if not reading.options.items_column:
        reading.found |= _recognise(Survey(table, sample, reading))
    options = reading.read_as
    if options.layout != "baskets" or options.items_column:
        _check_row_lengths(table, reading)
    read = lists.read if options.items_column else _READERS[options.layout]
    return read(apply_filters(table, reading), reading)


def _recognise(survey: Survey) -> Choice:
    """The options that the user left open, or an error that offers the plausible ones."""
    match survey.options.layout:
        case "baskets":
            return lists.recognise(survey) or baskets.settle(survey)
        case "long":
            return long.settle(survey)
        case "onehot":
            return onehot.settle(survey)
        case "attributes":
            return {}
    if survey.format == "arff":
        return attributes.recognise_arff(survey)
    for layout in (lists, onehot, long, baskets):
        if found := layout.recognise(survey):
            return dict(found)
    raise long.doubt(
        survey, "It is not clear what a transaction is in this table, and what an item"
    )


def _check_row_lengths(table: Table, reading: Reading) -> None:
    """Where columns have meanings, a row of another length has its cells in the wrong ones."""
    if reading.format != "text":
        return
    first_rows = table.take(slice(min(100, len(table) - 1)))
    lengths = [_length(first_rows, row) for row in range(len(first_rows))] or [0]
    width = len(table.header or ()) or (int(np.median(lengths)) if len(lengths) > 4 else 0)
    # A last column may lack a name, which shows in every row having a cell for it.
    width = max(width, min(lengths) if len(lengths) > 2 else 0)
    if width and (too_wide := table.widths() > width).any():
        number = int(table.numbers[too_wide.argmax()])
        raise UnreadableFileError(
            f"Row {number} has more cells than the table's {width} columns. Put quotes around "
            "any value that holds the delimiter.",
            row=number,
        )
    if reading.ends_midline and _length(table, len(table) - 1) < width <= min(lengths):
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
