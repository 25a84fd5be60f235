"""Instants: dates and times that carry an offset from UTC, such as `2024-03-01 20:00:00-05:00`."""

from functools import cache
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Flags
from basketry.data.values import Datetimes

_AFTER_MINUTES = (
    r"(?i)\d:\d\d(?:[.,](?P<fraction>\d*?)0*)? ?(?:[ap]m)? ?"
    r"(?P<zone>z|utc|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_INSTANT = r"(?i)\d[t, ]+\d\d?:\d\d[\d:.,]* ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)$"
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


def utc_offsets(texts: pa.Array) -> NDArray[np.timedelta64]:
    """How far each text's clock is ahead of UTC, or NaT if it does not say."""
    _, zones, signs, hours, minutes = _time_parts(texts)
    hours, minutes = (
        np.asarray(pc.utf8_lpad(digits, 2, "0").cast(pa.int64())) for digits in (hours, minutes)
    )
    seconds = np.where(np.asarray(pc.equal(signs, "-")), -60, 60) * (60 * hours + minutes)
    offsets: NDArray[np.timedelta64] = seconds.astype("timedelta64[s]")
    offsets[np.asarray(pc.equal(zones, ""))] = np.timedelta64("NaT", "s")
    return offsets


def convert_time_zone(texts: pa.Array, read: Datetimes, time_zone: str) -> pa.Array:
    """The same instants on another clock. `read` is what their own clocks show.

    They keep an offset, which tells apart the two hours that look alike when clocks go back.
    """
    utc = read - utc_offsets(texts)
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
