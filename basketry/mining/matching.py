"""Matched chance: a set's count among baskets of the same size and `given` values.

A *cell* is the baskets with one size and the same `given` values. An item's *group* is the baskets
with the same number of other items: those of a cell that hold the item, and those of the next
smaller cell that lack it. Where sizes do not vary, a group is a cell.
"""

from math import log
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s, offsets_of
from basketry.chance.mantel_haenszel import (
    LEFT,
    RIGHT,
    TABLE_COLUMNS,
    TOTAL,
    expected_count,
    is_significant_in_groups,
)
from basketry.counting.holders import (
    HolderFinder,
    Tally,
    baskets_of_item,
    count_by_key,
    holders_of,
    keys_met,
    new_tally,
)
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel, not_inlined, returns_view
from basketry.kernels.constants import END
from basketry.kernels.memory import thread_zeros
from basketry.kernels.references import by_reference
from basketry.mining.database import BasketFacts

# The columns of a group: the cells of its baskets with and without the item; its transactions with
# the item, and in all; and the least chance of the item for a basket of the second cell.
_GROUP_COLUMNS = 5
_CELL_WITH, _CELL_WITHOUT, _WITH_ITEM, _TRANSACTIONS, _LEAST_CHANCE = range(_GROUP_COLUMNS)
# That chance is stored as a whole number of parts of this.
_CERTAIN = 1 << 30


@by_reference
class Cells(NamedTuple):
    of_basket: Int32s
    # By cell: the cell with one item fewer. Where there is none, an empty cell after the last.
    smaller: Int32s
    # As in BasketFacts. A basket has the same size with such an item as without it.
    first_condition: int = END


@by_reference
class Matcher(NamedTuple):
    # Item `i` has the groups `groups[starts[i]:stops[i]]`: those in which it occurs.
    starts: Int64s
    stops: Int64s
    groups: Int32s
    # The rest are private to one thread. By cell: a set, and the set without one item.
    whole: Tally
    rest: Tally
    # The number of items that `rest` was counted for, and then those items.
    rest_items: Int32s
    tables: Int64s


def cells_of(baskets: Baskets, facts: BasketFacts) -> Cells | None:
    """None if all the baskets are alike, so that there is nothing to match."""
    sizes = np.diff(baskets.offsets) if facts.sizes is None else facts.sizes
    keys = np.zeros(len(baskets), np.int64)
    for values in facts.given:
        keys = _encode(keys << 32 | values)[0].astype(np.int64)
    of_basket, distinct = _encode((keys << 32) + sizes)
    if len(distinct) < 2:
        return None
    step = int(sizes.min() < sizes.max())
    smaller = pc.index_in(pc.subtract(distinct, step), distinct).fill_null(len(distinct))
    return Cells(of_basket, np.array(smaller, np.int32), facts.first_condition)


def _encode(keys: Int64s) -> tuple[Int32s, pa.Array]:
    encoded = pa.array(keys).dictionary_encode()
    return np.array(encoded.indices, np.int32), encoded.dictionary


def new_matchers(baskets: Baskets, cells: Cells, finders: list[HolderFinder]) -> list[Matcher]:
    """A matcher for each finder's thread."""
    count = len(cells.smaller) + 1
    starts = offsets_of(np.minimum(np.diff(finders[0].starts) - 1, count))
    stops, groups = starts[:-1].copy(), np.empty((starts[-1], _GROUP_COLUMNS), np.int32)
    matchers = [
        Matcher(
            starts,
            stops,
            groups,
            whole=new_tally(baskets, cells.of_basket, count),
            rest=new_tally(baskets, cells.of_basket, count),
            rest_items=thread_zeros(len(finder.path), np.int32),
            tables=np.empty((count, TABLE_COLUMNS), np.int64),
        )
        for finder in finders
    ]
    totals = np.append(baskets.transactions_by(cells.of_basket), 0)
    _list_groups(matchers[0], finders[0], cells.smaller, totals, cells.first_condition)
    return matchers


