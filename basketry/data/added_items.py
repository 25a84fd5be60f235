"""`add_items`: columns' values as further items, and which items must not be in one set.

An added item is a *category*, which some of a basket's lines have, or a *condition*, such as a
store, which the whole basket has.
"""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s, Int64s, offsets_of
from basketry.data.grouping import BLANK, ColumnGroups, as_items, seldom_varies
from basketry.data.lines import Codes, Lines
from basketry.data.periods import by_period, column_and_period
from basketry.errors import InvalidParameterError


class AddedColumn(NamedTuple):
    name: str
    # Its `of_text` gives positions among all the selection's items, not among its own `names`.
    groups: ColumnGroups
    is_category: bool


class AddedItems(NamedTuple):
    """The baskets' own items come first, then the categories, and then the conditions."""

    first_category: int
    first_condition: int
    # The pairs that no set may hold, in both orders, as `one << 32 | other`. Sorted.
    related: Int64s

    @property
    def categories(self) -> Int64s:
        return np.arange(self.first_category, self.first_condition)

    def are_unrelated(self, offsets: Int64s, items: Codes) -> Flags:
        """By set, whether it is free of related pairs."""
        sizes = np.diff(offsets)
        set_of = np.repeat(np.arange(len(sizes)), sizes)
        is_free, related = np.ones(len(sizes), np.bool_), pa.array(self.related)
        for gap in range(1, sizes.max(initial=0)):
            at = np.flatnonzero((set_of[gap:] == set_of[:-gap]) & is_free[set_of[gap:]])
            pairs = items[at].astype(np.int64) << 32 | items[at + gap]
            is_free[set_of[at[np.asarray(pc.is_in(pairs, related))]]] = False
        return is_free

    def are_informative(self, offsets: Int64s, items: Codes) -> Flags:
        """By set, whether it is free of related pairs, and holds a product or a category."""
        has_goods = np.diff(offsets_of(items < self.first_condition)[offsets]) > 0
        return has_goods & self.are_unrelated(offsets, items)


def added_columns(
    lines: Lines, dataset_lines: Lines, requests: Sequence[str], own_names: pa.LargeStringArray
) -> list[AddedColumn]:
    """Categories first. `lines` differ from `dataset_lines` if `basket_by` regrouped them."""
    asked = dict.fromkeys(column_and_period(lines, request, "add_items") for request in requests)
    is_category = {name: _is_category(dataset_lines, name) for name, _ in asked}
    columns, first = [], len(own_names)
    for name, period in sorted(asked, key=lambda each: not is_category[each[0]]):
        if period:
            column, values, of_text = by_period(lines, name, period, "add_items")
            # The first text is the blank, so its group is that of the missing dates.
            values, of_text = values[:-1], np.where(of_text == of_text[0], BLANK, of_text)
        else:
            column, values, of_text = as_items(lines, name, "add_items")
        title = f"{name}:{period}" if period else name
        names = pc.utf8_replace_slice(values, 0, 0, f"{title}=")
        if len(taken := names.filter(pc.is_in(names, own_names))):
            raise InvalidParameterError(
                f"add_items would add {taken[0].as_py()[:100]!r}, which is an item already. Leave "
                f"out add_items={title}."
            )
        positions = np.where(of_text == BLANK, BLANK, of_text + first).astype(np.int32)
        columns.append(AddedColumn(name, ColumnGroups(column, names, positions), is_category[name]))
        first += len(names)
    return columns


def _is_category(lines: Lines, name: str) -> bool:
    """A column that only the regrouped lines have is a period of `basket_by`."""
    column = lines.columns.get(name)
    if column is None or column.per == "transaction":
        return False
    return column.per == "item" or not seldom_varies(lines, column)


def related_pairs(by_line: Sequence[Int32s], by_basket: Sequence[Int32s]) -> Int64s:
    """Items that share a line, and conditions of which one implies the other.

    Each array has one column's items, or BLANK. Items that share a line would meet far more often
    than chance has it, and a set of them would count that line's money twice.
    """
    found = [np.empty(0, np.int64)]
    for one, other in combinations(by_line, 2):
        is_filled = (one != BLANK) & (other != BLANK)
        found.append(_distinct_pairs(one[is_filled], other[is_filled]))
    for one, other in permutations(by_basket, 2):
        pairs = _distinct_pairs(one[one != BLANK], other[one != BLANK] - BLANK)
        has_one_partner = np.bincount(pairs >> 32)[pairs >> 32] == 1
        found.append(pairs[has_one_partner & (pairs.astype(np.int32) > 0)] + BLANK)
    pairs = np.concatenate(found)
    return np.sort(np.concatenate([pairs, (pairs & 0xFFFFFFFF) << 32 | pairs >> 32]))


def _distinct_pairs(one: Int32s, other: Int32s) -> Int64s:
    return np.asarray(pc.unique(one.astype(np.int64) << 32 | other))
