"""A table's columns by name and by position, and errors that point at them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s
from basketry.data import column_names
from basketry.data.lines import Column, Per
from basketry.data.read_options import ReadOptions
from basketry.data.values import are_ambiguous_numbers
from basketry.errors import BasketryError, UnreadableFileError
from basketry.fields import LONGEST_NAME
from basketry.kernels.threads import in_threads, threads_for
from basketry.reading.context import Reading
from basketry.reading.tables.codes import renumber_narrowly
from basketry.reading.tables.numbers_and_dates import add_decimal_mark, ask_decimal_mark
from basketry.reading.tables.table import ELEMENT_MARK, Rows, Table, in_blocks

_FILE_COLUMN_OPTIONS = (
    *("transaction_column", "item_column", "items_column", "columns", "skip_columns"),
    *("quantity_column", "weight_column"),
)
_FILE_OR_CATALOG_COLUMN_OPTIONS = ("label_column", "value_column", "price_column")


class KeptCells(NamedTuple):
    """A column keeps the cells of these `length` rows, which are one `per` transaction or line."""

    per: Per
    rows: Rows
    length: int


def labels(header: Sequence[str], width: int) -> list[str]:
    """What options call each column: its name, or else its position from 1."""
    if not header:
        return [str(column + 1) for column in range(width)]
    counts = Counter(header)
    names = [*header, *[""] * (width - len(header))]
    return [
        name if 0 < len(name) <= LONGEST_NAME and counts[name] == 1 else f"#{at + 1}"
        for at, name in enumerate(names)
    ]


def label(table: Table, column: int) -> str:
    return labels(table.header or (), column + 1)[column]


def _column_names(table: Table, name: str) -> list[str]:
    """The header, and the positions beyond it unless it has this name."""
    header = list(table.header or ())
    return header if name in header else header + labels(header, table.width())[len(header) :]


def find_column(table: Table, name: str, option: str) -> int:
    return column_names.find_column(_column_names(table, name), name, option, UnreadableFileError)


def matching_columns(table: Table, names: Iterable[str]) -> list[int]:
    """All the columns that these names or positions fit. A name may fit several, or none."""
    return [
        at
        for name in names
        for at in column_names.columns_by_name_or_position(_column_names(table, name), name)
    ]


def _file_column(table: Table, name: str) -> int | None:
    """The file's one column with this name, if it has one. It may be the catalogue's instead."""
    columns = matching_columns(table, [name])
    return columns[0] if len(columns) == 1 else None


def is_in_catalog(table: Table, name: str, reading: Reading) -> bool:
    catalog = reading.catalog_columns
    return bool(column_names.columns_named(catalog, name)) and not matching_columns(table, [name])


def resolve_column_options(table: Table, options: ReadOptions) -> dict[str, Any]:
    """The options that name columns, with each name written as in the file."""
    renamed: dict[str, Any] = {}
    for option in _FILE_COLUMN_OPTIONS:
        if isinstance(names := getattr(options, option), str):
            renamed[option] = label(table, find_column(table, names, option))
        elif names:
            columns = [find_column(table, name, option) for name in names]
            known = labels(table.header or (), max(columns) + 1)
            renamed[option] = [known[column] for column in dict.fromkeys(columns)]
    for option in _FILE_OR_CATALOG_COLUMN_OPTIONS:
        if (name := getattr(options, option)) and (column := _file_column(table, name)) is not None:
            renamed[option] = label(table, column)
    return renamed


def chosen_columns(table: Table, options: ReadOptions) -> Flags:
    """Which columns give items. The last entry holds for all further columns."""
    wanted = [find_column(table, name, "columns") for name in options.columns]
    skipped = [find_column(table, name, "skip_columns") for name in options.skip_columns]
    for option in "quantity_column", "weight_column", *_FILE_OR_CATALOG_COLUMN_OPTIONS:
        if (name := getattr(options, option)) and (column := _file_column(table, name)) is not None:
            skipped.append(column)
    if options.layout != "attributes":
        skipped += customer_and_date_columns(table, options)
    # A column that is not to be stored must not come back as items.
    skipped += [at for at in matching_columns(table, options.discard_columns) if at not in wanted]
    width = max([len(table.header or ()) - 1, *wanted, *skipped]) + 1
    chosen = np.full(width + 1, not wanted)
    chosen[wanted] = True
    chosen[skipped] = False
    return chosen


def customer_and_date_columns(table: Table, options: ReadOptions) -> list[int]:
    return matching_columns(table, filter(None, [options.customer_column, options.date_column]))


def each_chosen(table: Table, options: ReadOptions) -> Flags:
    """Like `chosen_columns`, with an entry for each column that the table has."""
    chosen = chosen_columns(table, options)
    return chosen[np.minimum(np.arange(table.width()), len(chosen) - 1)]


def columns_to_keep(table: Table, columns: Iterable[int], reading: Reading) -> list[int]:
    """These columns, except those that `discard_columns` names."""
    discarded = set(matching_columns(table, reading.options.discard_columns))
    kept = [column for column in columns if column not in discarded]
    reading.limits.check_unpacked(len(kept) * len(table))
    return kept


def named_columns(
    table: Table,
    columns: Sequence[int],
    cells: Iterable[Int32s],
    reading: Reading,
    pick: Callable[[Int32s], KeptCells] = lambda codes: KeptCells(
        "transaction", slice(None), len(codes)
    ),
) -> dict[str, Column]:
    """Columns as a data set keeps them. One with neither a name nor a cell is left out.

    `pick` tells which of a column's cells to keep. By default each row's is a transaction's.
    """
    header = table.header or ()
    names = labels(header, max(columns, default=0) + 1)

    def named(pair: tuple[int, Int32s]) -> tuple[int, Column]:
        per, rows, length = pick(pair[1])
        positions, firsts = renumber_narrowly(in_blocks(pair[1], rows), length, len(table.texts))
        return pair[0], Column(per, table.texts.take(firsts), positions)

    pairs = zip(columns, cells, strict=True)
    threads = threads_for(len(table), reading.limits.threads)
    needs_marks = bool(columns) and are_ambiguous_numbers(table.texts).any()
    return {
        names[at]: add_decimal_mark(column, at, reading) if needs_marks else column
        for batch in iter(lambda: list(islice(pairs, 4 * threads)), [])
        for at, column in in_threads(named, batch, threads)
        if len(column.texts) > 1 or any(header[at : at + 1])
    }


def ask_mark_of_cells(table: Table, column: int, rows: Flags, reading: Reading) -> BasketryError:
    """The question about these rows' cells in a column, which could have either decimal mark."""
    texts, _ = table.take(rows).values(column)
    name, number = label(table, column), table.row_number(rows.argmax())
    doubt = f"Row {number} has {texts[1].as_py()!r} in the column {name!r}"
    question = ask_decimal_mark(doubt, texts, reading.options)
    question.extra |= {"row": number, "column": name}
    return question


def cell_error(table: Table, column: int, rows: Flags, problem: str) -> BasketryError:
    """An error about the first of these rows' cells in a column."""
    row = int(rows.argmax())
    text = table.texts[table.take(slice(row, row + 1)).column(column)[0]].as_py()
    text = text.replace(ELEMENT_MARK, ", ").removeprefix(", ")
    name, number = label(table, column), table.row_number(row)
    return UnreadableFileError(
        f"Row {number} has {text[:80]!r} in the column {name!r}, {problem}.",
        row=number,
        column=name,
    )
