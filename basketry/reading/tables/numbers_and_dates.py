"""How one file writes its numbers and instants, and the questions asked where that is in doubt."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.instants import are_instants, convert_time_zone
from basketry.data.lines import Column
from basketry.data.read_options import ReadOptions
from basketry.data.values import (
    ColumnMark,
    DateOrder,
    DecimalMark,
    are_ambiguous_numbers,
    decimal_mark_by_currency,
    detect_decimal_mark,
    parse_datetimes,
    parse_numbers,
    rewrite_unambiguously,
)
from basketry.errors import AmbiguousFileError
from basketry.reading.context import Reading

_MOST_EXAMPLES = 5


def find_decimal_mark(
    texts: pa.Array, column: int, reading: Reading
) -> tuple[pa.Array, ColumnMark | None]:
    """A column's distinct texts, and the decimal mark of those that could have either.

    Stored numbers have a point. For text, what the column shows comes before `decimal_mark`, so
    that one request can hold files of both kinds.
    """
    doubtful = are_ambiguous_numbers(texts)
    if not doubtful.any():
        return texts, None
    has_commas = pc.match_substring(texts.filter(doubtful), ",").true_count
    if not has_commas and detect_decimal_mark(texts) == "point":
        return texts, "point"
    typed = reading.typed_numbers(column, texts)
    if typed[doubtful].all():
        return texts, "point"
    mark: ColumnMark = (
        detect_decimal_mark(texts.filter(~typed))
        or reading.options.decimal_mark
        or decimal_mark_by_currency(texts.filter(~typed))
        or "unknown"
    )
    return rewrite_unambiguously(texts, typed & doubtful, "point"), mark


def add_decimal_mark(column: Column, position: int, reading: Reading) -> Column:
    texts, mark = find_decimal_mark(column.texts, position, reading)
    return replace(column.with_texts(texts), decimal_mark=mark)


def in_time_zone(texts: pa.Array, options: ReadOptions) -> pa.Array:
    """The texts, with each instant on the clock of `time_zone`. The same array if there is none."""
    if not options.time_zone or not (chosen := are_instants(texts)).any():
        return texts
    instants = texts.filter(chosen)
    read, *others = parse_datetimes(instants, options.date_order)
    if others:
        raise ask_date_order("To put times on the clock of time_zone", instants, options)
    is_read = ~np.isnat(read)
    chosen = chosen.copy()
    chosen[chosen] = is_read
    moved = convert_time_zone(instants.filter(is_read), read[is_read], options.time_zone)
    return pc.replace_with_mask(texts, pa.array(chosen), moved)


def ask_decimal_mark(doubt: str, texts: pa.Array, sent: ReadOptions) -> AmbiguousFileError:
    """`doubt` says where one of these texts stands."""
    examples = texts.filter(are_ambiguous_numbers(texts))[:_MOST_EXAMPLES]
    meanings = {
        mark: [f"{value:g}" for value in parse_numbers(examples, mark, is_money=True)[0]]
        for mark in get_args(DecimalMark)
    }
    detail = (
        f"{doubt}, which may have a decimal mark or a thousands separator. Send "
        "decimal_mark=point or decimal_mark=comma."
    )
    return _question(detail, "decimal_mark", "The decimal mark is a {}.", examples, meanings, sent)


def ask_date_order(purpose: str, texts: pa.Array, sent: ReadOptions) -> AmbiguousFileError:
    """`purpose` says why the order of day and month in these texts is needed."""
    one, other = parse_datetimes(texts)
    examples = texts.filter((one != other) & ~np.isnat(one))[:_MOST_EXAMPLES]
    meanings = {
        order: [f"{day.item():%d %B %Y}" for day in parse_datetimes(examples, order)[0]]
        for order in get_args(DateOrder)
    }
    detail = (
        f"{purpose}, it must be known whether {examples[0].as_py()[:80]!r} has the day or the "
        "month first. Send date_order=day_first or date_order=month_first."
    )
    return _question(detail, "date_order", "Dates have the {}.", examples, meanings, sent)


def _question(
    detail: str,
    option: str,
    description: str,
    examples: pa.Array,
    meanings: Mapping[str, list[str]],
    sent: ReadOptions,
) -> AmbiguousFileError:
    """`meanings` has, for each value of the option, what the examples then stand for."""
    return AmbiguousFileError(
        detail,
        choices=[sent.model_dump(exclude_defaults=True) | {option: value} for value in meanings],
        previews=[
            {
                "description": description.format(value.replace("_", " ")),
                "first_baskets": [
                    [f"{text} is {meaning}"]
                    for text, meaning in zip(examples.to_pylist(), meant, strict=True)
                ],
            }
            for value, meant in meanings.items()
        ],
    )


def columns_in_time_zone(columns: Mapping[str, Column], options: ReadOptions) -> dict[str, Column]:
    return {
        name: each.with_texts(in_time_zone(each.texts, options)) for name, each in columns.items()
    }
