"""Baskets that are each a list in one cell: `a,b`, `['a', 'b']`, `{a,b}`, or JSON's own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from workers.reading.assembly import assemble, texts_as_items
from workers.reading.columns import cell_error, find_column
from workers.reading.context import Reading
from workers.reading.delimiters import BRACKETED, INTEGERS, MARKS, recombine
from workers.reading.doubts import Choice, ambiguous
from workers.reading.roles import PLURAL
from workers.reading.sample import most
from workers.reading.survey import KEY_ROLES, Survey
from workers.reading.table import ELEMENT_MARK, Table
from workers.reading.tokeniser import Dialect, UnclosedQuoteError, tokenise

_LIST_END = "\0"
_LISTS_A_BLOCK = 1 << 13
_JUDGED_LISTS = 500
_QUOTED = re.compile(r"""(?<![^,;|\s])(?:"[^"]*"|'[^']*')(?![^,;|\s])""")


def read(table: Table, reading: Reading) -> Baskets:
    column = find_column(table, reading.read_as.items_column or "", "items_column")
    table = _split(table, column, reading)
    return assemble(table, texts_as_items(table), table.texts, reading)


def recognise(survey: Survey) -> Choice | None:
    sample = survey.sample
    if not survey.header and (len(survey.columns) != 2 or not sample.is_rectangular):
        return None
    columns = [column for column in sample.columns if _may_be_lists(survey, column)]
    named = [column for column in columns if survey.roles[column] == "item"]
    if not columns or (survey.having("item") and not named):
        return None
    choices: dict[str, Choice] = {
        f"to take each cell of {survey.labels[column]} as a basket": {
            "items_column": survey.labels[column]
        }
        for column in named or columns
    }
    if len(choices) > 1:
        if not any(_are_marked(sample.columns[column]) for column in columns):
            return None
        raise survey.doubt("Several columns hold lists", choices)
    column = (named or columns)[0]
    keys = survey.having("transaction") or survey.having(*KEY_ROLES) or survey.columns
    repeating = [key for key in keys if key != column and not survey.is_unique(key)]
    if repeating and not _are_marked(sample.columns[column]):
        if not PLURAL.search(survey.name(column)) or _delimiter(sample.columns[column]) == " ":
            return None
        if survey.roles[repeating[0]] in ("transaction", "id"):
            choices["if each cell is one item"] = {
                "transaction_column": [survey.labels[repeating[0]]],
                "item_column": survey.labels[column],
            }
            raise survey.doubt(
                f"A cell of {survey.labels[column]!r} may be a list or a name", choices
            )
    return {"layout": "baskets", "items_column": survey.labels[column]}


def spread_single_column(table: Table, reading: Reading) -> Table:
    """Where each row is one cell that holds a list or a whole line, its pieces become the row."""
    options = reading.options
    if options.items_column or options.columns or table.take(slice(100)).widths().max() > 1:
        return table
    texts = _spread_out(table.texts)
    delimiter = _delimiter(texts)
    if (
        delimiter == " "
        and (options.delimiter or reading.format == "text")
        and not _are_marked(texts)
    ):
        delimiter = delimiter if all(map(INTEGERS.fullmatch, texts)) else None
    if not (delimiter or _are_marked(texts)) or table.widths().max() > 1:
        return table
    if not (_are_marked(texts) or _are_joined(texts, delimiter)):
        raise ambiguous(
            f"A cell such as {max(texts, key=lambda text: text.count(delimiter or ''))[:80]!r} may be a list or one item",
            {
                "to split such cells": {"items_column": "1"},
                "to keep them whole": {"columns": ["1"]},
            },
        )
    return _split(table, 0, reading)


def _spread_out(texts: pa.Array) -> list[str]:
    step = len(texts) // _JUDGED_LISTS + 1
    return [text for text in texts.take(np.arange(0, len(texts), step)).to_pylist() if text]


