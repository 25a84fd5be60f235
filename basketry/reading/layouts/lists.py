"""Baskets that are each a list in one cell: `a,b`, `['a', 'b']`, `{a,b}`, or JSON's own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.lines import Lines
from basketry.reading.context import Reading
from basketry.reading.formats.csv.tokeniser import Dialect, UnclosedQuoteError, tokenise
from basketry.reading.guessing.separators import BRACKETED
from basketry.reading.layouts import baskets
from basketry.reading.layouts.assembly import ALL_COLUMNS
from basketry.reading.tables.columns import cell_error, find_column
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK, Table

_LIST_END = "\0"
_LISTS_PER_BLOCK = 1 << 13


def read(table: Table, reading: Reading) -> Lines:
    column = find_column(table, reading.read_as.items_column or "", "items_column")
    table = split(table, column, reading)
    return baskets.of_cells(table, ALL_COLUMNS, reading)


def split(table: Table, column: int, reading: Reading) -> RowTable:
    """A table with each row's list as its cells. Each distinct list is split once."""
    texts, positions = table.values(column)
    options = reading.read_as
    if pc.starts_with(texts, ELEMENT_MARK).true_count:
        dialect = Dialect(ELEMENT_MARK, quotes="")
    elif options.list_brackets:
        texts = pc.replace_substring_regex(texts, f"(?s)^{BRACKETED.pattern}$", r"\1")
        dialect = replace(Dialect.cut_at(options.list_separator or ",", "\"'"), escapes=True)
    else:
        dialect = Dialect.cut_at(options.list_separator or ",")
    dialect = replace(dialect, line_ends=_LIST_END, keeps_blank_rows=True)
    try:
        pieces = tokenise(_blocks(texts), dialect, reading, first_line=0)
        # A quote that closes only in a later list makes one row of the two.
        if (merged := np.diff(pieces.numbers, append=len(texts)) > 1).any():
            raise UnclosedQuoteError(int(merged.argmax()))
    except UnclosedQuoteError as error:
        problem = "in which a quote is not closed. Close or remove it"
        raise cell_error(table, column, positions == error.extra["row"], problem) from None
    return replace(pieces.take(positions), numbers=table.row_numbers(slice(None)))


def _blocks(texts: pa.Array) -> Iterator[bytes]:
    for start in range(0, len(texts), _LISTS_PER_BLOCK):
        lists = texts.slice(start, _LISTS_PER_BLOCK).to_pylist()
        yield _LIST_END.join([*lists, ""]).encode()
