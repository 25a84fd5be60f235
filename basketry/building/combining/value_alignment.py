"""Rewrites numbers and dates so that a value means the same, and matches, in every source.

Cells keep their spelling unless the files disagree.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.instants import iso_texts, utc_offsets
from basketry.data.lines import KEY_SEPARATOR, Column, join_keys
from basketry.data.read_options import ReadOptions
from basketry.data.values import (
    MISSING,
    NO_DATE,
    ColumnMark,
    DateOrder,
    Datetimes,
    are_ambiguous_numbers,
    column_kind,
    detect_date_order,
    drop_missing,
    is_among,
    parse_datetimes,
    parse_numbers,
    rewrite_unambiguously,
)
from basketry.errors import MismatchedFilesError
from basketry.reading.files import Source
from basketry.reading.tables.numbers_and_dates import ask_date_order

# With three zeros, `101.000` may be thousands.
WHOLE_FLOAT = r"^(-?\d+)[.,](?:0|00|0000+)$"
_DECIMAL = r"^-?\d+[.,]\d+$"
_QUICK_SAMPLE = 32


def align_values(
    sources: Sequence[Source], date_order: DateOrder | None, sent: ReadOptions
) -> list[Source]:
    """The sources, which have the same columns. Their item names may no longer be distinct."""
    first = sources[0].lines
    columns: list[dict[str, Column]] = [{} for _ in sources]
    # A transaction that a file cancels must still match its earlier copy.
    dropped = [_cells_of_dropped_keys(source) for source in sources]
    for name in first.columns:
        is_key = name in first.key_columns
        own = [source.lines.columns[name] for source in sources]
        before = [
            pa.concat_arrays([column.texts, cells[name]]) if name in cells else column.texts
            for column, cells in zip(own, dropped, strict=True)
        ]
        after = _align_dates(name, _align_whole_numbers(before), date_order, sent, is_key=is_key)
        for at, texts in enumerate(after if after is not before else ()):
            count = len(own[at].texts)
            own[at] = own[at].with_texts(texts[:count])
            if name in dropped[at]:
                dropped[at][name] = texts[count:]
        marked = _align_decimal_marks(own, are_names=is_key or name == first.item_column)
        for of_source, column in zip(columns, marked, strict=True):
            of_source[name] = column
    names = _align_whole_numbers([source.lines.names for source in sources])
    return [
        source._replace(
            lines=replace(source.lines, names=names[at], columns=columns[at]),
            dropped_keys=join_keys(list(dropped[at].values())) if dropped[at] else None,
        )
        for at, source in enumerate(sources)
    ]


def _cells_of_dropped_keys(source: Source) -> dict[str, pa.Array]:
    keys = source.lines.key_columns
    if not (keys and source.dropped_keys):
        return {}
    cells = pc.split_pattern(source.dropped_keys, KEY_SEPARATOR, max_splits=len(keys) - 1)
    return {name: pc.list_element(cells, at) for at, name in enumerate(keys)}


def _align_whole_numbers(parts: list[pa.Array]) -> list[pa.Array]:
    """A file that has `101.0` throughout, beside one that has no decimals, means `101`."""

    def are_floats(texts: pa.Array) -> bool:
        return all(
            len(some := drop_missing(each))
            and not pc.match_substring_regex(some, WHOLE_FLOAT).false_count
            for each in (texts[:_QUICK_SAMPLE], texts)
        )

    floats = [are_floats(texts) for texts in parts]
    if not any(floats):
        return parts
    others = [
        drop_missing(texts) for texts, is_float in zip(parts, floats, strict=True) if not is_float
    ]
    has_decimals = any(pc.match_substring_regex(texts, _DECIMAL).true_count for texts in others)
    if has_decimals or not any(map(len, others)):
        return parts
    return [pc.replace_substring_regex(texts, WHOLE_FLOAT, r"\1") for texts in parts]


def _align_decimal_marks(columns: list[Column], *, are_names: bool) -> list[Column]:
    """Numbers that the common mark would misread are rewritten so that they need none."""
    marks = [column.decimal_mark for column in columns if column.decimal_mark]
    if len(set(marks)) <= 1:
        return [replace(column, decimal_mark=marks[0]) for column in columns] if marks else columns
    if are_names or not all(_are_amounts(each.texts) for each in columns if each.decimal_mark):
        return [replace(column, decimal_mark="unknown") for column in columns]
    common: ColumnMark = "unknown" if "unknown" in marks else marks[0]

    def rewrite(column: Column) -> Column:
        texts, mark = column.texts, column.decimal_mark
        if mark and mark != common:
            texts = rewrite_unambiguously(texts, are_ambiguous_numbers(texts), mark)
        return replace(column.with_texts(texts), decimal_mark=common)

    return [rewrite(column) for column in columns]


def _are_amounts(texts: pa.Array) -> bool:
    return not np.isnan(parse_numbers(drop_missing(texts), is_money=True)[0]).any()


def _align_dates(
    name: str, parts: list[pa.Array], order: DateOrder | None, sent: ReadOptions, *, is_key: bool
) -> list[pa.Array]:
    """Dates in ISO form, if the files write them in different ways.

    A file that does not show its order of day and month has that of the others, as in one upload,
    but only if they all write dates in one form.
    """
    firsts = [some for texts in parts if len(some := drop_missing(texts[:_QUICK_SAMPLE]))]
    if not any(column_kind(some) == "date" for some in firsts):
        return parts
    patterns = {_date_pattern(some[0].as_py()) for some in firsts}
    if len(patterns) == 1 and min(patterns).startswith("Y") and not is_key:
        return parts
    orders = [order or detect_date_order(texts) for texts in parts]
    shown = set(filter(None, orders))
    common = min(shown) if len(shown) == len(patterns) == 1 else None
    readings = [
        parse_datetimes(texts, own or common) for texts, own in zip(parts, orders, strict=True)
    ]
    pairs = list(zip(parts, readings, strict=True))
    if not all(_are_days(texts, read[0]) for texts, read in pairs):
        return parts
    disagree = len(patterns) > 1 or len(shown) > 1
    if disagree and (unclear := [texts for texts, read in pairs if len(read) > 1]):
        if len(shown) > 1:
            raise MismatchedFilesError(
                f"In {name!r}, one file has the day first, one the month, and one does not show "
                "which. Write that file's dates as 2024-01-31."
            )
        raise ask_date_order(f"To match the files' dates in {name!r}", unclear[0], sent)
    if not (disagree or is_key):
        return parts
    iso = _in_iso_form(parts, [read[0] for read in readings])
    if disagree:
        return iso
    # Keys such as `1/2/2024` and `01/02/2024` have one form, and must still match.
    if _count_distinct(iso) == _count_distinct(parts):
        return parts
    if unclear := [texts for texts, read in pairs if len(read) > 1]:
        raise ask_date_order(f"To match the files' dates in {name!r}", unclear[0], sent)
    return iso


def _date_pattern(date: str) -> str:
    """What `31/01/2024 9:30` and `1/2/2024 10:15` have in common."""
    date = re.sub(r"(:\d\d)[^:]*(?:[-+]\d\d:\d\d)?$", r"\1", date, count=1)
    date = re.sub(r"[^\W\d]+", "a", date)
    return re.sub(r"\d+", "0", re.sub(r"\d{4}", "Y", date))


def _are_days(texts: pa.Array, read: Datetimes) -> bool:
    return bool(is_among(texts.filter(~(read.astype("datetime64[D]") > NO_DATE)), MISSING).all())


def _in_iso_form(parts: list[pa.Array], readings: list[Datetimes]) -> list[pa.Array]:
    iso = [
        pc.coalesce(iso_texts(texts, read, utc_offsets(texts)), texts)
        for texts, read in zip(parts, readings, strict=True)
    ]
    if any(pc.ends_with(drop_missing(texts), " 00:00:00").false_count for texts in iso):
        return iso
    return [pc.replace_substring(texts, " 00:00:00", "") for texts in iso]


def _count_distinct(parts: list[pa.Array]) -> int:
    return len(pc.unique(pa.concat_arrays(parts)))