@kernel
def _list_groups(
    matcher: Matcher, finder: HolderFinder, smaller: Int32s, totals: Int64s, first_condition: int
) -> None:
    counts = matcher.whole.counts
    for item in range(len(matcher.stops)):
        count_by_key(matcher.whole, baskets_of_item(finder, item))
        for cell in keys_met(matcher.whole):
            group = matcher.groups[matcher.stops[item]]
            below = smaller[cell] if item < first_condition else cell
            matcher.stops[item] += 1
            size = counts[cell] + totals[below] - counts[below]
            chance = counts[cell] / size
            if counts[below] and item < first_condition:
                # The baskets of that cell that do hold the item are in the group before.
                lowest = smaller[below]
                size_before = counts[below] + totals[lowest] - counts[lowest]
                chance = min(chance, counts[below] / size_before)
            group[_CELL_WITH], group[_CELL_WITHOUT] = cell, below
            group[_WITH_ITEM], group[_TRANSACTIONS] = counts[cell], size
            group[_LEAST_CHANCE] = int(chance * _CERTAIN)


@returns_view
def _groups_of(matcher: Matcher, item: int) -> Int32s:
    return matcher.groups[matcher.starts[item] : matcher.stops[item]]


@inlined
def _count_rest(matcher: Matcher, finder: HolderFinder, items: Int32s) -> None:
    """Fills `rest`. The search asks for the same set again for each of its extensions."""
    is_known = matcher.rest_items[0] == len(items)
    matcher.rest_items[0] = len(items)
    for position, item in enumerate(items):
        is_known &= matcher.rest_items[position + 1] == item
        matcher.rest_items[position + 1] = item
    if not is_known:
        count_by_key(matcher.rest, holders_of(finder, items))


@inlined
def least_expectation(matcher: Matcher, finder: HolderFinder, rest: Int32s, item: int) -> float:
    """A lower bound on the item's matched expectation, which needs no pass over the baskets."""
    _count_rest(matcher, finder, rest)
    groups, total = _groups_of(matcher, item), 0
    for group in range(len(groups)):
        cell = np.uint32(groups[group, _CELL_WITHOUT])
        total += matcher.rest.counts[cell] * groups[group, _LEAST_CHANCE]
    return total / _CERTAIN


@inlined
def count_whole(matcher: Matcher, finder: HolderFinder, items: Int32s) -> None:
    """Makes this the set that `matched_excess` is about."""
    count_by_key(matcher.whole, holders_of(finder, items))


@not_inlined
def matched_excess(
    matcher: Matcher,
    finder: HolderFinder,
    rest: Int32s,
    item: int,
    is_negative: bool,
    least: float,
    log_level: float,
) -> float:
    """The set's count less this item's matched expectation, or the reverse if `is_negative`.

    0 if that is not above `least`, or if chance could explain it.
    """
    _count_rest(matcher, finder, rest)
    groups, whole = _groups_of(matcher, item), matcher.whole.counts
    used = count = with_rest = 0
    for number in range(len(groups)):
        group, table = groups[number], matcher.tables[used]
        both, below = whole[group[_CELL_WITH]], group[_CELL_WITHOUT]
        table[LEFT] = both + matcher.rest.counts[below] - whole[below]
        table[RIGHT], table[TOTAL] = group[_WITH_ITEM], group[_TRANSACTIONS]
        count, with_rest = count + both, with_rest + table[LEFT]
        used += table[LEFT] > 0
    tables = matcher.tables[:used]
    excess = count - expected_count(tables)
    if is_negative:
        # Falling short with an item is exceeding chance with its absence.
        count, excess = with_rest - count, -excess
        for table in tables:
            table[RIGHT] = table[TOTAL] - table[RIGHT]
    passes = excess > least and is_significant_in_groups(count, excess, tables, log_level)
    return excess if passes else 0.0


@inlined
def superset_could_pass(
    matcher: Matcher, finder: HolderFinder, items: Int32s, least: float, log_level: float
) -> bool:
    """Whether a superset could be significant, with an excess above `least`.

    At best, it is in all the set's baskets, and its other items are never without the set's last.
    """
    _count_rest(matcher, finder, items)
    groups, excess, log_chance = _groups_of(matcher, items[-1]), 0.0, 0.0
    for number in range(len(groups)):
        group = groups[number]
        count = matcher.rest.counts[group[_CELL_WITH]]
        if count == 0:
            continue
        with_item, total = group[_WITH_ITEM], group[_TRANSACTIONS]
        excess += count * (1 - with_item / total)
        if log_chance > log_level:
            log_chance += count * log((with_item - count + 1) / (total - count + 1))
        if excess > least and log_chance <= log_level:
            return True
    return False