def _are_marked(texts: Sequence[str]) -> bool:
    """Whether the texts say themselves that they are lists."""
    return any(text[0] == ELEMENT_MARK for text in texts) or most(
        map(BRACKETED.fullmatch, texts[1:] or texts)
    )


def _are_joined(texts: Sequence[str], delimiter: str | None) -> bool:
    """Whether the delimiter joins items. In a name, it is followed by a space, and is rare."""
    if delimiter is None:
        return False
    joined = [text for text in texts if delimiter in text]
    tight = delimiter != " " and not any(f"{delimiter} " in text for text in joined)
    return 4 * len(joined) >= len(texts) and (
        tight or recombine(text.split(delimiter) for text in texts)
    )


def _may_be_lists(survey: Survey, column: int) -> bool:
    texts, role = survey.sample.columns[column], survey.roles[column]
    if _are_marked(texts):
        return bool(survey.header) or texts[0][0] == ELEMENT_MARK or survey.sample.kind(0) != "word"
    if PLURAL.search(survey.name(column)):
        delimiter = _delimiter(texts)
        is_unique = any(map(survey.is_unique, survey.having(*KEY_ROLES)))
        return bool(delimiter) and (is_unique or _are_joined(texts, delimiter))
    if survey.sample.kind(column) not in ("word", "code") and survey.header:
        return False
    if role not in ("item", "transaction") and len(survey.columns) > 2:
        return False
    if not survey.header and (
        column == 0 or survey.sample.kind(0) not in ("integer", "code", "date")
    ):
        return False
    delimiter = _delimiter(texts)
    return (delimiter != " " or all(map(INTEGERS.fullmatch, texts))) and _are_joined(
        texts, delimiter
    )


def _delimiter(lists: Sequence[str]) -> str | None:
    bare = [_QUOTED.sub("0", text) for text in lists]
    cover = {mark: sum(mark in text for text in bare) for mark in "\n" + MARKS}
    if widest := max(cover.values()):
        return next(mark for mark, count in cover.items() if 5 * count > widest)
    spaced = [text.split() for text in bare]
    if any(len(words) > 1 for words in spaced) and (
        all(map(INTEGERS.fullmatch, bare)) or recombine(spaced)
    ):
        return " "
    return None


def _split(table: Table, column: int, reading: Reading) -> Table:
    """A table with each row's list as its cells. Each distinct list is split once."""
    texts, positions = table.values(column)
    if pc.starts_with(texts, ELEMENT_MARK).true_count:
        dialect = Dialect(ELEMENT_MARK, quotes="", line_ends=_LIST_END)
    else:
        bracketed = _are_marked(_spread_out(texts))
        if bracketed:
            texts = pc.replace_substring_regex(texts, f"(?s)^{BRACKETED.pattern}$", r"\1")
        judged = _spread_out(texts)
        single = bracketed and any(
            _QUOTED.match(text.lstrip()) and text.lstrip()[0] == "'" for text in judged
        )
        dialect = Dialect(_delimiter(judged) or ",", '"' + "'" * single, _LIST_END, bracketed)
    try:
        pieces = tokenise(_blocks(texts), dialect, reading.limits, first_line=0)
        # A quote that closes only in a later list makes one row of the two.
        if len(pieces) < len(texts):
            raise UnclosedQuoteError(int((np.diff(pieces.numbers, append=len(texts)) > 1).argmax()))
    except UnclosedQuoteError as error:
        problem = "in which a quote is not closed. Close or remove it"
        raise cell_error(table, column, positions == error.extra["row"], problem) from None
    return replace(pieces.take(positions), numbers=table.numbers)


def _blocks(texts: pa.Array) -> Iterator[bytes]:
    for start in range(0, len(texts), _LISTS_A_BLOCK):
        lists = texts.slice(start, _LISTS_A_BLOCK).to_pylist()
        yield _LIST_END.join([*lists, ""]).encode()
