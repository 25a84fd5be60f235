"""A data set's column, read as dates."""

import numpy as np

from basketry.data.lines import Lines
from basketry.data.values import (
    DATE_ORDER_ADVICE,
    MISSING,
    NO_DATE,
    Datetimes,
    is_among,
    parse_datetimes,
)
from basketry.errors import InvalidParameterError


def dates_of(lines: Lines, name: str, advice: str) -> list[Datetimes]:
    """Each text's day, or NaT if it is missing: once, or twice if the order is not known."""
    texts = lines.columns[name].texts
    readings = [each.astype("datetime64[D]") for each in parse_datetimes(texts, lines.date_order)]
    is_no_day = np.isnat(readings[0]) | (readings[0] == NO_DATE)
    if (faulty := is_no_day & ~is_among(texts, MISSING)).any():
        raise InvalidParameterError(
            f"The column {name!r} has {texts[int(faulty.argmax())].as_py()[:80]!r}, which is not "
            f"a date. {advice}"
        )
    return readings


def days_of(lines: Lines, name: str) -> Datetimes:
    """Each text's day, or NaT if it is missing."""
    days, *others = dates_of(lines, name, "Name a column of dates in date_column.")
    if others and (unclear := (days != others[0]) & ~np.isnat(days)).any():
        text = lines.columns[name].texts[int(unclear.argmax())].as_py()
        raise InvalidParameterError(
            f"In the column {name!r}, {text!r} may have the day or the month first. "
            f"{DATE_ORDER_ADVICE}."
        )
    return days
