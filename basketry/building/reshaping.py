"""Taking a subset of a data set's lines, and storing its columns compactly."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.arrays import Flags, Int64s, offsets_of, ranges
from basketry.data.lines import BLOCK_LINES, Codes, Column, Lines, translate
from basketry.data.selection import SelectedLines
from basketry.reading.profiling import count_distinct_items


def per_line(lines: Lines, column: Column) -> Codes:
    if column.per == "transaction":
        return np.repeat(column.codes, np.diff(lines.offsets))
    return translate(lines.items, column.codes) if column.per == "item" else column.codes


def subset(
    lines: Lines, transactions: Int64s, kept: Int64s, counts: Int64s, unchanged: int = 0
) -> Lines:
    """The first `unchanged` transactions, then these, with `counts` each of the `kept` lines."""

    def of_transactions(values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([values[:unchanged], values.take(transactions)])

    def of_lines(values: Codes) -> Codes:
        return np.concatenate([values[: lines.offsets[unchanged]], values.take(kept)])

    offsets = np.append(lines.offsets[:unchanged], lines.offsets[unchanged] + offsets_of(counts))
    fewer = replace(lines, offsets=offsets, items=of_lines(lines.items))
    _, item_counts = count_distinct_items(fewer)
    is_present = item_counts > 0
    take: dict[str, Callable[[Codes], Codes]] = {
        "transaction": of_transactions,
        "line": of_lines,
        "item": lambda codes: codes[is_present],
    }
    return replace(
        fewer,
        items=_close_gaps(fewer.items, is_present),
        names=lines.names.filter(is_present),
        item_counts=item_counts[is_present],
        row_numbers=of_transactions(lines.row_numbers),
        columns={
            name: without_unused_texts(replace(column, codes=take[column.per](column.codes)))
            for name, column in lines.columns.items()
        },
        weights=None if lines.weights is None else of_transactions(lines.weights),
    )


def remove_transactions(lines: Lines, is_removed: Flags) -> Lines:
    first = int(is_removed.argmax())
    later = first + np.flatnonzero(~is_removed[first:])
    counts = lines.offsets[later + 1] - lines.offsets[later]
    return subset(lines, later, ranges(lines.offsets[later], counts), counts, first)


def keep_selected(selected: SelectedLines) -> Lines:
    parts = [(each.transactions, each.lines, each.line_counts) for each in selected.blocks()]
    transactions, kept, counts = map(np.concatenate, zip(*parts, strict=True))
    return subset(selected.lines, transactions, kept, counts)


def compact_columns(lines: Lines) -> Lines:
    """Stores a column per transaction, or per item, if it never varies within one."""
    if all(column.per == "transaction" for column in lines.columns.values()):
        return lines

    def compact(column: Column) -> Column:
        if column.per != "transaction" and _is_per_transaction(lines, column):
            return replace(column, per="transaction", codes=lines.first_cells(column))
        if column.per == "line" and (codes := _by_item(lines, column.codes)) is not None:
            return replace(column, per="item", codes=codes)
        return column

    return replace(lines, columns={name: compact(each) for name, each in lines.columns.items()})


def _is_per_transaction(lines: Lines, column: Column) -> bool:
    for transactions, own in lines.blocks():
        codes = column.codes[own] if column.per == "line" else column.codes.take(lines.items[own])
        starts = lines.offsets[transactions] - own.start
        sizes = np.diff(starts, append=len(codes))
        if not sizes.all() or not np.array_equal(codes, np.repeat(codes.take(starts), sizes)):
            return False
    return True


def _by_item(lines: Lines, codes: Codes) -> Codes | None:
    """Each item's code, if all its lines have the same."""
    known = np.full(len(lines.names), -1, np.int32)
    for _, own in lines.blocks():
        items, cells = lines.items[own], codes[own]
        if len(others := np.flatnonzero(known.take(items) != cells)):
            items, cells = items[others], cells[others]
            are_new = known[items] < 0
            known[items] = cells
            if not (are_new & (known[items] == cells)).all():
                return None
    return known.astype(codes.dtype)


def without_unused_texts(column: Column) -> Column:
    """Rows that were dropped must leave no text behind, to count or to fail a filter."""
    is_used = np.zeros(len(column.texts), np.bool_)
    is_used[0] = True
    for start in range(0, len(column.codes), 16 * BLOCK_LINES):
        is_used[column.codes[start : start + 16 * BLOCK_LINES].astype(np.intp)] = True
        if is_used.all():
            return column
    texts = column.texts.filter(is_used)
    return replace(column, texts=texts, codes=_close_gaps(column.codes, is_used))


def _close_gaps(codes: Codes, is_used: Flags) -> Codes:
    if is_used.all():
        return codes
    return translate(codes, (np.cumsum(is_used) - 1).astype(codes.dtype))
