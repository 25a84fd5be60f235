"""The numbers of each item of a selection: its baskets, their money, and who buys it again."""

from collections.abc import Iterator, Set
from itertools import pairwise

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.cancellation import stop_if_abandoned
from basketry.data.baskets import Baskets
from basketry.data.selection import SelectedLines
from basketry.fields import Number
from basketry.results.columns import COUNT, NUMBER, VALUE_COLUMN, StoredColumn
from basketry.results.parameters import NonNegativeInt
from basketry.results.selection_table import MONEY_DIGITS, basket_values, block_weights
from basketry.sequences.visits import NO_VISIT, Visits, distinct_sorted, medians, visits_of

_WITH_MONEY = VALUE_COLUMN.only_if
_WITH_CUSTOMERS = "the data set was read with customer_column"
_WITH_DAYS = f"{_WITH_CUSTOMERS} and date_column"
# Purchases are sorted for a range of items at a time, which bounds the memory that this takes.
_MIN_ENTRIES_PER_RANGE = 2**20
_MAX_RANGES = 16

REPEAT_MEASURES = frozenset({"repeat_customers", "repeat_days"})


def _declare(**measures: tuple[pa.DataType, str, str]) -> dict[str, StoredColumn]:
    return {
        name: StoredColumn(
            kind,
            description,
            only_if,
            bound_type=NonNegativeInt if kind == COUNT else Number,
            measure=name,
            is_shown_by_default=False,
        )
        for name, (kind, description, only_if) in measures.items()
    }


ITEM_MEASURES = _declare(
    basket_value=(NUMBER, "All the money of the baskets that hold it.", _WITH_MONEY),
    attached_value=(NUMBER, "`basket_value`, less its own `value`.", _WITH_MONEY),
    alone=(COUNT, "The baskets that hold nothing else.", ""),
    customers=(COUNT, "The customers who bought it.", _WITH_CUSTOMERS),
    repeat_customers=(COUNT, "Those who bought it on two or more days.", _WITH_DAYS),
    repeat_days=(NUMBER, "The median gap between a customer's days of buying it.", _WITH_DAYS),
)


def measure_items(selected: SelectedLines, wanted: Set[str]) -> tuple[dict[str, Floats], int]:
    """Numbers for each of `item_names`, and the selection's transactions.

    The numbers are `count`, any `value`, and those wanted measures that the data set allows.
    """
    numbers, transactions = _sums(selected, wanted)
    by_present_item = {}
    if "customers" in wanted and selected.customers is not None:
        by_present_item["customers"] = _count_customers(selected)
    if wanted & REPEAT_MEASURES and (visits := visits_of(selected)):
        by_present_item |= _repeat_buying(selected.baskets, visits)
    for name, values in by_present_item.items():
        numbers[name] = np.zeros(len(selected.item_names))
        numbers[name][selected.item_positions] = values
    return numbers, transactions


def _sums(selected: SelectedLines, wanted: Set[str]) -> tuple[dict[str, Floats], int]:
    item_count, transactions = len(selected.item_names), 0
    count, alone, value, basket_value = np.zeros((4, item_count))
    wants_basket_value = bool(wanted & {"basket_value", "attached_value"})
    for block in selected.blocks(with_money=True):
        weights = block_weights(selected, block)
        transactions += int(weights.sum())
        own = selected.without_added_items(block)
        by_entry = np.repeat(weights, block.sizes)
        count += np.bincount(block.items, by_entry, item_count)
        if "alone" in wanted:
            is_alone = np.repeat(own.sizes == 1, block.sizes)
            alone += np.bincount(block.items[is_alone], by_entry[is_alone], item_count)
        if block.money is not None:
            value += np.bincount(block.items, by_entry * block.money, item_count)
        if block.money is not None and wants_basket_value:
            of_basket = np.repeat(weights * basket_values(own), block.sizes)
            basket_value += np.bincount(block.items, of_basket, item_count)

    numbers = {"count": count} | ({"alone": alone} if "alone" in wanted else {})
    if selected.lines.money:
        money = {"value": value}
        if wants_basket_value:
            money |= {"basket_value": basket_value, "attached_value": basket_value - value}
        # Adding 0 turns a rounded -0.0 into 0.0.
        numbers |= {name: sums.round(MONEY_DIGITS) + 0.0 for name, sums in money.items()}
    return numbers, transactions


def _count_customers(selected: SelectedLines) -> Floats:
    """By item of `baskets`. Each transaction without a customer counts as one."""
    baskets, customers = selected.baskets, selected.customers
    assert customers is not None
    counts = np.zeros(len(baskets.names))
    for items, positions in _entries_by_range(baskets):
        is_known = selected.has_customer[positions]
        buyers = distinct_sorted(items[is_known] << 32 | customers[positions[is_known]])
        counts += np.bincount(buyers >> 32, minlength=len(counts))
        weights = None if baskets.weights is None else baskets.weights[positions[~is_known]]
        counts += np.bincount(items[~is_known], weights, len(counts))
    return counts


def _repeat_buying(baskets: Baskets, visits: Visits) -> dict[str, Floats]:
    """By item of `baskets`. `repeat_days` is undefined where nobody bought it again."""
    item_count = len(baskets.names)
    repeat_customers, repeat_days = np.zeros(item_count), np.full(item_count, np.nan)
    for entry_items, positions in _entries_by_range(baskets):
        visit = visits.of_basket[positions]
        purchases = distinct_sorted((entry_items << 32 | visit)[visit != NO_VISIT])
        items, visit = purchases >> 32, purchases.astype(np.int32)
        is_repeat = (np.diff(items) == 0) & (np.diff(visits.customers[visit]) == 0)
        is_first_repeat = is_repeat & ~np.insert(is_repeat, 0, False)[:-1]
        repeat_customers += np.bincount(items[1:][is_first_repeat], minlength=item_count)
        gaps = np.diff(visits.days[visit])[is_repeat]
        repeated, _, median_gaps = medians(items[1:][is_repeat], gaps)
        repeat_days[repeated] = median_gaps
    return {"repeat_customers": repeat_customers, "repeat_days": repeat_days}


def _entries_by_range(baskets: Baskets) -> Iterator[tuple[Int64s, Int64s]]:
    """For each range of items in turn: the item and the basket of each of its entries."""
    step = max(_MIN_ENTRIES_PER_RANGE, len(baskets.items) // _MAX_RANGES)
    cuts = np.cumsum(baskets.baskets_per_item).searchsorted(range(step, len(baskets.items), step))
    for first, stop in pairwise(sorted({0, *cuts.tolist(), len(baskets.names)})):
        stop_if_abandoned()
        entries = np.flatnonzero((baskets.items >= first) & (baskets.items < stop))
        sizes = np.diff(entries.searchsorted(baskets.offsets))
        yield baskets.items[entries].astype(np.int64), np.repeat(np.arange(len(baskets)), sizes)
