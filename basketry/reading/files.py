"""One file to its lines: bytes, then a table, then the options that it needs, then transactions."""

import zlib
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
from basketry.reading.columns import columns_called, named_columns
from basketry.reading.context import Reading, ReadLimits, UndecidedError
from basketry.reading.formats import read_table
from basketry.reading.guessing import propose
from basketry.reading.guessing.numerals import decimals
from basketry.reading.layouts import to_lines
from basketry.reading.notation import in_time_zone
from basketry.reading.profile import describe, figures
from basketry.reading.questions import Choice, question
from basketry.reading.separators import row_syntax
from basketry.reading.table import Table
from basketry.reading.trimming import check_row_lengths, spread, trimmed, without_decimals

_MOST_PAIRINGS = 8


class FileRead(NamedTuple):
    lines: Lines
    profile: Profile
    # The columns that `discard_columns` or `where` name and the file does not have.
    lacking: frozenset[str]
    # The keys of the transactions that lost all their lines.
    dropped_keys: pa.LargeStringArray | None


def read_lines(
    upload: IO[bytes],
    options: ReadOptions,
    limits: ReadLimits,
    *,
    catalog_columns: Sequence[str] = (),
    is_one_of_several: bool = False,
) -> FileRead:
    """The caller checks `discard_columns`, and applies a `where` that names one of
    `catalog_columns` and no column of the file. One of several files may lose all its rows."""
    reading, table = Reading(options, limits, catalog_columns), None
    try:
        table = read_table(upload, reading)
        body = _body(table, reading)
    except UndecidedError as undecided:
        raise _question(undecided, upload, table, reading) from None
    named = [*options.discard_columns, *(Condition.parse(text).column for text in options.where)]
    lacking = frozenset(name for name in named if not columns_called(body, [name]))
    lines = to_lines(body, reading)
    if not is_one_of_several:
        _check_rows_are_left(lines, reading)
    profile = describe(lines, body.header or (), reading)
    return FileRead(lines, profile, lacking, reading.dropped_keys)


def read_catalog(
    upload: IO[bytes], limits: ReadLimits, decimal_mark: DecimalMark | None = None
) -> dict[str, Column]:
    """A table's columns by name, with a cell for each of its rows."""
    reading = Reading(ReadOptions(layout="attributes", decimal_mark=decimal_mark), limits)
    try:
        table = _body(read_table(upload, reading), reading)
    except UndecidedError as undecided:
        raise UnreadableFileError(
            f"{undecided.detail}. Send the catalogue as one plain table under a header."
        ) from None
    columns = list(range(table.width()))
    limits.check_unpacked(len(columns) * len(table))
    return named_columns(table, columns, table.each_column(columns), reading)


def _body(table: Table, reading: Reading) -> Table:
    """The rows of data, once `reading.found` holds every option that was left out."""
    reading.found |= reading.unsent(row_syntax(table, reading))
    table = spread(table, reading)
    reading.found |= reading.unsent(decimals(table, reading))
    table = without_decimals(table, reading)
    if (texts := in_time_zone(table.texts, reading.options)) is not table.texts:
        table = table.renamed(texts)
    reading.found |= propose(table, reading)
    table = trimmed(table, reading)
    check_row_lengths(table, reading)
    return table


def _question(
    undecided: UndecidedError, upload: IO[bytes], table: Table | None, reading: Reading
) -> BasketryError:
    faults: list[BasketryError] = []
    choices = _choices(undecided, upload, table, reading, faults)
    return question(undecided.detail, choices) if choices or not faults else faults[0]


def _choices(
    undecided: UndecidedError,
    upload: IO[bytes],
    table: Table | None,
    first: Reading,
    faults: list[BasketryError],
) -> list[Choice]:
    """The ways that work when they are sent back. One that leads to a new question gives its own.

    `table` is None if the question is what table the bytes make.
    """
    sent, by_way = first.options.model_dump(exclude_defaults=True), list[list[Choice]]()
    # Keys and items combine in many ways, of which the likeliest come first.
    unlikely = [way for way in undecided.ways if "item_column" in way][_MOST_PAIRINGS:]
    for way in undecided.ways:
        options, own = sent | way, table
        if way in unlikely or options == sent:
            continue
        try:
            reading = replace(first.trying({}), options=ReadOptions(**options))
            reading.found = {name: first.found[name] for name in first.found.keys() - options}
            if own is None:
                upload.seek(0)
                own = read_table(upload, reading)
            by_way.append([_choice(options, own, reading)])
        except UndecidedError as further:
            by_way.append(_choices(further, upload, own, reading, faults))
        except BasketryError as fault:
            faults.append(fault)
        except ValidationError:
            # A column's name can hold what an option cannot.
            continue
    # Each way's best choice comes before any way's second.
    return [choice for choices in zip_longest(*by_way) for choice in choices if choice]


def _choice(options: dict[str, Any], table: Table, reading: Reading) -> Choice:
    body = _body(table, reading)
    lines = to_lines(body.copy(), reading, keeps_columns=False)
    _check_rows_are_left(lines, reading)
    weights = () if lines.weights is None else (lines.weights,)
    outcome = [zlib.crc32(part.data) for part in (lines.offsets, lines.items, *weights)]
    shown = figures(lines)
    baskets = shown["first_baskets"], shown["transactions"], shown["basket_sizes"].mean
    return Choice(options, reading.read_as, body.header or (), *baskets, outcome)


def _check_rows_are_left(lines: Lines, reading: Reading) -> None:
    if not len(lines):
        raise UnreadableFileError(f"No row is left after {reading.emptied_by}")
