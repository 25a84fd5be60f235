"""The step that every layout ends in: a table's rows become baskets of numbered items."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from workers.jit import Int32s, Int64s, kernel
from workers.reading.context import REPORTED_ROWS, Reading
from workers.reading.table import BLANK, Table

NO_ITEM = -(1 << 30)


class Meaning(NamedTuple):
    """A cell is the item `of_text[cell] + of_column[column]`, or none if either is NO_ITEM.

    The last entry of `of_column` holds for all further columns.
    """

    of_text: Int32s
    of_column: Int32s


class _Gathered(NamedTuple):
    """`repeats` takes the row and the position in `cells` of the first few repeated items."""

    offsets: Int64s
    items: Int32s
    counts: Int64s
    last_rows: Int32s
    repeats: Int64s


def texts_as_items(table: Table, of_column: Int32s | None = None) -> Meaning:
    if of_column is None:
        of_column = np.zeros(1, np.int32)
    return Meaning(np.arange(len(table.texts), dtype=np.int32), of_column)


def assemble(
    table: Table,
    meaning: Meaning,
    names: pa.LargeStringArray,
    reading: Reading,
    cell_numbers: Int64s | None = None,
) -> Baskets:
    """A basket for each row. The table's cells are overwritten, to save their memory.

    `cell_numbers` gives each cell's row in the file, where the table's rows are not the file's.
    """
    in_order = (table.starts[1:] >= table.stops[:-1]).all()
    gathered = _Gathered(
        offsets=np.zeros(len(table) + 1, np.int64),
        items=table.cells if in_order else np.empty((table.stops - table.starts).sum(), np.int32),
        counts=np.zeros(len(names), np.int64),
        last_rows=np.full(len(names), -1, np.int32),
        repeats=np.zeros((2, REPORTED_ROWS), np.int64),
    )
    repeats = _gather(table.starts, table.stops, table.cells, meaning, gathered)
    rows, positions = gathered.repeats[:, :repeats]
    numbers = table.numbers[rows] if cell_numbers is None else cell_numbers[positions]
    reading.report("repeated_items", numbers, repeats)

    used = np.flatnonzero(gathered.counts)
    if not len(used):
        raise UnreadableFileError("No row holds an item. Check the file, and the columns chosen.")
    used = used[_name_order(names.take(used))]
    ranks = np.zeros(len(names), np.int32)
    ranks[used] = np.arange(len(used))
    items = gathered.items[: gathered.offsets[-1]]
    _renumber(items, ranks)
    if 2 * len(items) < len(gathered.items):
        items = items.copy()
    return Baskets(gathered.offsets, items, gathered.counts[used], names.take(used))


def _name_order(names: pa.LargeStringArray) -> Int64s:
    """By value where all are integers, and else by code point."""
    unsigned = pc.ascii_ltrim(names, "-")
    if pc.ascii_is_decimal(unsigned).false_count or pc.starts_with(names, "--").true_count:
        return np.asarray(pc.sort_indices(names))
    values = np.asarray(names.cast(pa.float64()))
    order = np.argsort(values)
    if (values[order[1:]] > values[order[:-1]]).all():
        return order
    # 7 and 007 tie, as do integers too long for a float.
    keys = pa.table({"value": values, "name": names})
    return np.asarray(pc.sort_indices(keys, [("value", "ascending"), ("name", "ascending")]))


@kernel
def _renumber(items: Int32s, ranks: Int32s) -> None:
    for at in range(len(items)):
        items[at] = ranks[np.uint32(items[at])]


@kernel
def _gather(
    starts: Int64s, stops: Int64s, cells: Int32s, meaning: Meaning, gathered: _Gathered
) -> int:
    """Returns the number of items that were repeats within their basket."""
    offsets, items, counts, last_rows, repeats = gathered
    last_column = len(meaning.of_column) - 1
    count = repeated = 0
    for row in range(len(starts)):
        column = 0
        for at in range(starts[row], stops[row]):
            cell = cells[np.uint64(at)]
            if cell <= BLANK:
                column += 1 - cell
                continue
            item = (
                meaning.of_text[np.uint32(cell)]
                + meaning.of_column[np.uint64(min(column, last_column))]
            )
            column += 1
            if item < 0:
                continue
            if last_rows[item] != row:
                last_rows[item] = row
                counts[item] += 1
                items[np.uint64(count)] = item
                count += 1
            else:
                if repeated < REPORTED_ROWS:
                    repeats[0, repeated], repeats[1, repeated] = row, at
                repeated += 1
        offsets[row + 1] = count
    return repeated
