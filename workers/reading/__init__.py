"""An uploaded file to baskets: bytes, then a table, then transactions."""

from typing import BinaryIO

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from app.domain.reading import Profile, ReadOptions
from workers.reading.context import Reading, ReadLimits
from workers.reading.detection import settle_options
from workers.reading.filters import apply_filters
from workers.reading.formats import read_table
from workers.reading.layouts import to_baskets
from workers.reading.profile import describe
from workers.reading.specimens import specimens

__all__ = ["ReadLimits", "read_baskets", "warm_up"]


def read_baskets(
    upload: BinaryIO, options: ReadOptions, limits: ReadLimits
) -> tuple[Baskets, Profile]:
    reading = Reading(options, limits)
    table = read_table(upload, reading)
    if not len(table) or len(table.texts) == 1:
        raise UnreadableFileError("The file is empty: it has no row with anything in it.")
    table = settle_options(table, reading)
    baskets = to_baskets(apply_filters(table, reading), reading)
    return baskets, describe(baskets, table.header or (), reading)


def warm_up() -> None:
    """Call every kernel and load every library, so that no job has to."""
    limits = ReadLimits(1 << 30, max_nesting=8, max_line_bytes=1 << 20, threads=1)
    for upload, options in specimens():
        read_baskets(upload, options, limits)
