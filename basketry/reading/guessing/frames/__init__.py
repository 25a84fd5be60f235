"""Proposes frames. A frame says where the data starts and ends, and whether it has a header."""

from basketry.reading.context import Reading
from basketry.reading.guessing.frames.header import find_header, header_options
from basketry.reading.guessing.frames.margins import count_footer_rows, find_titles
from basketry.reading.guessing.frames.numbers import (
    find_count_rows,
    may_start_with_pandas_header,
    pandas_header_fit,
)
from basketry.reading.guessing.proposal import Fit, Options, Proposal
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Table


def propose_frames(table: Table, reading: Reading) -> list[Proposal]:
    """The likeliest frame and, if that leaves out a row that could be data, one that keeps it."""
    footer: Options = {"footer_rows": 0 if _is_literal(reading) else count_footer_rows(table)}
    if not table.header and (frame := _frame_below_numbers(table.by_rows(), reading, footer)):
        return _with_alternative(frame, footer | {"title_rows": 0}, reading)
    # The format names the columns, or never has a header.
    if table.header is not None:
        return [Proposal(Fit.CLEAR, {}, footer)]
    return _frames_below_titles(table.by_rows(), reading, footer)


def _is_literal(reading: Reading) -> bool:
    """Whether the format or the options say that there are no titles and no footer."""
    sent = reading.options
    return "json" in reading.format or (sent.layout == "baskets" and sent.header is False)


def _frame_below_numbers(table: RowTable, reading: Reading, footer: Options) -> Proposal | None:
    """Leaves out first rows of numbers that are no baskets."""
    sent = reading.options
    may_be_baskets = sent.layout in ("auto", "baskets") and not sent.header
    if not may_be_baskets or sent.title_rows is not None or _is_literal(reading):
        return None
    fit, count = find_count_rows(table)
    doubt = f"Row {table.numbers[0]} may count the baskets or the items, or be a basket"
    if fit is Fit.NONE and reading.format == "spmf" and may_start_with_pandas_header(table):
        fit, count = Fit.POSSIBLE, 1
        doubt = f"Row {table.numbers[0]} may number the columns, or be a basket"
    # `header=false` is the answer that keeps a doubtful row.
    if fit is Fit.NONE or (fit is Fit.POSSIBLE and sent.header is False):
        return None
    return Proposal(fit, {"header": False, "title_rows": count}, footer, doubt)


def _frames_below_titles(table: RowTable, reading: Reading, footer: Options) -> list[Proposal]:
    sent = reading.options
    rows = table.take(slice(len(table) - footer["footer_rows"])).sample().rows()
    first, may_be_title = min(sent.title_rows or 0, len(rows) - 1), False
    if sent.title_rows is None and not _is_literal(reading):
        first, may_be_title = find_titles(table, rows)
    headerless = footer | {"header": False, "title_rows": first}
    if sent.header is False:
        return [Proposal(Fit.CLEAR, {}, headerless)]

    fit, at = find_header(rows, first, reading)
    if sent.header is None and not _is_literal(reading):
        pandas_fit = pandas_header_fit(table, rows, first, reading)
        if pandas_fit > fit:
            fit, at = pandas_fit, first
    if fit:
        doubt = f"Row {table.numbers[at]} may be a header, or data"
        frame = Proposal(fit, {}, headerless | header_options(table, rows, at), doubt)
    elif may_be_title:
        doubt = f"Row {table.numbers[first]} may be a title, or a basket"
        options = {"header": False, "title_rows": first + 1}
        frame = Proposal(Fit.POSSIBLE, options, headerless, doubt)
    else:
        return [Proposal(Fit.CLEAR, {}, headerless)]
    return _with_alternative(frame, headerless, reading)


def _with_alternative(frame: Proposal, headerless: Options, reading: Reading) -> list[Proposal]:
    """Adds the frame that keeps the row as data. Beside a clear frame, it is a last resort."""
    if reading.options.header is not None:
        return [frame]
    fit = Fit.NONE if frame.fit is Fit.CLEAR else Fit.POSSIBLE
    return [frame, Proposal(fit, {"header": False}, headerless)]
