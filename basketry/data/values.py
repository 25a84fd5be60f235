"""What a column's texts mean as numbers and dates, however they are written.

`1,234` and `01/02/2024` can each be read in two ways. The column as a whole mostly rules one out,
so a function here returns the readings that are left: one array, or two.
"""

import re
from contextlib import suppress
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Flags, Floats
from basketry.data.amounts import split_amounts
from basketry.data.currencies import has_no_cents
from basketry.data.languages import MONTHS, in_english

ColumnKind = Literal["text", "number", "date"]
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal["point", "comma"]
# `unknown`: the file that `1,234` came from did not show what it means.
ColumnMark = DecimalMark | Literal["unknown"]
Datetimes: TypeAlias = NDArray[np.datetime64]
_Values = TypeVar("_Values", bound=NDArray[Any])

MISSING = frozenset(["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
MONTH = f"(?:{'|'.join(MONTHS)})"
# Leading zeros make a code, and a float would round a long one.
_DIGITS_IN_CODE = 16
CODE_OF_DIGITS = rf"0\d+|\d{{{_DIGITS_IN_CODE},}}"
DATE_ORDER_ADVICE = "Give the data set date_order=day_first or date_order=month_first"
# A time without a date is on this day.
NO_DATE = np.datetime64("1900-01-01", "s")

# G and D stand for the marks of groups and of decimals.
_NUMBER = r"^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d{2,3})*G\d{3})(?:D\d*)?|D\d+)(?:[eE][-+]?\d+)?$"
_THREE_DIGITS_AFTER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}(?:\D|$)"
_DATE_AND_TIME = (
    r"^(?P<date>.*?)(?:(?:t| t ?|[-, ]*)(?P<time>\d\d?:\d\d(?::\d\d)?)(?:[.,]\d+)?"
    r"[ \xa0\x{202f}]?(?:(?P<half>[ap])\.?[ \xa0\x{202f}]?m\.?)?"
    r" ?(?:z|[a-z]{3,5})? ?(?:[-+]\d\d?(?::?\d\d)?)?(?: \([a-z ]+\))?(?P<year> \d{4})?)?$"
)
# Spreadsheets count days from here, and these numbers are the days from 1982 to 2064.
_SERIAL_EPOCH = np.datetime64("1899-12-30", "s")
_SERIAL_DATE = r"^[345]\d{4}(?:[.,]\d+)?$"
_SECONDS_IN_DAY = 86_400
# `%Y` would also take two digits, so the forms with `%y` come first.
_UNAMBIGUOUS_FORMATS = ("y%Y-%m-%d", "y%Y-%b-%d", "%d-%b-%y", "%d-%b-%Y", "%b-%d-%y", "%b-%d-%Y")
_FORMATS_BY_ORDER = {"day_first": ("%d-%m-%y", "%d-%m-%Y"), "month_first": ("%m-%d-%y", "%m-%d-%Y")}
_TIMES = ("%H:%M:%S", "%H:%M", "%I:%M:%S%p", "%I:%M%p")
_QUICK_SAMPLE = 32
_SLICE = 1 << 15


def is_among(texts: pa.Array, words: frozenset[str]) -> Flags:
    """Which texts are, in any letter case, one of these lower-case words."""
    longest = max((len(word.encode()) for word in words), default=0)
    short = np.flatnonzero(np.asarray(pc.binary_length(texts)) <= longest)
    found = np.zeros(len(texts), np.bool_)
    found[short] = np.asarray(
        pc.is_in(pc.utf8_lower(texts.take(short)), pa.array(words, texts.type))
    )
    return found


def drop_missing(texts: pa.Array) -> pa.Array:
    """The texts without the blank and the likes of NA."""
    is_missing = is_among(texts, MISSING)
    # Mostly a column's first text is the only one, and a slice is no copy.
    return texts.filter(~is_missing) if is_missing[1:].any() else texts[int(is_missing.any()) :]


def column_kind(texts: pa.Array) -> ColumnKind:
    """What all of a column's distinct texts are, leaving aside the blank and the likes of NA."""
    # The first texts show most columns of text, and that a column of dates is not of numbers.
    first = column_kind(texts[:_QUICK_SAMPLE]) if len(texts) > 2 * _QUICK_SAMPLE else None
    if first == "text" or not len(texts := drop_missing(texts)):
        return "text"
    if first != "date" and _are_numbers(texts):
        is_long = pc.greater_equal(pc.binary_length(texts), _DIGITS_IN_CODE)
        suspects = texts.filter(pc.or_(pc.starts_with(texts, "0"), is_long))
        has_codes = pc.match_substring_regex(suspects, f"^(?:{CODE_OF_DIGITS})$").true_count
        return "text" if has_codes else "number"
    return "text" if np.isnat(parse_datetimes(texts)[0]).any() else "date"


def _are_numbers(texts: pa.Array) -> bool:
    return not (pc.ascii_is_decimal(texts).false_count and np.isnan(parse_numbers(texts)[0]).any())


def parse_numbers(
    texts: pa.Array, mark: ColumnMark | None = None, *, is_money: bool = False
) -> list[Floats]:
    """The texts' values, or NaN: once, or twice if `1,234` may hold either kind of comma.

    `mark` is for the texts that could have either. Without it, the other texts decide. With
    `is_money`, `RM12` is an amount and not a code.
    """
    filled = pc.if_else(pc.equal(texts, ""), None, texts)
    if not pc.ascii_is_decimal(filled).false_count:
        return [np.asarray(filled.cast(pa.float64()))]
    with_point, with_comma = _parse_with_each_mark(texts, is_money=is_money)
    if mark is None:
        return _plausible_readings(with_point, with_comma)
    readings = _fill_from_each_other(with_point, with_comma)
    return {"point": readings[:1], "comma": readings[-1:], "unknown": readings}[mark]


def detect_decimal_mark(texts: pa.Array) -> DecimalMark | None:
    """The decimal mark that the texts show, as `2,50` does, if none shows the other."""
    marks: tuple[DecimalMark, ...] = ("point", "comma")
    better = _better_reading(*_parse_with_each_mark(texts))
    return None if better is None else marks[better]


def decimal_mark_by_currency(texts: pa.Array) -> DecimalMark | None:
    """The mark under which `Rp 3.000` is three thousand, if the currency has no cents."""
    signs = split_amounts(texts, is_money=True).currency_signs
    if not signs or not all(map(has_no_cents, signs)):
        return None
    doubtful = texts.filter(are_ambiguous_numbers(texts))
    if not pc.match_substring_regex(doubtful, r"\d,\d").false_count:
        return "point"
    # `¥` is the yuan's sign too, and `¥12.500` may be twelve and a half.
    has_points = not pc.match_substring_regex(doubtful, r"^[^¥￥]*\d\.\d").false_count
    return "comma" if has_points else None


def are_ambiguous_numbers(texts: pa.Array) -> Flags:
    """Which texts, like `1,234`, are one number with a decimal point and another with a comma."""
    # Every file's texts pass through here, so the cheapest tests come first.
    characters = np.frombuffer(texts.buffers()[-1] or b"", np.uint8)
    if not any((characters == mark).any() for mark in b".,"):
        return np.zeros(len(texts), np.bool_)
    lengths = np.asarray(pc.binary_length(texts))
    doubtful: Flags = (lengths >= 5) & (lengths <= 24) & ~np.asarray(pc.ascii_is_decimal(texts))
    if doubtful.any():
        matches = pc.match_substring_regex(texts.filter(doubtful), _THREE_DIGITS_AFTER_MARK)
        doubtful[doubtful] = np.asarray(matches)
    if doubtful.any():
        with_point, with_comma = _parse_with_each_mark(texts.filter(doubtful))
        doubtful[doubtful] = np.abs(with_point - with_comma) > 0
    return doubtful


def rewrite_unambiguously(texts: pa.Array, chosen: Flags, mark: ColumnMark) -> pa.Array:
    """The chosen doubtful numbers, rewritten as `1234` or `1.2340` to read alike with any mark."""
    if not chosen.any():
        return texts
    doubtful = texts.filter(chosen)
    values = np.abs(parse_numbers(doubtful, mark, is_money=True)[0])
    # The sign and the currency stay.
    plain = [
        re.sub(r"\d+[.,]\d{3}(?:[.,]-+)?", f"{value:.4f}".removesuffix(".0000"), text)
        for text, value in zip(doubtful.to_pylist(), values, strict=True)
    ]
    return pc.replace_with_mask(texts, pa.array(chosen), pa.array(plain, texts.type))


def _parse_with_each_mark(texts: pa.Array, *, is_money: bool = True) -> list[Floats]:
    """The texts' values with a decimal point, and with a decimal comma."""
    bare = split_amounts(texts, is_money=is_money).numbers
    readings = []
    for group, decimal in (",.", ".,"):
        pattern = _NUMBER.replace("G", f"[{group}]").replace("D", f"[{decimal}]")
        valid = pc.if_else(pc.match_substring_regex(bare, pattern), bare, None)
        plain = pc.replace_substring(pc.replace_substring(valid, group, ""), decimal, ".")
        readings.append(np.asarray(plain.cast(pa.float64())))
    return readings


def detect_date_order(texts: pa.Array) -> DateOrder | None:
    """The order that the dates show, as `25/02/2024` does, if none shows the other."""
    orders: tuple[DateOrder, ...] = ("day_first", "month_first")
    # The order is in the days alone, which are far fewer than the times.
    days = pc.unique(pc.replace_substring_regex(texts, r"[T, ]+\d\d?:.*", ""))
    better = _better_reading(*(parse_datetimes(days, order)[0] for order in orders))
    return None if better is None else orders[better]


def parse_datetimes(texts: pa.Array, order: DateOrder | None = None) -> list[Datetimes]:
    """The texts as `datetime64[s]`, or NaT: once, or twice if day and month may be either way.

    An `order` is obeyed. A moment is what the text's own clock showed, whatever its offset. A
    spreadsheet's serial number is a date here, although `column_kind` calls it a number.
    """
    # Most exports write ISO dates, which Arrow reads twenty times as fast by itself.
    with suppress(pa.ArrowInvalid):
        # Failing on every text would be slow, so the first few are tried first.
        slices = (
            texts[:_QUICK_SAMPLE],
            *(texts[at:][:_SLICE] for at in range(_QUICK_SAMPLE, len(texts), _SLICE)),
        )
        read = (
            pc.if_else(pc.equal(each, ""), None, each).cast(pa.timestamp("s")) for each in slices
        )
        return [np.concatenate([np.asarray(each) for each in read])]
    parts = pc.extract_regex(pc.ascii_lower(texts).cast(pa.string()), _DATE_AND_TIME)
    dates, times, half, late_years = parts.flatten()
    dates = pc.binary_join_element_wise(dates, late_years, "")
    am_or_pm = pc.if_else(pc.equal(half, ""), "", pc.binary_join_element_wise(half, "m", ""))
    times = pc.dictionary_encode(pc.binary_join_element_wise(times, am_or_pm, "").fill_null(""))
    since_midnight = _parse_formats(times.dictionary, _TIMES) - NO_DATE
    since_midnight[np.asarray(pc.equal(times.dictionary, ""))] = np.timedelta64(0, "s")

    dates = pc.dictionary_encode(dates.fill_null("?"))
    dashed = _with_dashes(dates.dictionary)
    serials = _parse_serial_dates(dates.dictionary)
    readings = []
    for formats in [_FORMATS_BY_ORDER[order]] if order else _FORMATS_BY_ORDER.values():
        days = _parse_formats(dashed, (*_UNAMBIGUOUS_FORMATS, *formats))
        days = np.where(np.isnat(serials), days, serials)
        days[np.asarray(pc.equal(dates.dictionary, ""))] = NO_DATE
        values = days[np.asarray(dates.indices)] + since_midnight[np.asarray(times.indices)]
        values[np.asarray(pc.equal(texts, ""))] = np.datetime64("NaT", "s")
        readings.append(values)
    return readings if order else _plausible_readings(*readings)


def _with_dashes(dates: pa.Array) -> pa.Array:
    """Dates with dashes between their parts, and a `y` before a leading year."""
    dates = pc.replace_substring_regex(pc.utf8_lower(dates), r"(\d)(?:st|nd|rd|th|er|º)", r"\1")
    dates = in_english(dates)
    for pattern, replacement in (
        (f"({MONTH})[a-z]*", r" \1 "),
        (r"^ +|[日. ]+$", ""),
        (r"[-/., 年月]+", "-"),
        (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
        (r"^(\d{4}-)", r"y\1"),
    ):
        dates = pc.replace_substring_regex(dates, pattern, replacement)
    return dates


def _parse_serial_dates(texts: pa.Array) -> Datetimes:
    serials = pc.if_else(pc.match_substring_regex(texts, _SERIAL_DATE), texts, None)
    days = pc.replace_substring(serials, ",", ".").cast(pa.float64())
    seconds = pc.round(pc.multiply(days, _SECONDS_IN_DAY)).cast(pa.int64()).cast(pa.duration("s"))
    moments: Datetimes = _SERIAL_EPOCH + np.asarray(seconds)
    return moments


def _parse_formats(texts: pa.Array, formats: tuple[str, ...]) -> Datetimes:
    attempts = [pc.strptime(texts, form, "s", error_is_null=True) for form in formats]
    return np.asarray(pc.coalesce(*attempts)).copy()


def _plausible_readings(one: _Values, other: _Values) -> list[_Values]:
    """Of two conventions, those that the texts do not rule out. Mixed texts rule out neither."""
    better = _better_reading(one, other)
    return _fill_from_each_other(one, other) if better is None else [(one, other)[better]]


def _better_reading(one: _Values, other: _Values) -> int | None:
    """0 or 1, if that convention reads all that the other does, and more."""
    lacks_one, lacks_other = np.isnan(one), np.isnan(other)
    one_covers_other, other_covers_one = (
        (lacks_one <= lacks_other).all(),
        (lacks_other <= lacks_one).all(),
    )
    return None if one_covers_other == other_covers_one else int(other_covers_one)


def _fill_from_each_other(one: _Values, other: _Values) -> list[_Values]:
    """Each reading, with the other's value for a text that it cannot read. Equal ones are one."""
    lacks_one, lacks_other = np.isnan(one), np.isnan(other)
    one, other = one.copy(), other.copy()
    one[lacks_one], other[lacks_other] = other[lacks_one], one[lacks_other]
    return [one] if np.array_equal(one, other, equal_nan=True) else [one, other]
