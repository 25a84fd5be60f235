"""What texts mean as flags, numbers and dates, however they are spelt."""

import re
from typing import Literal, TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Kind = Literal["flag", "integer", "decimal", "date", "time", "code", "word"]
Floats: TypeAlias = NDArray[np.float64]

_YES = "1 true t yes y x ja j wahr oui vrai si sí sim verdadero vero да истина 是 ✓ ✔"
_NO = "0 false f no n nein nee falsch non faux não falso нет ложь 否"
TRUE, FALSE = frozenset(_YES.split()), frozenset(_NO.split())
MISSING = frozenset(["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
# A moment is the number YYYYMMDDhhmmss, which sorts as time does.
DAY = 10**6

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*"
_TIME = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d))?[.,]?\d* ?(?P<half>[ap]m)?"
_DATE = (
    rf"(?P<first>\d{{1,4}})[-/. 年]+(?P<middle>\d{{1,2}}|{_MONTH})[-/., 月]+(?P<last>\d{{1,4}})日?"
)
_MOMENT = rf"^(?:{_DATE})?[t, ]*(?:{_TIME})? ?(?:z|utc|[-+]\d\d:?\d\d)?$"
# G and D stand for the marks of groups and of decimals.
_NUMBER = r"^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d{2,3})*G\d{3})(?:D\d*)?|D\d+)(?:[eE][-+]?\d+)?$"
_ORNAMENTS = "[$€£¥₹%' \xa0\u2009\u2019\u202f]|EUR|USD|GBP|CHF"
_SHAPES = re.compile(
    r"(?P<integer>[-+]?\d+)"
    rf"|(?P<date>(?:\d{{1,4}}[-/.年](?:\d\d?|{_MONTH})[-/.月]\d{{1,4}}日?"
    rf"|(?:\d\d? {_MONTH}|{_MONTH} \d\d?),? \d{{4}})(?:[t, ]+\d\d?:.*)?)"
    r"|(?P<time>\d\d?:\d\d[\d:.]* ?(?:[ap]m)?)"
    r"|(?P<decimal>[-+($€£¥₹ ]{0,3}(?:\d{1,3}(?:[,.' \xa0]\d{3})+|\d*?)[.,]?\d+"
    r"(?:e[-+]?\d+)?[-)$€£%\xa0 ]{0,3})"
    r"|(?P<code>[^\s\d]*\d\S*)"
)
_ZERO_OR_ONE = re.compile(r"[01][.,]0+(?:e[-+]0+)?")


def is_flag(text: str) -> bool:
    text = text.lower()
    return text in TRUE or text in FALSE or text in MISSING or bool(_ZERO_OR_ONE.fullmatch(text))


def kind_of(text: str) -> Kind:
    """Any kind but `flag`, which only a whole column can be. A `code` is a word with digits."""
    match = _SHAPES.fullmatch(text[:64].lower())
    return cast(Kind, match.lastgroup) if match else "word"


def among(texts: pa.Array, words: frozenset[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(words, texts.type)))


def numbers(texts: pa.Array) -> list[Floats]:
    """The texts' values, or NaN: once, or twice if `1,234` may hold either kind of comma."""
    bare = pc.replace_substring(pc.replace_substring_regex(texts, _ORNAMENTS, ""), "\u2212", "-")
    bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    readings = []
    for group, decimal in (",.", ".,"):
        pattern = _NUMBER.replace("G", f"[{group}]").replace("D", f"[{decimal}]")
        valid = pc.if_else(pc.match_substring_regex(bare, pattern), bare, None)
        plain = pc.replace_substring(pc.replace_substring(valid, group, ""), decimal, ".")
        readings.append(np.asarray(plain.cast(pa.float64())))
    return _plausible(*readings)


def moments(texts: pa.Array) -> list[Floats]:
    """The texts' dates and times, or NaN: once, or twice if day and month may be either way."""
    spelt = pc.replace_substring_regex(pc.utf8_lower(texts), rf"^({_MONTH})\.? (\d+)", r"\2 \1")
    spelt = pc.replace_substring_regex(spelt, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    parts = pc.extract_regex(spelt, _MOMENT)

    first, middle, last = (_field(parts, name) for name in ("first", "middle", "last"))
    month_names = pc.utf8_slice_codeunits(pc.struct_field(parts, "middle"), 0, 3)
    named_month = _position(month_names, _MONTHS) + 1
    middle = np.fmin(middle, named_month)
    year_first = first > 31
    year, outer = np.where(year_first, first, last), np.where(year_first, last, first)
    year += np.select([year < 70, year < 100], [2000, 1900])
    is_fixed = year_first | ~np.isnan(named_month)
    swapped = np.where(is_fixed, middle, outer), np.where(is_fixed, outer, middle)
    time = _time_of_day(parts)
    is_time_alone = np.isnan(first) & ~np.isnan(time)
    readings = []
    for month, day in (middle, outer), swapped:
        is_valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
        date = np.where(is_valid, year * 10_000 + month * 100 + day, np.nan)
        readings.append(np.where(is_time_alone, 0, date) * DAY + np.nan_to_num(time))
    return _plausible(*readings)


def _time_of_day(parts: pa.StructArray) -> Floats:
    hour, minute, second = (_field(parts, name) for name in ("hour", "minute", "second"))
    half = _position(pc.struct_field(parts, "half"), ["am", "pm"])
    hour = np.where(np.isnan(half), hour, hour % 12 + 12 * half)
    return hour * 10_000 + minute * 100 + np.nan_to_num(second)


def _field(parts: pa.StructArray, name: str) -> Floats:
    digits = pc.struct_field(parts, name)
    return np.asarray(pc.if_else(pc.ascii_is_decimal(digits), digits, None).cast(pa.float64()))


def _position(texts: pa.Array, words: list[str]) -> Floats:
    return np.asarray(pc.index_in(texts, pa.array(words)).cast(pa.float64()))


def _plausible(one: Floats, other: Floats) -> list[Floats]:
    """Of two conventions, those that the texts do not rule out. Mixed texts rule out neither."""
    filled = [np.where(np.isnan(own), rest, own) for own, rest in ((one, other), (other, one))]
    whole = [
        values
        for values, own in zip(filled, (one, other), strict=True)
        if np.array_equal(values, own, equal_nan=True)
    ]
    plausible = whole or filled
    return plausible[:1] if np.array_equal(filled[0], filled[1], equal_nan=True) else plausible
