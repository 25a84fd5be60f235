"""One file to its lines: bytes, then a table, then the options that it needs, then transactions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pydantic import ValidationError

from basketry.data.conditions import Condition
from basketry.data.lines import Column, Lines
from basketry.data.profile import Profile
from basketry.data.read_options import ReadOptions
from basketry.data.values import DecimalMark
from basketry.errors import BasketryError, UnreadableFileError
from basketry.reading.context import AmbiguousOptionsError, Reading, ReadLimits
from basketry.reading.formats.detection import read_table
from basketry.reading.guessing.floats import float_options
from basketry.reading.guessing.proposing import propose
from basketry.reading.guessing.separators import single_column_options
from basketry.reading.layouts import to_lines
from basketry.reading.layouts.trimming import (
    check_row_lengths,
    split_single_column,
    strip_decimals,
    trim_rows,
)
from basketry.reading.profiling import basket_statistics, describe_file
from basketry.reading.questions import MAX_CHOICES, Choice, distinct_choices, question
from basketry.reading.tables.columns import matching_columns, named_columns
from basketry.reading.tables.numbers_and_dates import in_time_zone
from basketry.reading.tables.table import Table

_MAX_TRIED_WAYS = 12


class Source(NamedTuple):
    """Lines that a data set is built from: those of one file, or of its base."""

    lines: Lines
    profile: Profile
    # The columns that `discard_columns` or `where` name and the file does not have.
    missing_columns: frozenset[str] = frozenset()
    # The keys of the transactions that lost all their lines.
    dropped_keys: pa.LargeStringArray | None = None
    # What messages call it.
    name: str = ""
    is_base: bool = False


def read_lines(
    upload: IO[bytes],
    options: ReadOptions,
    limits: ReadLimits,
    *,
    catalog_columns: Sequence[str] = (),
    is_one_of_several: bool = False,
) -> Source:
    """The caller checks `discard_columns`, and applies a `where` that names one of
    `catalog_columns` and no column of the file. One of several files may lose all its rows."""
    upload.seek(0)
    reading, table = Reading(options, limits, catalog_columns), None
    try:
        table = read_table(upload, reading)
        rows = _data_rows(table, reading)
    except AmbiguousOptionsError as undecided:
        raise _ambiguity_error(undecided, upload, table, reading) from None
    named = [*options.discard_columns, *(Condition.parse(text).column for text in options.where)]
    missing_columns = frozenset(name for name in named if not matching_columns(rows, [name]))
    lines = to_lines(rows, reading)
    if not is_one_of_several:
        _check_rows_are_left(lines, reading)
    profile = describe_file(lines, rows.header or (), reading)
    return Source(lines, profile, missing_columns, reading.dropped_keys)


def read_catalog(
    upload: IO[bytes], limits: ReadLimits, decimal_mark: DecimalMark | None = None
) -> dict[str, Column]:
    """A table's columns by name, with a cell for each of its rows."""
    reading = Reading(ReadOptions(layout="attributes", decimal_mark=decimal_mark), limits)
    try:
        table = _data_rows(read_table(upload, reading), reading)
    except AmbiguousOptionsError as undecided:
        raise UnreadableFileError(
            f"{undecided.detail}. Send it as one plain table under a header."
        ) from None
    columns = list(range(table.width()))
    limits.check_unpacked(len(columns) * len(table))
    return named_columns(table, columns, table.each_column(columns), reading)


def _data_rows(table: Table, reading: Reading) -> Table:
    """The rows of data, once `reading.found` holds every option that was left out."""
    reading.found |= reading.unsent(single_column_options(table, reading))
    table = split_single_column(table, reading)
    reading.found |= reading.unsent(float_options(table, reading))
    table = strip_decimals(table, reading)
    if (texts := in_time_zone(table.texts, reading.options)) is not table.texts:
        table = table.renamed(texts)
    reading.found |= propose(table, reading)
    table = trim_rows(table, reading)
    check_row_lengths(table, reading)
    return table


def _ambiguity_error(
    undecided: AmbiguousOptionsError, upload: IO[bytes], table: Table | None, reading: Reading
) -> BasketryError:
    faults: list[BasketryError] = []
    choices = _working_choices(undecided, upload, table, reading, faults)
    return question(undecided.detail, choices) if choices or not faults else faults[0]


def _working_choices(
    undecided: AmbiguousOptionsError,
    upload: IO[bytes],
    table: Table | None,
    first: Reading,
    faults: list[BasketryError],
) -> list[Choice]:
    """Tries each way to read the file. One that is ambiguous in turn gives several choices.

    `table` is None if the question is what table the bytes make.
    """
    sent = first.options.model_dump(exclude_defaults=True)
    by_way: list[list[Choice]] = []
    # Each way is tried on the whole file, so the search ends once there are enough choices.
    for way in undecided.ways[:_MAX_TRIED_WAYS]:
        if len(distinct_choices(choices[0] for choices in by_way if choices)) == MAX_CHOICES:
            break
        options, way_table = sent | way, table
        if options == sent:
            continue
        try:
            reading = replace(first.trying({}), options=ReadOptions(**options))
            reading.found = {name: first.found[name] for name in first.found.keys() - options}
            if way_table is None:
                upload.seek(0)
                way_table = read_table(upload, reading)
            by_way.append([_try_choice(options, way_table, reading)])
        except AmbiguousOptionsError as further:
            by_way.append(_working_choices(further, upload, way_table, reading, faults))
        except BasketryError as fault:
            faults.append(fault)
        except ValidationError:
            # A column's name can hold what an option cannot.
            continue
    # Each way's best choice comes before any way's second.
    return [choice for choices in zip_longest(*by_way) for choice in choices if choice]


def _try_choice(options: dict[str, Any], table: Table, reading: Reading) -> Choice:
    rows = _data_rows(table, reading)
    lines = to_lines(rows.copy(), reading, keeps_columns=False)
    _check_rows_are_left(lines, reading)
    statistics = basket_statistics(lines)
    baskets = (
        statistics["first_baskets"],
        statistics["transactions"],
        statistics["basket_sizes"].mean,
    )
    return Choice(options, reading.read_as, rows.header or (), *baskets)


def _check_rows_are_left(lines: Lines, reading: Reading) -> None:
    if not len(lines):
        raise reading.no_rows_error or UnreadableFileError("No row is left.")
