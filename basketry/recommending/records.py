"""Rows as Python's dictionaries. The writers of downloads take too long to start for ten rules."""

from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

# Making and writing records holds the GIL, so many are done a few milliseconds at a time.
RECORDS_AT_ONCE = 1000


def as_records(columns: dict[str, list[Any]]) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def in_slices(length: int, step: int = RECORDS_AT_ONCE) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, length, step))
