"""An uploaded file to baskets: bytes, then a table, then transactions."""

from io import BytesIO
from typing import BinaryIO

from app.domain.baskets import Baskets
from app.domain.reading import Profile, ReadOptions
from workers.reading.assembly import assemble, texts_as_items
from workers.reading.context import Reading, ReadLimits
from workers.reading.formats import read_table
from workers.reading.profile import describe

__all__ = ["ReadLimits", "read_baskets", "warm_up"]


def read_baskets(
    upload: BinaryIO, options: ReadOptions, limits: ReadLimits
) -> tuple[Baskets, Profile]:
    reading = Reading(options, limits)
    table = read_table(upload, reading)
    table = reading.drop(table, table.blank_rows(), "blank_rows")
    baskets = assemble(table, texts_as_items(table), table.texts, reading)
    return baskets, describe(baskets, (), reading)


def warm_up() -> None:
    sample = " ".join(map(str, range(3000))).encode()
    read_baskets(BytesIO(sample), ReadOptions(), ReadLimits(1 << 20, 8, 1 << 20, 1))
