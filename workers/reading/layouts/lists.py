"""Baskets that are each a list in one cell: `a,b`, `['a', 'b']`, `{a,b}`, or JSON's own."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.lines import Lines
from workers.reading.columns import cell_error, find_column
from workers.reading.context import Reading
from workers.reading.delimiters import BRACKETED, are_bracketed, list_delimiter
from workers.reading.layouts.assembly import assemble, texts_as_items
from workers.reading.table import ELEMENT_MARK, Table
from workers.reading.tokeniser import Dialect, UnclosedQuoteError, tokenise

_LIST_END = "\0"
_LISTS_A_BLOCK = 1 << 13
_JUDGED_LISTS = 500
_SINGLE_QUOTED = re.compile(r"(?:^|[,;])\s*'[^']*'")


def read(table: Table, reading: Reading) -> Lines:
    column = find_column(table, reading.read_as.items_column or "", "items_column")
    table = split(table, column, reading)
    return assemble(table, texts_as_items(table), table.texts, reading)[0]


def split(table: Table, column: int, reading: Reading) -> Table:
    """A table with each row's list as its cells. Each distinct list is split once."""
    texts, positions = table.values(column)
    if pc.starts_with(texts, ELEMENT_MARK).true_count:
        dialect = Dialect(ELEMENT_MARK, quotes="")
    elif are_bracketed(some_of(texts)):
        texts = pc.replace_substring_regex(texts, f"(?s)^{BRACKETED.pattern}$", r"\1")
        quotes = "\"'" if any(map(_SINGLE_QUOTED.search, some_of(texts))) else '"'
        dialect = Dialect(list_delimiter(some_of(texts)) or ",", quotes, escapes=True)
    else:
        dialect = Dialect(list_delimiter(some_of(texts)) or ",")
    dialect = replace(dialect, line_ends=_LIST_END, keeps_blank_rows=True)
    try:
        pieces = tokenise(_blocks(texts), dialect, reading, first_line=0)
        # A quote that closes only in a later list makes one row of the two.
        if (merged := np.diff(pieces.numbers, append=len(texts)) > 1).any():
            raise UnclosedQuoteError(int(merged.argmax()))
    except UnclosedQuoteError as error:
        problem = "in which a quote is not closed. Close or remove it"
        raise cell_error(table, column, positions == error.extra["row"], problem) from None
    return replace(pieces.take(positions), numbers=table.numbers)


def some_of(texts: pa.Array) -> list[str]:
    picked = np.arange(0, len(texts), len(texts) // _JUDGED_LISTS + 1)
    return [text for text in texts.take(picked).to_pylist() if text]


def _blocks(texts: pa.Array) -> Iterator[bytes]:
    for start in range(0, len(texts), _LISTS_A_BLOCK):
        lists = texts.slice(start, _LISTS_A_BLOCK).to_pylist()
        yield _LIST_END.join([*lists, ""]).encode()
