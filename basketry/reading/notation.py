"""How one file writes its numbers and instants, and the questions asked where that is in doubt."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.instants import are_instants, on_clock
from basketry.data.lines import Column
from basketry.data.read_options import ReadOptions
from basketry.data.values import (
    ColumnMark,
    DateOrder,
    DecimalMark,
    doubtful_numbers,
    moments,
    numbers,
    shown_mark,
    without_doubt,
)
from basketry.errors import AmbiguousFileError
from basketry.reading.context import Reading

_PREVIEWED = 5


def with_mark(texts: pa.Array, column: int, reading: Reading) -> tuple[pa.Array, ColumnMark | None]:
    """A column's distinct texts, and the decimal mark of those that could have either.

    Stored numbers have a point. For text, what the column shows comes before `decimal_mark`, so
    that one request can hold files of both kinds.
    """
    doubtful = doubtful_numbers(texts)
    if not doubtful.any():
        return texts, None
    has_commas = pc.match_substring(texts.filter(doubtful), ",").true_count
    if not has_commas and shown_mark(texts) == "point":
        return texts, "point"
    typed = reading.typed_numbers(column, texts)
    if typed[doubtful].all():
        return texts, "point"
    mark: ColumnMark = shown_mark(texts.filter(~typed)) or reading.options.decimal_mark or "unknown"
    return without_doubt(texts, typed & doubtful, "point"), mark


def marked(column: Column, position: int, reading: Reading) -> Column:
    texts, mark = with_mark(column.texts, position, reading)
    return replace(column.respelt(texts), decimal_mark=mark)


def in_time_zone(texts: pa.Array, options: ReadOptions) -> pa.Array:
    """The texts, with each instant on the clock of `time_zone`. The same array if there is none."""
    if not options.time_zone or not (chosen := are_instants(texts)).any():
        return texts
    instants = texts.filter(chosen)
    read, *others = moments(instants, options.date_order)
    if others:
        raise which_order("To put times on the clock of time_zone", instants, options)
    is_read = ~np.isnat(read)
    chosen = chosen.copy()
    chosen[chosen] = is_read
    moved = on_clock(instants.filter(is_read), read[is_read], options.time_zone)
    return pc.replace_with_mask(texts, pa.array(chosen), moved)


def which_mark(doubt: str, texts: pa.Array, sent: ReadOptions) -> AmbiguousFileError:
    """`doubt` says where one of these texts stands."""
    examples = texts.filter(doubtful_numbers(texts))[:_PREVIEWED]
    meanings = {
        mark: [f"{value:g}" for value in numbers(examples, mark)[0]]
        for mark in get_args(DecimalMark)
    }
    detail = (
        f"{doubt}, which may have a decimal mark or a thousands separator. Send "
        "decimal_mark=point or decimal_mark=comma."
    )
    return _question(detail, "decimal_mark", "The decimal mark is a {}.", examples, meanings, sent)


def which_order(purpose: str, texts: pa.Array, sent: ReadOptions) -> AmbiguousFileError:
    """`purpose` says why the order of day and month in these texts is needed."""
    one, other = moments(texts)
    examples = texts.filter((one != other) & ~np.isnat(one))[:_PREVIEWED]
    meanings = {
        order: [f"{day.item():%d %B %Y}" for day in moments(examples, order)[0]]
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
