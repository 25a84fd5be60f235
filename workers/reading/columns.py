"""Columns by name and by position, and errors that point at them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.domain.errors import BasketryError, UnreadableFileError
from app.domain.reading import ReadOptions
from workers.jit import Flags
from workers.reading.table import Table

_LISTED_COLUMNS = 30


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def labels(header: Sequence[str], width: int) -> list[str]:
    """What options call each column: its name, or else its position from 1."""
    if not header:
        return [str(column + 1) for column in range(width)]
    counts = Counter(header)
    names = [*header, *[""] * (width - len(header))]
    return [name if name and counts[name] == 1 else f"#{at + 1}" for at, name in enumerate(names)]


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_LISTED_COLUMNS])
    return shown + ", …" * (len(names) > _LISTED_COLUMNS)


def find_column(table: Table, name: str, option: str) -> int:
    header = table.header or ()
    matches = [column for column, known in enumerate(header) if known == name] or [
        column for column, known in enumerate(header) if folded(known) == folded(name)
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " or ".join(f"{option}=#{column + 1}" for column in matches[:5])
        raise UnreadableFileError(f"Several columns are named {name!r}. Send {positions}.")
    position = name.removeprefix("#")
    column = int(position) - 1 if position.isascii() and position.isdigit() else -1
    if 0 <= column < len(header) or 0 <= column < table.widths().max():
        return column
    known = (
        f"Its columns are {listing(header)}."
        if header
        else f"No header was found, so its columns are 1 to {table.widths().max()}; the first row "
        f"is {listing(list(table.take(slice(1)).rows()[0].values()))}."
    )
    raise UnreadableFileError(
        f"{option} names {name!r}, which is not a column of the file. {known}",
        columns=list(header[:_LISTED_COLUMNS]),
    )


def chosen_columns(table: Table, options: ReadOptions) -> Flags:
    """Which columns give items. The last entry holds for all further columns."""
    wanted = [find_column(table, name, "columns") for name in options.columns]
    skipped = [find_column(table, name, "skip_columns") for name in options.skip_columns]
    width = max([len(table.header or ()) - 1, *wanted, *skipped]) + 1
    chosen = np.full(width + 1, not wanted)
    chosen[wanted] = True
    chosen[skipped] = False
    return chosen


def each_chosen(table: Table, options: ReadOptions) -> Flags:
    """Like `chosen_columns`, with an entry for each column that the table has."""
    chosen = chosen_columns(table, options)
    width = max(len(table.header or ()), int(table.widths().max()))
    return chosen[np.minimum(np.arange(width), len(chosen) - 1)]


def cell_error(
    table: Table,
    column: int,
    rows: Flags,
    problem: str,
    kind: type[BasketryError] = UnreadableFileError,
) -> BasketryError:
    """An error about the first of these rows' cells in a column."""
    row = int(rows.argmax())
    text = table.texts[table.take(slice(row, row + 1)).column(column)[0]].as_py()
    label = labels(table.header or (), column + 1)[column]
    number = int(table.numbers[row])
    return kind(
        f"Row {number} has {text[:80]!r} in the column {label!r}, {problem}.",
        row=number,
        column=label,
    )
