"""Decides each column's decimal mark, which tells whether `1,234` is about one or a thousand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.building.labels_and_money import money_columns
from basketry.data.column_names import columns_by_name_or_position
from basketry.data.lines import Catalog, Column, Lines
from basketry.data.read_options import ReadOptions
from basketry.data.values import are_ambiguous_numbers, detect_decimal_mark, parse_numbers
from basketry.errors import InvalidParameterError
from basketry.reading.files import Source
from basketry.reading.tables.numbers_and_dates import ask_decimal_mark


def restore_marks(lines: Lines, catalog: Catalog | None) -> tuple[Lines, Catalog | None]:
    """A base's lines and catalogue, with a decimal mark on each column that needs one."""
    if catalog:
        others = [name for name in catalog.columns if name != catalog.key]
        joined = dict(zip(others, catalog.joined_to(lines), strict=True))
        columns = {
            name: _restore_mark(column, lines, joined.get(name, ""))
            for name, column in catalog.columns.items()
        }
        catalog = replace(catalog, columns=columns)
    columns = {name: _restore_mark(column, lines, name) for name, column in lines.columns.items()}
    return replace(lines, columns=columns), catalog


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
    lines: Lines, catalog: Catalog | None, read_as: ReadOptions, sent: ReadOptions
) -> tuple[Lines, Catalog | None]:
    """A base, with the sent mark in the columns that were in doubt."""
    columns = [*lines.columns.values(), *(catalog.columns.values() if catalog else ())]
    is_in_doubt = any(column.decimal_mark == "unknown" for column in columns)
    if not is_in_doubt and read_as.decimal_mark not in (None, sent.decimal_mark):
        raise InvalidParameterError(
            "decimal_mark cannot change how the base was read. Upload its files again with that "
            "option."
        )
    if catalog:
        catalog = replace(catalog, columns=_with_sent_mark(catalog.columns, sent))
    return replace(lines, columns=_with_sent_mark(lines.columns, sent)), catalog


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


def settle_catalog_marks(lines: Lines, options: ReadOptions, sent: ReadOptions) -> Lines:
    """The same for joined lines, in which only the catalogue's columns can still be in doubt."""
    return _settle("the catalogue", lines, options, sent, is_one_text_file=False)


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
