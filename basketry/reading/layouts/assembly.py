"""The step that every layout ends in: a table's rows become baskets of numbered items."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Int32s, Int64s
from basketry.data.lines import Lines
from basketry.data.names import MergedSpellings, merge_spellings
from basketry.data.profile import MergedName
from basketry.errors import UnreadableFileError
from basketry.kernels.compiling import kernel
from basketry.kernels.intrinsics.scalars import unlikely
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.reading.context import REPORTED_ROWS, Reading
from basketry.reading.tables.codes import BLANK, recode
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Table

NO_ITEM = -(1 << 30)
ALL_COLUMNS = np.zeros(1, np.int32)
_MOST_MERGED_NAMES = 100


class CellItems(NamedTuple):
    """A cell is the item `of_text[cell] + of_column[column]`, or none if either is NO_ITEM.

    The last entry of `of_column` holds for all further columns.
    """

    of_text: Int32s
    of_column: Int32s


class DistinctItems(NamedTuple):
    """Baskets in which no item comes twice, and the number of them that hold each item.

    `repeats` has the row and the position in `cells` of the first few of `repeat_count` repeats.
    """

    offsets: Int64s
    items: Int32s
    counts: Int64s
    repeats: Int64s
    repeat_count: int


class _GatherOutput(NamedTuple):
    offsets: Int64s
    counts: Int64s
    # The last row that held each item.
    last_rows: Int32s
    repeats: Int64s


def texts_as_items(table: Table) -> CellItems:
    return CellItems(np.arange(len(table.texts), dtype=np.int32), ALL_COLUMNS)


def assemble(
    table: RowTable,
    cell_items: CellItems,
    spellings: pa.LargeStringArray,
    reading: Reading,
    cell_numbers: Callable[[Int64s], Int64s] | None = None,
) -> tuple[Lines, Int32s]:
    """A basket for each row, and each spelling's item. The table's cells may be overwritten.

    `cell_numbers` gives cells' rows in the file, where the table's rows are not the file's.
    """
    threads, exact = reading.limits.threads, reading.read_as.names == "exact"
    offsets, items, counts, (rows, positions), repeat_count = _gather_baskets(
        table, cell_items, len(spellings), threads
    )
    numbers = table.numbers[rows] if cell_numbers is None else cell_numbers(positions)
    reading.report("repeated_items", numbers, repeat_count)
    used = np.flatnonzero(counts)
    if len(table) and not len(used):
        raise UnreadableFileError("No row holds an item. Check the file, and the columns chosen.")
    used_spellings, counts = spellings.take(used), counts[used]
    merged = merge_spellings(used_spellings, counts, exact=exact)
    item_of = np.zeros(len(spellings), np.int32)
    item_of[used] = merged.codes
    recode(items, item_of, threads)
    item_counts = np.bincount(merged.codes, counts).astype(np.int64)
    lines = Lines(offsets, items, merged.names, item_counts, table.numbers, exact_names=exact)
    if len(merged.variants):
        # A basket may hold two spellings of one item.
        reading.merged_names = list_merged_names(used_spellings, merged)
        offsets, items, item_counts, (rows, _), repeat_count = without_repeats(lines, threads)
        reading.report("repeated_items", table.numbers[rows], repeat_count)
        lines = replace(lines, offsets=offsets, items=items, item_counts=item_counts)
    elif 2 * len(items) < len(table.cells):
        lines = replace(lines, items=items.copy())
    return lines, item_of


def list_merged_names(spellings: pa.LargeStringArray, merged: MergedSpellings) -> list[MergedName]:
    """The first items that have other spellings, for a profile."""
    items = merged.codes[merged.variants]
    return [
        MergedName(
            item=merged.names[item].as_py(),
            spellings=spellings.take(
                merged.variants[items == item][:_MOST_MERGED_NAMES]
            ).to_pylist(),
        )
        for item in np.unique(items)[:_MOST_MERGED_NAMES]
    ]


def without_repeats(lines: Lines, threads: int = 1) -> DistinctItems:
    cells = np.add(lines.items, 1, dtype=np.int32)
    rows = RowTable(lines.offsets[:-1], lines.offsets[1:], lines.row_numbers, cells, lines.names)
    same = CellItems(np.arange(-1, len(lines.names), dtype=np.int32), ALL_COLUMNS)
    return _gather_baskets(rows, same, len(lines.names), threads)


def _gather_baskets(
    table: RowTable, cell_items: CellItems, item_count: int, threads: int
) -> DistinctItems:
    """Each thread writes its rows' items over their cells, and then the gaps are closed."""
    if (table.starts[1:] < table.stops[:-1]).any():
        table = table.copy()
    # Each thread has a count for every item, which must be little work beside its cells.
    most = min(threads, len(table), len(table.cells) // (4 * item_count + 1))
    parts = spans(len(table), threads_for(len(table.cells), most))
    offsets, cells = np.zeros(len(table) + 1, np.int64), table.cells
    counts = np.zeros((len(parts), item_count), np.int64)

    def gather(part: int) -> tuple[int, Int64s]:
        last_rows = np.full(item_count, -1, np.int32)
        repeats = np.empty((2, REPORTED_ROWS), np.int64)
        output = _GatherOutput(offsets, counts[part], last_rows, repeats)
        count = _gather(table.starts, table.stops, cells, *parts[part], cell_items, output)
        return count, repeats[:, :count]

    repeat_counts, repeats = zip(*in_threads(gather, range(len(parts)), threads), strict=True)
    items = cells[table.starts[0] :] if len(table) else cells
    for first, last in parts[1:]:
        done, size, start = offsets[first], offsets[last], table.starts[first]
        if done != start - table.starts[0]:
            items[done : done + size] = cells[start : start + size]
        offsets[first + 1 : last + 1] += done
    return DistinctItems(
        offsets, items[: offsets[-1]], counts.sum(0), np.hstack(repeats), sum(repeat_counts)
    )


@kernel
def _gather(
    starts: Int64s,
    stops: Int64s,
    cells: Int32s,
    first: int,
    last: int,
    cell_items: CellItems,
    output: _GatherOutput,
) -> int:
    """Gathers the rows from `first` to `last`, with offsets from 0. Returns their repeats."""
    offsets, counts, last_rows, repeats = output
    of_text, of_column = cell_items
    last_column, are_alike = len(of_column) - 1, len(of_column) == 1
    items, count, repeated = cells[starts[first] if last else 0 :], 0, 0
    for row in range(first, last):
        start = starts[np.uint64(row)]
        # A cell's column is `at - origin`. A run of blanks spans more columns than cells.
        origin = start
        for at in range(start, stops[np.uint64(row)]):
            cell = cells[np.uint64(at)]
            if unlikely(cell <= BLANK):
                origin += cell
                continue
            column = 0 if are_alike else min(at - origin, last_column)
            item = of_text[np.uint32(cell)] + of_column[np.uint64(column)]
            if item < 0:
                continue
            if unlikely(last_rows[np.uint32(item)] == row):
                if repeated < REPORTED_ROWS:
                    repeats[0, repeated], repeats[1, repeated] = row, at
                repeated += 1
                continue
            last_rows[np.uint32(item)] = row
            counts[np.uint32(item)] += 1
            items[np.uint64(count)] = item
            count += 1
        offsets[np.uint64(row + 1)] = count
    return repeated
