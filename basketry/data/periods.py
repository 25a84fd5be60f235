"""A column of dates, grouped by a period such as the month."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.data.column_names import columns_named
from basketry.data.grouping import ColumnGroups, column_name
from basketry.data.lines import Column, Lines
from basketry.data.values import (
    DATE_ORDER_ADVICE,
    MISSING,
    NO_DATE,
    Datetimes,
    is_among,
    parse_datetimes,
)
from basketry.errors import InvalidParameterError

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# NumPy counts days from 1 January 1970, a Thursday.
_FIRST_WEEKDAY = _WEEKDAYS.index("Thursday")
# Each period, with the NumPy unit that it is worked out from.
_UNITS = {
    "year": "Y",
    "quarter": "M",
    "month": "M",
    "week": "D",
    "day": "D",
    "weekday": "D",
    "hour": "h",
}


def column_and_period(lines: Lines, request: str, parameter: str) -> tuple[str, str | None]:
    """`request` is a column, or a column of dates and a period, as in `Date:month`."""
    name, _, period = request.rpartition(":")
    if not name or columns_named(list(lines.columns), request):
        return column_name(lines, request, parameter), None
    name, period = column_name(lines, name.strip(), parameter), period.strip().lower()
    if period not in _UNITS:
        raise InvalidParameterError(
            f"{parameter} ends in {period!r}. A date's periods are {', '.join(_UNITS)}."
        )
    return name, period


def by_period(lines: Lines, name: str, period: str, parameter: str) -> ColumnGroups:
    """The periods in order. Missing dates are a last group, whose name is blank."""
    numbers, of_text = np.unique(_periods(lines, name, period, parameter), return_inverse=True)
    names = ["" if np.isnan(number) else _period_name(int(number), period) for number in numbers]
    return ColumnGroups(
        lines.columns[name], pa.array(names, pa.large_string()), of_text.astype(np.int32)
    )


def _periods(lines: Lines, name: str, period: str, parameter: str) -> Floats:
    """The number of each text's period, or NaN for a missing date."""
    texts = lines.columns[name].texts
    readings = parse_datetimes(texts, lines.date_order)
    unparsed = np.isnat(readings[0])
    if period != "hour":
        unparsed |= readings[0].astype("datetime64[D]") == NO_DATE
    if (faulty := unparsed & ~is_among(texts, MISSING)).any():
        raise InvalidParameterError(
            f"The column {name!r} has {texts[int(faulty.argmax())].as_py()[:80]!r}, which is not "
            f"a date. Name a column of dates in {parameter}, or leave out :{period}."
        )
    first, *others = (_period_numbers(reading, period) for reading in readings)
    if others and (unclear := (first != others[0]) & ~unparsed).any():
        raise InvalidParameterError(
            f"In the column {name!r}, {texts[int(unclear.argmax())].as_py()!r} may have the day or "
            f"the month first. {DATE_ORDER_ADVICE}."
        )
    return np.where(unparsed, np.nan, first)


def _period_numbers(dates: Datetimes, period: str) -> Int64s:
    since_1970 = dates.astype(f"datetime64[{_UNITS[period]}]").astype(np.int64)
    match period:
        case "quarter":
            return since_1970 // 3
        case "week":
            return since_1970 - (since_1970 + _FIRST_WEEKDAY) % 7
        case "weekday":
            return (since_1970 + _FIRST_WEEKDAY) % 7
        case "hour":
            return since_1970 % 24
    return since_1970


def _period_name(number: int, period: str) -> str:
    """A week is named by its Monday."""
    match period:
        case "weekday":
            return _WEEKDAYS[number]
        case "hour":
            return f"{number:02}"
        case "quarter":
            return f"{1970 + number // 4}-Q{number % 4 + 1}"
    return str(np.array(number, f"datetime64[{_UNITS[period]}]"))


def period_column(periods: ColumnGroups) -> Column:
    """The column with each date replaced by the name of its period."""
    column = replace(periods.column, decimal_mark=None)
    return column.with_texts(periods.names.take(periods.of_text))
