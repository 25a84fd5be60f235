"""Instants: dates and times that carry an offset from UTC, such as `2024-03-01 20:00:00-05:00`."""

from datetime import datetime
from email.utils import parsedate_tz
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Flags
from basketry.data.values import Datetimes
from basketry.errors import InvalidParameterError

_AFTER_MINUTES = (
    r"(?i)\d:\d\d(?:[.,](?P<fraction>\d*?)0*)?\pZ?(?:[ap]\.?\pZ?m\.?)? ?"
    r"(?P<zone>(?P<name>z|[a-z]{3,5})? ?(?:(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?)?)"
    r"(?: \([a-z ]+\))?(?: \d{4})?$"
)
_INSTANT = (
    r"(?i)\d(?: at)?[t, ]+\d\d?:\d\d[\d:.,]*\pZ?(?:[ap]\.?\pZ?m\.?)? ?"
    r"(?:z|utc|(?-i:[A-Z]{3,5})|(?:utc|gmt)? ?[-+]\d\d?(?::?\d\d)?)(?: \([a-z ]+\))?(?: \d{4})?$"
)
# A winter and a summer day, on which to ask each zone what it is called.
_SEASONS = (datetime(2024, 1, 15), datetime(2024, 7, 15))
_TEXT = pa.large_string()


@cache
def _zones_by_lower_case() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def known_time_zone(name: str) -> str:
    if zone := _zones_by_lower_case().get(name.strip().lower()):
        return zone
    raise ValueError(f"{name[:60]!r} is not a time zone; send an IANA name, such as Europe/Paris")


def are_instants(texts: pa.Array) -> Flags:
    """Which texts end as an instant does."""
    return np.asarray(pc.match_substring_regex(texts, _INSTANT))


def _abbreviations(time_zone: str) -> dict[str, int]:
    """The zone's short names, such as `PST`, with their seconds ahead of UTC."""
    moments = (day.replace(tzinfo=ZoneInfo(time_zone)) for day in _SEASONS)
    return {f"{moment:%Z}": _seconds_ahead(f"{moment:%z}") or 0 for moment in moments}


def _seconds_ahead(zone: str) -> int | None:
    """For an offset, or a name that dates in email may have: UTC's and North America's."""
    seconds = (parsedate_tz(f"1 Jan 2024 00:00 {zone}") or [None])[-1]
    return seconds if seconds or zone in ("Z", "UTC", "GMT") else None


@cache
def _unambiguous_abbreviations() -> dict[str, int]:
    pairs = {
        pair for zone in _zones_by_lower_case().values() for pair in _abbreviations(zone).items()
    }
    names = [name for name, _ in pairs]
    return {name: seconds for name, seconds in pairs if names.count(name) == 1}


def _named_offset(name: str, time_zone: str | None) -> int | None:
    """Several zones are called `CST`, so the data set's own comes first."""
    if not name:
        return None
    if time_zone and name in (own := _abbreviations(time_zone)):
        return own[name]
    seconds = _seconds_ahead(name)
    return _unambiguous_abbreviations().get(name) if seconds is None else seconds


def utc_offsets(texts: pa.Array, time_zone: str | None = None) -> NDArray[np.timedelta64]:
    """How far each text's clock is ahead of UTC, or NaT if it does not say."""
    _, _, names, signs, hours, minutes = _time_parts(texts)
    hours, minutes = (
        np.asarray(pc.utf8_lpad(digits, 2, "0").cast(pa.int64())) for digits in (hours, minutes)
    )
    seconds = np.where(np.asarray(pc.equal(signs, "-")), -60, 60) * (60 * hours + minutes)
    offsets: NDArray[np.timedelta64] = seconds.astype("timedelta64[s]")
    names = pc.dictionary_encode(pc.ascii_upper(names))
    named = [_named_offset(name, time_zone) for name in names.dictionary.to_pylist()]
    by_name = np.array(named, "timedelta64[s]").take(np.asarray(names.indices))
    return np.where(np.asarray(pc.equal(signs, "")), by_name, offsets)


def convert_time_zone(texts: pa.Array, read: Datetimes, time_zone: str) -> pa.Array:
    """The same instants on another clock. `read` is what their own clocks show.

    They keep an offset, which tells apart the two hours that look alike when clocks go back.
    """
    utc = read - utc_offsets(texts, time_zone)
    if (unknown := np.isnat(utc)).any():
        raise InvalidParameterError(
            f"The zone of {texts[int(unknown.argmax())].as_py()[:80]!r} is unknown, or is the name "
            "of several. Write its offset, as in +05:30, or leave out time_zone."
        )
    local = np.asarray(pc.local_timestamp(pa.array(utc, pa.timestamp("s", time_zone))))
    return iso_texts(texts, local, local - utc)


def iso_texts(texts: pa.Array, read: Datetimes, offsets: NDArray[np.timedelta64]) -> pa.Array:
    """The moments in ISO form, with these offsets and the texts' own fractions of a second."""
    fractions = pc.replace_substring_regex(_time_parts(texts)[0], r"^(\d)", r".\1")
    distinct, positions = np.unique(offsets, return_inverse=True)
    zones = pa.array([_offset_text(offset) for offset in distinct], _TEXT).take(positions)
    clocks = pa.array(read).cast(_TEXT)
    return pc.binary_join_element_wise(clocks, fractions, zones, pa.scalar("", _TEXT))


def _time_parts(texts: pa.Array) -> list[pa.Array]:
    parts = pc.extract_regex(texts, _AFTER_MINUTES).flatten()
    return [part.fill_null("").cast(_TEXT) for part in parts]


def _offset_text(offset: np.timedelta64) -> str:
    if np.isnat(offset):
        return ""
    seconds = int(offset.astype(np.int64))
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"
