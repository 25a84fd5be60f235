"""Taking a subset of a data set's lines, and storing its columns compactly."""

from dataclasses import replace

import numpy as np

from basketry.arrays import Int64s, offsets_of
from basketry.data.lines import Codes, Column, Lines
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines

# Most columns that vary within transactions, or within items, show it in this many lines.
_QUICK_SAMPLE = 2000


def per_line(lines: Lines, column: Column) -> Codes:
    if column.per == "transaction":
        return np.repeat(column.codes, np.diff(lines.offsets))
    return column.codes.take(lines.items) if column.per == "item" else column.codes


def subset(lines: Lines, transactions: Int64s, kept: Int64s, counts: Int64s) -> Lines:
    """These transactions, which have `counts` each of the `kept` lines."""
    items = lines.items.take(kept)
    present = np.flatnonzero(np.bincount(items, minlength=len(lines.names)))
    renumbered = np.zeros(len(lines.names), np.int32)
    renumbered[present] = np.arange(len(present))
    taken = {"transaction": transactions, "line": kept, "item": present}
    fewer = replace(
        lines,
        offsets=offsets_of(counts),
        items=renumbered.take(items),
        names=lines.names.take(present),
        # Counted below. Zeros make `SelectedLines` look for repeated items.
        item_counts=np.zeros(len(present), np.int64),
        row_numbers=lines.row_numbers[transactions],
        columns={
            name: replace(column, codes=column.codes.take(taken[column.per]))
            for name, column in lines.columns.items()
        },
        weights=None if lines.weights is None else lines.weights[transactions],
    )
    item_counts = np.zeros(len(present), np.int64)
    for block in SelectedLines(fewer, Selection()).blocks():
        item_counts += np.bincount(block.items, minlength=len(present))
    return replace(fewer, item_counts=item_counts)


def keep_selected(selected: SelectedLines) -> Lines:
    parts = [(each.transactions, each.lines, each.line_counts) for each in selected.blocks()]
    return subset(selected.lines, *map(np.concatenate, zip(*parts, strict=True)))


def compact_columns(lines: Lines) -> Lines:
    """Stores a column per transaction, or per item, if it never varies within one."""
    if not lines.columns:
        return lines
    firsts, sizes = lines.offsets[:-1], np.diff(lines.offsets)
    line_of_item = np.zeros(len(lines.names), np.int64)
    if any(column.per == "line" for column in lines.columns.values()):
        line_of_item[lines.items] = np.arange(len(lines.items))

    def compact(column: Column) -> Column:
        codes = column.codes
        if column.per == "line" and sizes.all():
            head = np.searchsorted(firsts, _QUICK_SAMPLE)
            by_transaction, by_item = codes.take(firsts), codes.take(line_of_item)
            if all(
                _starts_with(codes, np.repeat(by_transaction[:stop], sizes[:stop]))
                for stop in (head, None)
            ):
                column = replace(column, per="transaction", codes=by_transaction)
            elif all(
                _starts_with(codes, by_item.take(lines.items[:stop]))
                for stop in (_QUICK_SAMPLE, None)
            ):
                column = replace(column, per="item", codes=by_item)
        return without_unused_texts(column)

    return replace(lines, columns={name: compact(each) for name, each in lines.columns.items()})


def _starts_with(codes: Codes, start: Codes) -> bool:
    return np.array_equal(codes[: len(start)], start)


def without_unused_texts(column: Column) -> Column:
    """Rows that were dropped must leave no text behind, to count or to fail a filter."""
    is_used = np.zeros(len(column.texts), np.bool_)
    is_used[0] = is_used[column.codes] = True
    if is_used.all():
        return column
    renumbered = (np.cumsum(is_used) - 1).astype(column.codes.dtype)
    return replace(column, texts=column.texts.filter(is_used), codes=renumbered.take(column.codes))
