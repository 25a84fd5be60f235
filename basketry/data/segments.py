"""Dividing baskets by a column that has one value for each transaction, or by its dates' period."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int32s, Int64s
from basketry.data.column_names import columns_named
from basketry.data.grouping import ColumnGroups, column_name
from basketry.data.lines import Lines
from basketry.data.names import name_order
from basketry.data.profile import Profile
from basketry.data.selection import SelectedLines
from basketry.data.values import (
    DATE_ORDER_ADVICE,
    MISSING,
    NO_DATE,
    Datetimes,
    is_among,
    parse_datetimes,
)
from basketry.errors import InvalidParameterError
from basketry.suggestions import quote_names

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


class Segments(NamedTuple):
    """The segments that have baskets, in order, and each basket's. The blank one is last."""

    names: list[str]
    of_basket: Int32s


def segments_of(
    selected: SelectedLines, profile: Profile, request: str, parameter: str
) -> Segments:
    """`request` is a column, or a column of dates and a period, as in `Date:month`."""
    lines = selected.lines
    name, period = _column_and_period(lines, request, parameter)
    require_per_transaction(lines, profile, name, parameter)
    groups = _by_period(lines, name, period, parameter) if period else _by_value(lines, name)
    of_basket = groups.of_text.take(selected.basket_cells(groups.column))
    is_present = np.bincount(of_basket, minlength=len(groups.names)) > 0
    renumbered = (np.cumsum(is_present) - 1).astype(np.int32)
    return Segments(groups.names.filter(is_present).to_pylist(), renumbered.take(of_basket))


def _column_and_period(lines: Lines, request: str, parameter: str) -> tuple[str, str | None]:
    name, _, period = request.rpartition(":")
    if not name or columns_named(list(lines.columns), request):
        return column_name(lines, request, parameter), None
    name, period = column_name(lines, name.strip(), parameter), period.strip().lower()
    if period not in _UNITS:
        raise InvalidParameterError(
            f"{parameter} ends in {period!r}. A date's periods are {', '.join(_UNITS)}."
        )
    return name, period


def require_per_transaction(lines: Lines, profile: Profile, name: str, parameter: str) -> None:
    """The profile tolerates a few exceptions, which the stored column's own `per` does not."""
    usable = [column.name for column in profile.columns if column.per == "transaction"]
    if name not in usable and lines.columns[name].per != "transaction":
        advice = f"Name one of {quote_names(usable)}, or select" if usable else "Select"
        raise InvalidParameterError(
            f"{parameter} needs a column with one value for each transaction, but {name!r} varies "
            f"within them. {advice} lines by it with where.",
            column=name,
        )


def _by_value(lines: Lines, name: str) -> ColumnGroups:
    column = lines.columns[name]
    order = np.append(name_order(column.texts[1:]) + 1, 0)
    return ColumnGroups(column, column.texts.take(order), np.argsort(order).astype(np.int32))


def _by_period(lines: Lines, name: str, period: str, parameter: str) -> ColumnGroups:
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
