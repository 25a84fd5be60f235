"""Grouping by a column: its values as items, and each item's commonest value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Int32s, Int64s, offsets_of, ranges
from basketry.data.column_names import find_column
from basketry.data.lines import Codes, Column, Lines
from basketry.data.names import merge_spellings
from basketry.errors import InvalidParameterError

BLANK = -1
_SAMPLED_TRANSACTIONS = 1000
# A column counts as per transaction if it varies within less than this share of them.
_MOST_VARYING_SHARE = 0.02


class ColumnGroups(NamedTuple):
    """A cell of `column` is in the group `of_text[cell]`: a position in `names`, or BLANK."""

    column: Column
    names: pa.LargeStringArray
    of_text: Int32s


def column_name(lines: Lines, name: str, parameter: str) -> str:
    """The data set's own spelling of a column that a request names."""
    if not lines.columns:
        raise InvalidParameterError(
            f"{parameter} names {name!r}, but this data set has no columns to select by: only "
            "which item is in which basket. Upload a file that has the column, or send a catalog "
            "with base_id.",
            columns=[],
        )
    names = list(lines.columns)
    return names[find_column(names, name, parameter)]


def as_items(lines: Lines, name: str, parameter: str) -> ColumnGroups:
    """A column's values, with their spellings merged as those of the data set's items are."""
    column = lines.columns[column_name(lines, name, parameter)]
    counts = np.zeros(len(column.texts), np.int64)
    np.add.at(counts, column.codes, 1)
    merged = merge_spellings(column.texts[1:], counts[1:], exact=lines.exact_names)
    return ColumnGroups(column, merged.names, np.insert(merged.codes, 0, BLANK))


def commonest_values(items: Codes, values: Codes, item_count: int) -> Int32s:
    """Each item's commonest value that is not BLANK; of equals, the least. BLANK if it has none."""
    pairs, counts = np.unique(
        (items.astype(np.int64) << 32 | values)[values != BLANK], return_counts=True
    )
    best = pairs[np.lexsort((-counts, pairs >> 32))]
    best = best[np.diff(best >> 32, prepend=-1) > 0]
    found = np.full(item_count, BLANK, np.int32)
    found[best >> 32] = best.astype(np.int32)
    return found


def combinations(columns: Sequence[Int32s]) -> tuple[Int32s, Int64s]:
    """Numbers the rows' distinct combinations of values, in the order in which they first occur.

    Gives each row's number, which is BLANK if any of its values is, and each number's first row.
    """
    rows = np.flatnonzero(np.all([values != BLANK for values in columns], axis=0))
    found = np.zeros(len(rows), np.int32)
    for values in columns:
        keys = pa.array(found.astype(np.int64) << 32 | values[rows])
        found = keys.dictionary_encode().indices.to_numpy()
    numbers = np.full(len(columns[0]), BLANK, np.int32)
    numbers[rows] = found
    return numbers, rows[np.diff(np.maximum.accumulate(found), prepend=-1) > 0]


def seldom_varies(lines: Lines, column: Column) -> bool:
    """Whether it is constant within nearly every transaction, allowing for a few mistakes."""
    step = max(len(lines) // _SAMPLED_TRANSACTIONS, 1)
    starts, sizes = lines.offsets[:-1:step], np.diff(lines.offsets)[::step]
    starts, sizes = starts[sizes > 1], sizes[sizes > 1]
    differs = column.codes[ranges(starts, sizes)] != np.repeat(column.codes[starts], sizes)
    varying = np.count_nonzero(np.diff(offsets_of(differs)[offsets_of(sizes)]))
    return bool(varying < _MOST_VARYING_SHARE * len(starts))
