"""The decimal marks and clocks of a data set's sources, settled before they are combined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.building.meanings import money_columns
from basketry.data.conditions import Condition, columns_called, listing
from basketry.data.instants import are_instants, utc_offsets
from basketry.data.lines import Catalog, Column, Lines
from basketry.data.profile import ColumnSummary
from basketry.data.read_options import ReadOptions
from basketry.data.values import doubtful_numbers, numbers, shown_mark
from basketry.errors import InvalidParameterError
from basketry.hints import Hint
from basketry.reading.notation import in_time_zone, which_mark

_GLANCE = 1000


def restored(
    lines: Lines, catalog: Catalog | None, read_as: ReadOptions, sent: ReadOptions
) -> tuple[Lines, Catalog | None]:
    """A base's columns and catalogue, each with its decimal mark, and on the clock that is sent."""
    if catalog:
        others = [name for name in catalog.columns if name != catalog.key]
        joined = dict(zip(others, catalog.joined_to(lines), strict=True))
        columns = {
            name: _marked(column, lines, joined.get(name, ""))
            for name, column in catalog.columns.items()
        }
        catalog = replace(catalog, columns=columns)
    columns = {name: _marked(column, lines, name) for name, column in lines.columns.items()}
    if sent.time_zone not in (None, read_as.time_zone):
        _check_no_filter_on_instants(lines, read_as)
        order = sent.date_order or read_as.date_order
        columns = columns_in_time_zone(columns, sent.model_copy(update={"date_order": order}))
    return replace(lines, columns=columns), catalog


def columns_in_time_zone(columns: Mapping[str, Column], options: ReadOptions) -> dict[str, Column]:
    return {name: each.respelt(in_time_zone(each.texts, options)) for name, each in columns.items()}


def _marked(column: Column, lines: Lines, name: str) -> Column:
    """Stored format 2 has no marks, but its money tells how those columns were read."""
    if column.decimal_mark in ("point", "comma") or not doubtful_numbers(column.texts).any():
        return column
    if name in lines.money and doubtful_numbers(texts := lines.columns[name].texts).any():
        has_point = np.array_equal(np.nan_to_num(numbers(texts, "point")[0]), lines.money[name])
        return replace(column, decimal_mark="point" if has_point else "comma")
    mark = column.decimal_mark or shown_mark(column.texts)
    return replace(column, decimal_mark=mark or "unknown")


def _check_no_filter_on_instants(lines: Lines, read_as: ReadOptions) -> None:
    for text in read_as.where:
        for name in _named(lines.columns, [Condition.parse(text).column]):
            if are_instants(lines.columns[name].texts).any():
                raise InvalidParameterError(
                    f"time_zone cannot change, since the base's where={text} went by the clock "
                    "that it had. Upload its files again with that option."
                )


def _named(columns: Mapping[str, Column], names: Sequence[str]) -> list[str]:
    known = list(columns)
    return [known[at] for name in names for at in columns_called(known, name)]


def told_mark(
    lines: Lines, catalog: Catalog | None, read_as: ReadOptions, sent: ReadOptions
) -> tuple[Lines, Catalog | None]:
    """A base, with the sent mark in the columns that were in doubt."""
    columns = [*lines.columns.values(), *(catalog.columns.values() if catalog else ())]
    is_in_doubt = any(column.decimal_mark == "unknown" for column in columns)
    if not is_in_doubt and read_as.decimal_mark not in (None, sent.decimal_mark):
        raise InvalidParameterError(
            "decimal_mark cannot change how the base was read. Upload its files again with that "
            "option."
        )
    if catalog:
        catalog = replace(catalog, columns=_with_sent_mark(catalog.columns, sent))
    return replace(lines, columns=_with_sent_mark(lines.columns, sent)), catalog


def _with_sent_mark(columns: Mapping[str, Column], sent: ReadOptions) -> dict[str, Column]:
    return {
        name: replace(column, decimal_mark=sent.decimal_mark)
        if sent.decimal_mark and column.decimal_mark == "unknown"
        else column
        for name, column in columns.items()
    }


def with_money_settled(
    source: str,
    lines: Lines,
    options: ReadOptions,
    sent: ReadOptions,
    *,
    is_one_text_file: bool = False,
) -> Lines:
    """Asks about a column of money whose decimal mark its own source leaves open."""
    factors = {name: lines.columns[name] for name in _named(lines.columns, money_columns(options))}
    for name, column in _with_sent_mark(factors, sent).items():
        if column.decimal_mark == "unknown":
            # A price of 2,50 tells what a quantity of 1.000 beside it is.
            together = pa.concat_arrays([each.texts for each in factors.values()])
            if is_one_text_file and (shown := shown_mark(together)):
                column = replace(column, decimal_mark=shown)
            elif (doubtful := doubtful_numbers(column.texts)).any():
                example = column.texts[int(doubtful.argmax())].as_py()
                doubt = f"In {source}, the column {name!r} has {example!r}"
                raise which_mark(doubt, column.texts, sent)
        factors[name] = column
    return replace(lines, columns={**lines.columns, **factors})


def utc_hints(
    lines: Lines, summaries: Sequence[ColumnSummary], options: ReadOptions
) -> Iterator[Hint]:
    if options.time_zone:
        return
    dates = [summary.name for summary in summaries if summary.kind == "date"]
    if in_utc := [name for name in dates if _has_utc(lines.columns[name].texts)]:
        yield Hint(
            "times_in_utc",
            f"The times in {listing(in_utc)} are in UTC, so their days and hours may not be the "
            "shop's. Give the data set its time_zone, as in time_zone=America/New_York.",
            {"columns": in_utc},
        )


def _has_utc(texts: pa.Array) -> bool:
    """Judged by texts from all over, and by the last, which come from the newest file."""
    sample = texts.take(np.linspace(0, len(texts) - 1, min(len(texts), _GLANCE)).astype(np.int64))
    return bool((utc_offsets(sample) == np.timedelta64(0, "s")).any())
