"""Decides each column's decimal mark, which tells whether `1,234` is about one or a thousand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.building.catalogs import joined_names
from basketry.building.labels_and_money import money_columns
from basketry.data.column_names import columns_by_name_or_position
from basketry.data.lines import Catalog, Column, Lines
from basketry.data.read_options import ReadOptions
from basketry.data.values import are_ambiguous_numbers, detect_decimal_mark, parse_numbers
from basketry.errors import InvalidParameterError
from basketry.reading.files import Source
from basketry.reading.tables.numbers_and_dates import ask_decimal_mark


def restore_marks(lines: Lines, tables: Sequence[Catalog]) -> tuple[Lines, list[Catalog]]:
    """A base's lines and joined tables, with a decimal mark on each column that needs one."""
    restored = []
    for table, names in zip(tables, joined_names(tables, lines), strict=True):
        others = [name for name in table.columns if name != table.key]
        joined = dict(zip(others, names, strict=True))
        columns = {
            name: _restore_mark(column, lines, joined.get(name, ""))
            for name, column in table.columns.items()
        }
        restored.append(replace(table, columns=columns))
    columns = {name: _restore_mark(column, lines, name) for name, column in lines.columns.items()}
    return replace(lines, columns=columns), restored


def _restore_mark(column: Column, lines: Lines, name: str) -> Column:
    """Stored format 2 has no marks, but its money tells how those columns were read."""
    if column.decimal_mark in ("point", "comma") or not are_ambiguous_numbers(column.texts).any():
        return column
    if name in lines.money and are_ambiguous_numbers(texts := lines.columns[name].texts).any():
        has_point = np.array_equal(
            np.nan_to_num(parse_numbers(texts, "point", is_money=True)[0]), lines.money[name]
        )
        return replace(column, decimal_mark="point" if has_point else "comma")
    mark = column.decimal_mark or detect_decimal_mark(column.texts)
    return replace(column, decimal_mark=mark or "unknown")


def select_columns(lines: Lines, names: Sequence[str]) -> dict[str, Column]:
    """The columns that these names or positions refer to, by their own names."""
    known = list(lines.columns)
    found = (known[at] for name in names for at in columns_by_name_or_position(known, name))
    return {name: lines.columns[name] for name in found}


def apply_sent_mark(
    lines: Lines, tables: Sequence[Catalog], read_as: ReadOptions, sent: ReadOptions
) -> tuple[Lines, list[Catalog]]:
    """A base, with the sent mark in the columns that were in doubt."""
    columns = [
        *lines.columns.values(),
        *(each for table in tables for each in table.columns.values()),
    ]
    is_in_doubt = any(column.decimal_mark == "unknown" for column in columns)
    if not is_in_doubt and read_as.decimal_mark not in (None, sent.decimal_mark):
        raise InvalidParameterError(
            "decimal_mark cannot change how the base was read. Upload its files again with that "
            "option."
        )
    marked = [replace(table, columns=_with_sent_mark(table.columns, sent)) for table in tables]
    return replace(lines, columns=_with_sent_mark(lines.columns, sent)), marked


def _with_sent_mark(columns: Mapping[str, Column], sent: ReadOptions) -> dict[str, Column]:
    return {
        name: replace(column, decimal_mark=sent.decimal_mark)
        if sent.decimal_mark and column.decimal_mark == "unknown"
        else column
        for name, column in columns.items()
    }


def settle_money_marks(source: Source, options: ReadOptions, sent: ReadOptions) -> Lines:
    """Asks about a column of money whose decimal mark its own source leaves open."""
    is_one_text_file = not source.is_base and source.profile.format == "text"
    return _settle(source.name, source.lines, options, sent, is_one_text_file)


def settle_joined_marks(lines: Lines, options: ReadOptions, sent: ReadOptions) -> Lines:
    """The same for joined lines, in which only other tables' columns can still be in doubt."""
    tables = "the catalogue or a lookup" if options.lookup_key else "the catalogue"
    return _settle(tables, lines, options, sent, is_one_text_file=False)


def _settle(
    source_name: str, lines: Lines, options: ReadOptions, sent: ReadOptions, is_one_text_file: bool
) -> Lines:
    factors = select_columns(lines, money_columns(options))
    for name, column in _with_sent_mark(factors, sent).items():
        if column.decimal_mark == "unknown":
            # A price of 2,50 tells what a quantity of 1.000 beside it is.
            together = pa.concat_arrays([each.texts for each in factors.values()])
            if is_one_text_file and (shown := detect_decimal_mark(together)):
                column = replace(column, decimal_mark=shown)
            elif (doubtful := are_ambiguous_numbers(column.texts)).any():
                example = column.texts[int(doubtful.argmax())].as_py()
                doubt = f"In {source_name}, the column {name!r} has {example!r}"
                raise ask_decimal_mark(doubt, column.texts, sent)
        factors[name] = column
    return replace(lines, columns={**lines.columns, **factors})
