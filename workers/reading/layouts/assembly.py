"""The step that every layout ends in: a table's rows become baskets of numbered items."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.domain.errors import UnreadableFileError
from app.domain.lines import Lines
from app.domain.names import Merged, merge_spellings
from app.domain.reading import MergedName
from app.kernels.jit import Int32s, Int64s, kernel
from workers.reading.context import REPORTED_ROWS, Reading
from workers.reading.table import BLANK, Table

NO_ITEM = -(1 << 30)
_LISTED = 100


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
    spellings: pa.LargeStringArray,
    reading: Reading,
    cell_numbers: Int64s | None = None,
) -> tuple[Lines, Int32s]:
    """A basket for each row, and each spelling's item. The table's cells may be overwritten.

    `cell_numbers` gives each cell's row in the file, where the table's rows are not the file's.
    """
    gathered, repeats = _gathered(table, meaning, len(spellings))
    rows, positions = gathered.repeats[:, :repeats]
    numbers = table.numbers[rows] if cell_numbers is None else cell_numbers[positions]
    reading.report("repeated_items", numbers, repeats)
    used = np.flatnonzero(gathered.counts)
    if len(table) and not len(used):
        raise UnreadableFileError("No row holds an item. Check the file, and the columns chosen.")
    spelt, counts = spellings.take(used), gathered.counts[used]
    exact = reading.read_as.names == "exact"
    merged = merge_spellings(spelt, counts, exact=exact)
    item_of = np.zeros(len(spellings), np.int32)
    item_of[used] = merged.codes
    offsets, items = gathered.offsets, gathered.items[: gathered.offsets[-1]]
    if len(merged.variants):
        # A basket may hold two spellings of one item.
        reading.merged_names = merged_names(spelt, merged)
        table = Table(offsets[:-1], offsets[1:], table.numbers, items + 1, table.texts)
        as_merged = Meaning(np.insert(item_of, 0, 0), np.zeros(1, np.int32))
        gathered, repeats = _gathered(table, as_merged, len(merged.names))
        reading.report("repeated_items", table.numbers[gathered.repeats[0, :repeats]], repeats)
        offsets, items = gathered.offsets, gathered.items[: gathered.offsets[-1]]
        item_counts = gathered.counts
    else:
        _renumber(items, item_of)
        item_counts = np.empty_like(counts)
        item_counts[merged.codes] = counts
    if 2 * len(items) < len(gathered.items):
        items = items.copy()
    return Lines(
        offsets, items, merged.names, item_counts, table.numbers, exact_names=exact
    ), item_of


def merged_names(spellings: pa.LargeStringArray, merged: Merged) -> list[MergedName]:
    """The first items that have other spellings, for a profile."""
    items = merged.codes[merged.variants]
    return [
        MergedName(
            item=merged.names[item].as_py(),
            spellings=spellings.take(merged.variants[items == item][:_LISTED]).to_pylist(),
        )
        for item in np.unique(items)[:_LISTED]
    ]


def without_repeats(lines: Lines) -> tuple[Int64s, Int32s]:
    """The offsets and items of the lines' baskets."""
    cells = np.add(lines.items, 1, dtype=np.int32)
    offsets = lines.offsets.copy()
    rows = Table(offsets[:-1], offsets[1:], lines.row_numbers, cells, lines.names)
    same = Meaning(np.arange(-1, len(lines.names), dtype=np.int32), np.zeros(1, np.int32))
    gathered, _ = _gathered(rows, same, len(lines.names))
    return gathered.offsets, gathered.items[: gathered.offsets[-1]]


def _gathered(table: Table, meaning: Meaning, item_count: int) -> tuple[_Gathered, int]:
    in_order = (table.starts[1:] >= table.stops[:-1]).all()
    gathered = _Gathered(
        offsets=np.zeros(len(table) + 1, np.int64),
        items=table.cells if in_order else np.empty((table.stops - table.starts).sum(), np.int32),
        counts=np.zeros(item_count, np.int64),
        last_rows=np.full(item_count, -1, np.int32),
        repeats=np.zeros((2, REPORTED_ROWS), np.int64),
    )
    return gathered, _gather(table.starts, table.stops, table.cells, meaning, gathered)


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
