"""An uploaded file to lines: bytes, then a table, then transactions."""

from collections.abc import Sequence
from typing import IO

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from app.domain.lines import Column, Lines
from app.domain.reading import Profile, ReadOptions
from workers.reading.columns import named_columns
from workers.reading.context import Reading, ReadLimits
from workers.reading.detection import settle_options
from workers.reading.formats import members, read_table
from workers.reading.layouts import to_lines
from workers.reading.layouts.assembly import without_repeats
from workers.reading.profile import describe, figures
from workers.reading.table import Table

__all__ = ["ReadLimits", "figures", "members", "read_catalog", "read_lines", "warm_up"]


def read_lines(
    upload: IO[bytes],
    options: ReadOptions,
    limits: ReadLimits,
    *,
    catalog_columns: Sequence[str] = (),
    may_be_empty: bool = False,
) -> tuple[Lines, Profile]:
    """A `where` or `discard_columns` that names one of `catalog_columns`, and no column of the
    file, is left to the caller. With `may_be_empty`, it is no error if every row is dropped."""
    reading = Reading(options, limits, catalog_columns)
    table = settle_options(_table(upload, reading), reading)
    lines = to_lines(table, reading)
    if not len(lines) and not may_be_empty:
        raise UnreadableFileError(f"No row is left after {reading.emptied_by}.")
    return lines, describe(lines, table.header or (), reading)


def read_baskets(
    upload: IO[bytes], options: ReadOptions, limits: ReadLimits
) -> tuple[Baskets, Profile]:
    lines, profile = read_lines(upload, options, limits)
    offsets, items = without_repeats(lines)
    return Baskets(offsets, items, lines.item_counts, lines.names), profile


def read_catalog(upload: IO[bytes], limits: ReadLimits) -> dict[str, Column]:
    """A table's columns by name, with a cell for each of its rows."""
    reading = Reading(ReadOptions(layout="attributes"), limits)
    table = settle_options(_table(upload, reading), reading)
    columns = list(range(table.width()))
    limits.check_unpacked(len(columns) * len(table))
    return named_columns(table, columns, table.each_column(columns), per_line=True)


def _table(upload: IO[bytes], reading: Reading) -> Table:
    table = read_table(upload, reading)
    if not len(table) or len(table.texts) == 1:
        raise UnreadableFileError("The file is empty: it has no row with anything in it.")
    return table


def warm_up() -> None:
    from workers.reading import warmup

    warmup.warm_up()
