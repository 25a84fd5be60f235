"""`basket_by`: new transactions, each of all the lines that share some columns' values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s, offsets_of
from basketry.data.grouping import BLANK, as_items, combinations
from basketry.data.lines import Column, Lines
from basketry.data.names import fold_names
from basketry.data.periods import by_period, column_and_period, period_column
from basketry.data.values import MISSING, is_among
from basketry.errors import InvalidParameterError


def regroup(
    lines: Lines, requests: Sequence[str], transactions: Int64s, kept: Int64s, counts: Int64s
) -> tuple[Lines, Int64s]:
    """Regroups the `kept` lines, which are `counts` each of these transactions.

    Gives the new lines, and each one's transaction among the old. The new transactions are in the
    order of their first lines. One more follows, with no line, since `Lines` is never empty.
    """
    if lines.weights is not None:
        raise InvalidParameterError(
            "basket_by cannot join weighted transactions, since each stands for several that may "
            "belong apart. Read the data set without weight_column, or leave out basket_by."
        ).with_way_out({"basket_by": None})
    keys = dict(_key(lines, request) for request in requests)
    cells = [lines.cells(key, kept, transactions, counts).astype(np.int32) for key in keys.values()]
    numbers, firsts = combinations([own + BLANK for own in cells])
    order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers == BLANK) :]
    origins = np.repeat(transactions, counts)
    row_numbers = np.append(lines.row_numbers[origins[firsts]], 0)
    kept, origins = kept[order], origins[order]

    def moved(column: Column) -> Column:
        if column.per == "item":
            return column
        codes = column.codes.take(kept if column.per == "line" else origins)
        return replace(column, per="line", codes=codes)

    columns = {name: moved(column) for name, column in lines.columns.items()}
    for (name, key), own in zip(keys.items(), cells, strict=True):
        columns[name] = replace(key, per="transaction", codes=np.append(own[firsts], 0))
    regrouped = replace(
        lines,
        offsets=offsets_of(np.bincount(numbers[order], minlength=len(firsts) + 1)),
        items=lines.items.take(kept),
        # Zeros make `SelectedLines` look for repeated items, and count them itself.
        item_counts=np.zeros(len(lines.names), np.int64),
        row_numbers=row_numbers,
        columns=columns,
        key_columns=list(keys),
        file_sizes=(),
    )
    return regrouped, origins


def _key(lines: Lines, request: str) -> tuple[str, Column]:
    """A key's name and column. Cells that belong together are equal, and the missing are blank."""
    name, period = column_and_period(lines, request, "basket_by")
    if period:
        return f"{name}:{period}", period_column(by_period(lines, name, period, "basket_by"))
    column = lines.columns[name]
    return name, replace(column, codes=_shown_spellings(lines, name).take(column.codes))


def _shown_spellings(lines: Lines, name: str) -> Int32s:
    """For each of a column's texts, the one that stands for it."""
    texts = lines.columns[name].texts
    if name in lines.key_columns and name != lines.customer_column:
        # These told transactions apart as they are written.
        return np.arange(len(texts), dtype=np.int32)
    groups = as_items(lines, name, "basket_by")
    shown = np.append(pc.index_in(groups.names, texts), 0).astype(np.int32)[groups.of_text]
    if name in (lines.customer_column, lines.date_column):
        shown[is_among(texts if lines.exact_names else fold_names(texts), MISSING)] = 0
    return shown
