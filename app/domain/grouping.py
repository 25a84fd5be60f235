"""What a column's cells group: the lines into items or segments, and the items by their values."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.conditions import columns_named, find_column
from app.domain.errors import InvalidParameterError
from app.domain.lines import Codes, Column, Lines
from app.domain.names import merge_spellings, name_order
from app.domain.values import MISSING, NO_DATE, SAY_DATE_ORDER, Moments, among, moments

BLANK = -1

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DATE_PARTS = ("year", "quarter", "month", "weekday", "hour")


class Groups(NamedTuple):
    """A cell of `column` is in the group `of_text[cell]`: a position in `names`, or BLANK."""

    column: Column
    names: pa.LargeStringArray
    of_text: Int32s


def column_name(lines: Lines, name: str, parameter: str) -> str:
    """The data set's own spelling of a column that a request names."""
    if not lines.columns:
        raise InvalidParameterError(
            f"{parameter} names {name!r}, but this data set has no columns to select by: only "
            "which item is in which basket. Upload a file that has the column, or send a catalog "
            "with base_id.",
            columns=[],
        )
    names = list(lines.columns)
    return names[find_column(names, name, parameter)]


def as_items(lines: Lines, name: str, parameter: str) -> Groups:
    """A column's values, with their spellings merged as those of the data set's items are."""
    column = lines.columns[column_name(lines, name, parameter)]
    counts = np.zeros(len(column.texts), np.int64)
    np.add.at(counts, column.codes, 1)
    merged = merge_spellings(column.texts[1:], counts[1:], exact=lines.exact_names)
    return Groups(column, merged.names, np.insert(merged.codes, 0, BLANK))


def as_segments(lines: Lines, request: str) -> Groups:
    """`request` is a column, or a column of dates and a part. Blank cells are a segment too."""
    name, _, part = request.rpartition(":")
    part = part.strip().lower()
    if not name or columns_named(list(lines.columns), request):
        column = lines.columns[column_name(lines, request, "segment_by")]
        order = np.append(name_order(column.texts[1:]) + 1, 0)
        return Groups(column, column.texts.take(order), np.argsort(order).astype(np.int32))
    name = column_name(lines, name.strip(), "segment_by")
    if part not in _DATE_PARTS:
        raise InvalidParameterError(
            f"segment_by ends in {part!r}. A date's parts are {', '.join(_DATE_PARTS)}."
        )
    column = lines.columns[name]
    numbers, of_text = np.unique(_parts_of_dates(lines, name, part), return_inverse=True)
    names = ["" if np.isnan(number) else _spelt(int(number), part) for number in numbers]
    return Groups(column, pa.array(names, pa.large_string()), of_text.astype(np.int32))


def _parts_of_dates(lines: Lines, name: str, part: str) -> Floats:
    texts = lines.columns[name].texts
    readings = moments(texts, lines.date_order)
    unread = np.isnat(readings[0])
    if part != "hour":
        unread |= readings[0].astype("datetime64[D]") == NO_DATE
    if (faulty := unread & ~among(texts, MISSING)).any():
        raise InvalidParameterError(
            f"The column {name!r} has {texts[int(faulty.argmax())].as_py()[:80]!r}, which is not "
            f"a date. Name a column of dates in segment_by, or leave out :{part}."
        )
    first, *others = (_numbered(reading, part) for reading in readings)
    if others and (unclear := (first != others[0]) & ~unread).any():
        raise InvalidParameterError(
            f"In the column {name!r}, {texts[int(unclear.argmax())].as_py()!r} may have the day or "
            f"the month first. {SAY_DATE_ORDER}."
        )
    return np.where(unread, np.nan, first)


def _numbered(dates: Moments, part: str) -> Int64s:
    unit = {"year": "Y", "weekday": "D", "hour": "h"}.get(part, "M")
    since_1970 = dates.astype(f"datetime64[{unit}]").astype(np.int64)
    if part == "weekday":
        return (since_1970 + _WEEKDAYS.index("Thursday")) % 7
    return since_1970 % 24 if part == "hour" else since_1970 // (3 if part == "quarter" else 1)


def _spelt(number: int, part: str) -> str:
    match part:
        case "weekday":
            return _WEEKDAYS[number]
        case "hour":
            return f"{number:02}"
        case "quarter":
            return f"{1970 + number // 4}-Q{number % 4 + 1}"
    return str(np.datetime64(number, "Y" if part == "year" else "M"))


def commonest(items: Codes, values: Codes, item_count: int) -> Int32s:
    """Each item's commonest value that is not BLANK; of equals, the least. BLANK if it has none."""
    pairs, counts = np.unique(
        (items.astype(np.int64) << 32 | values)[values != BLANK], return_counts=True
    )
    best = pairs[np.lexsort((-counts, pairs >> 32))]
    best = best[np.diff(best >> 32, prepend=-1) > 0]
    found = np.full(item_count, BLANK, np.int32)
    found[best >> 32] = best.astype(np.int32)
    return found
