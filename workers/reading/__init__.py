"""An uploaded file to baskets: bytes, then a table, then transactions."""

from typing import BinaryIO

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from app.domain.reading import Profile, ReadOptions
from workers.reading.context import Reading, ReadLimits
from workers.reading.formats import read_table
from workers.reading.headers import take_header
from workers.reading.layouts import to_baskets
from workers.reading.layouts.lists import spread_single_column
from workers.reading.profile import describe
from workers.reading.sample import Sample, sample_rows
from workers.reading.specimens import specimens

__all__ = ["ReadLimits", "read_baskets", "warm_up"]


def read_baskets(
    upload: BinaryIO, options: ReadOptions, limits: ReadLimits
) -> tuple[Baskets, Profile]:
    reading = Reading(options, limits)
    table = read_table(upload, reading)
    if not len(table) or len(table.texts) == 1:
        raise UnreadableFileError("The file is empty: it has no row with anything in it.")
    if table.header is None and reading.format in ("text", "excel"):
        table = spread_single_column(table, reading)
    sample = Sample(sample_rows(table))
    if table.header is None:
        body = take_header(table, sample, reading)
        sample = sample if len(body) == len(table) else Sample(sample_rows(body))
        table = body
    baskets = to_baskets(table, sample, reading)
    return baskets, describe(baskets, table.header or (), reading)


def warm_up() -> None:
    """Call every kernel and load every library, so that no job has to."""
    limits = ReadLimits(
        max_unpacked_bytes=1 << 30, max_nesting=8, max_line_bytes=1 << 20, threads=1
    )
    for upload, options in specimens():
        read_baskets(upload, options, limits)
