"""Telling cells that hold lists from names that have a comma in them."""

from collections.abc import Sequence

from workers.reading.context import Reading
from workers.reading.delimiters import INTEGERS, are_bracketed, list_delimiter, recombine
from workers.reading.detection import long
from workers.reading.detection.doubts import Choice, ambiguous
from workers.reading.detection.roles import PLURAL
from workers.reading.detection.survey import KEY_ROLES, Survey
from workers.reading.layouts.lists import some_of, split
from workers.reading.table import ELEMENT_MARK, Table


def spread_single_column(table: Table, reading: Reading) -> Table:
    """Where each row is one cell that holds a list or a whole line, its pieces become the row."""
    options = reading.options
    if options.items_column or options.columns or table.take(slice(100)).widths().max() > 1:
        return table
    texts = some_of(table.texts)
    delimiter = list_delimiter(texts)
    # In text, the format has already judged the spaces.
    if delimiter == " " and reading.format == "text" and not all(map(INTEGERS.fullmatch, texts)):
        delimiter = None
    if not (delimiter or _are_marked(texts)) or table.widths().max() > 1:
        return table
    if not (_are_marked(texts) or _are_joined(texts, delimiter)):
        example = next(text for text in texts if delimiter and delimiter in text)
        raise ambiguous(
            f"A cell such as {example[:80]!r} may be a list or one item",
            {"to split such cells": {"items_column": "1"}, "to keep them": {"columns": ["1"]}},
        )
    return split(table, 0, reading)


def recognise(survey: Survey) -> Choice | None:
    sample = survey.sample
    if not survey.header and not (len(survey.columns) == 2 and sample.is_rectangular):
        return None
    columns = [column for column in sample.columns if _may_be_lists(survey, column)]
    if items := survey.having("item"):
        columns = [column for column in columns if column in items]
    choices: dict[str, Choice] = {
        f"to take each cell of {survey.labels[at]} as a basket": {"items_column": survey.labels[at]}
        for at in columns
    }
    is_marked = any(_are_marked(sample.columns[column]) for column in columns)
    if len(columns) > 1 and is_marked:
        raise survey.doubt("Several columns hold lists", choices)
    if len(columns) != 1:
        return None
    column = columns[0]
    keys = survey.having("transaction") or survey.having(*KEY_ROLES) or survey.columns[:1]
    repeating = [key for key in keys if key != column and not survey.is_unique(key)]
    if repeating and not is_marked:
        texts = sample.columns[column]
        delimiter = list_delimiter(texts) or " "
        # Names such as "cap, red, small" have a few parts, but not any number of them.
        lengths = {text.count(delimiter) for text in texts}
        if delimiter == " " or not (PLURAL.search(survey.name(column)) or len(lengths) > 4):
            return None
        if survey.roles[repeating[0]] in ("transaction", "id"):
            choices["if each cell is one item"] = long.choice(survey, repeating[:1], [column])
            raise survey.doubt(f"A cell of {survey.labels[column]!r} may be a list", choices)
    return {"layout": "baskets", "items_column": survey.labels[column]}


def _may_be_lists(survey: Survey, column: int) -> bool:
    texts, kind = survey.sample.columns[column], survey.sample.kind
    first = survey.columns[0]
    follows_id = column != first and kind(first) in ("integer", "code", "date", "flag")
    if not (survey.header or follows_id or texts[0][0] == ELEMENT_MARK):
        return False
    if _are_marked(texts):
        return set(texts) != {ELEMENT_MARK}
    if PLURAL.search(survey.name(column)):
        delimiter = list_delimiter(texts)
        has_row_id = any(map(survey.is_unique, survey.having(*KEY_ROLES)))
        return bool(delimiter) and (has_row_id or _are_joined(texts, delimiter))
    is_likely = survey.roles[column] in ("item", "transaction") or len(survey.columns) <= 2
    if not is_likely or (survey.header and kind(column) not in ("word", "code")):
        return False
    delimiter = list_delimiter(texts)
    are_words = delimiter == " " and not all(map(INTEGERS.fullmatch, texts))
    return not are_words and _are_joined(texts, delimiter)


def _are_marked(texts: Sequence[str]) -> bool:
    """Whether the texts say themselves that they are lists."""
    return any(text[0] == ELEMENT_MARK for text in texts) or are_bracketed(texts)


def _are_joined(texts: Sequence[str], delimiter: str | None) -> bool:
    """Whether the delimiter joins items. In names it is rarer, and has a space after it."""
    if delimiter is None:
        return False
    joined = [text for text in texts if delimiter in text]
    is_tight = delimiter != " " and 2 * sum(f"{delimiter} " in text for text in joined) < len(
        joined
    )
    is_common = 4 * len(joined) >= len(texts)
    return is_common and (is_tight or recombine(text.split(delimiter) for text in texts))
