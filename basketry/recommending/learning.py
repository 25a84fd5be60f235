"""Each item's best partners, weighted so that the weights of a basket's items can be added up.

Confidences cannot be added: ten items that all go with tea would each claim all of its sales. So
each purchase of an item is shared out as credit among the others in its basket, in proportion to
their weights. A rule's new weight is the credit that it earned for each chance that it had. This
is expectation-maximisation, for a model in which one item of a basket leads to the next.

Each consequent is learnt apart from the others, so no table of all pairs is ever held.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.arrays import Floats, Int32s, Int64s, UInt32s, offsets_of
from basketry.data.baskets import Baskets, count_items
from basketry.kernels.compiling import inlined, kernel, returns_view
from basketry.kernels.intrinsics.arrays import PREFETCH_DISTANCE, prefetch, unchecked_slice
from basketry.kernels.intrinsics.scalars import fetch_add
from basketry.kernels.sets import Sets
from basketry.kernels.threads import in_threads, threads_for
from basketry.recommending.partners import (
    Partners,
    count_customers,
    may_pair,
    merge,
    new_partners,
    offer,
)

# Further rounds fit the baskets at hand better, and later baskets worse.
_ROUNDS = 2
# A prior: every rule starts with this many failed chances, so a coincidence weighs little.
_PRIOR_FAILURES = 20.0
# Each thread keeps its own copy of the partners.
_MAX_THREADS = 8


class _TrainingData(NamedTuple):
    offsets: Int64s
    items: Int32s
    # By basket: the transactions that it stands for. Empty if that is one each.
    copies: Int64s
    # The baskets of two or more that hold item `i` are `holders[starts[i]:starts[i + 1]]`.
    starts: Int64s
    holders: Int32s
    # By item: the transactions that those baskets stand for.
    transactions: Int64s
    # As for `may_pair`.
    groups: Int32s


class _ConsequentRules(NamedTuple):
    """The rules for one consequent, numbered in order of appearance to keep them compact."""

    # By item: one more than the number of its rule, or 0.
    numbers: Int32s
    # The consequent's baskets, each as its number of other items and then their rules.
    baskets: UInt32s
    # The rest are by rule.
    antecedents: Int32s
    counts: Int32s
    chances: Floats
    credits: Floats
    weights: Floats


class Learner:
    def __init__(
        self, baskets: Baskets, customers: Int32s | None, groups: Int32s, offered: int | None = None
    ) -> None:
        """With `offered`, only that many of the first items are consequents."""
        self._baskets, self._customers, items = baskets, customers, len(baskets.names)
        holders, cooccurrences = np.zeros((2, items), np.int64)
        _count_cooccurrences(baskets.offsets, baskets.items, holders, cooccurrences)
        self._max_partners = np.minimum(cooccurrences, items - 1)
        starts = offsets_of(holders)
        self._data = _TrainingData(
            baskets.offsets,
            baskets.items,
            copies=np.empty(0, np.int64) if baskets.weights is None else baskets.weights,
            starts=starts,
            holders=np.empty(starts[-1], np.int32),
            transactions=holders if baskets.weights is None else _weighted_holders(baskets),
            groups=groups,
        )
        _list_holders(self._data, starts.copy())
        # Common items are the likeliest partners. Taken first, they are seldom pushed out again.
        self._order = np.argsort(-cooccurrences[:offered], kind="stable")
        self._max_entries = int((holders + cooccurrences).max())
        self._steps = offsets_of(cooccurrences[self._order])

    def max_possible_rules(self, per_item: int) -> int:
        return int(np.minimum(self._max_partners, per_item).sum())

    def learn(self, per_item: int, threads: int, report: Callable[[float], None]) -> Partners:
        offsets = offsets_of(np.minimum(self._max_partners, per_item))
        items = len(self._max_partners)
        taken = np.zeros(1, np.int64)

        def learn_in_thread(_: int) -> Partners:
            partners = new_partners(offsets)
            numbers, antecedents, pair_counts = np.zeros((3, items), np.int32)
            baskets = np.empty(self._max_entries, np.uint32)
            rules = _ConsequentRules(
                numbers, baskets, antecedents, pair_counts, *np.zeros((3, items))
            )
            _learn(self._data, self._order, taken, rules, partners)
            return partners

        def report_progress() -> None:
            report(self._steps[min(taken[0], len(self._order))] / max(self._steps[-1], 1))

        threads = threads_for(int(self._steps[-1]), min(threads, _MAX_THREADS))
        partners, *others = in_threads(learn_in_thread, range(threads), threads, report_progress)
        for other in others:
            merge(partners, other)
        return partners

    def customers_of(self, partners: Partners) -> Int32s | None:
        """By place, the customers who bought both items together."""
        if self._customers is None:
            return None
        baskets = Sets(self._baskets.offsets, self._baskets.items)
        return count_customers(partners, baskets, self._customers)


def _weighted_holders(baskets: Baskets) -> Int64s:
    """By item: the transactions that hold it and another item."""
    assert baskets.weights is not None
    sizes = np.diff(baskets.offsets)
    return count_items(baskets.items, sizes, baskets.weights * (sizes > 1), len(baskets.names))


@kernel
def _count_cooccurrences(
    offsets: Int64s, items: Int32s, holders: Int64s, cooccurrences: Int64s
) -> None:
    """For each item: the baskets that it shares with others, and how many others that makes."""
    for basket in range(len(offsets) - 1):
        others = offsets[basket + 1] - offsets[basket] - 1
        for item in items[offsets[basket] : offsets[basket + 1]]:
            holders[item] += others > 0
            cooccurrences[item] += others


@kernel
def _list_holders(data: _TrainingData, next_place: Int64s) -> None:
    for basket in range(len(data.offsets) - 1):
        items = _items_in(data, basket)
        if len(items) > 1:
            for item in items:
                data.holders[next_place[item]] = basket
                next_place[item] += 1


@kernel
def _learn(
    data: _TrainingData, order: Int64s, taken: Int64s, rules: _ConsequentRules, partners: Partners
) -> None:
    """Learns the consequents in `order` that no other thread has taken."""
    while True:
        turn = fetch_add(taken, 0, 1)
        if turn >= len(order):
            return
        consequent = order[turn]
        count = _collect_rules(data, consequent, rules)
        for rule in range(count):
            rules.weights[rule] = rules.counts[rule] / rules.chances[rule]
        for _ in range(_ROUNDS):
            _share_credit(data, consequent, rules)
            for rule in range(count):
                rules.weights[rule] *= rules.credits[rule] / rules.chances[rule]
                rules.credits[rule] = 0
        for rule in range(count):
            item = rules.antecedents[rule]
            if may_pair(data.groups, item, consequent):
                offer(partners, item, consequent, rules.counts[rule], rules.weights[rule])
            rules.numbers[item] = 0


@inlined
def _collect_rules(data: _TrainingData, consequent: int, rules: _ConsequentRules) -> int:
    """Makes the consequent's rules, and copies its baskets. Returns the number of rules.

    A basket that lacks the consequent was a whole chance to lead to it. One that holds it was only
    a part of one: nothing leads to an item that the basket has already.
    """
    count = entries = 0
    last = len(data.holders) - 1
    for at in range(data.starts[consequent], data.starts[consequent + 1]):
        prefetch(data.offsets, data.holders[min(at + 2 * PREFETCH_DISTANCE, last)])
        prefetch(data.items, data.offsets[data.holders[min(at + PREFETCH_DISTANCE, last)]])
        items = _items_in(data, data.holders[at])
        rules.baskets[entries] = len(items) - 1
        copies = _basket_weight(data, data.holders[at])
        lost = copies * (1 - 1 / (len(items) - 1))
        entries += 1
        for item in items:
            if item == consequent:
                continue
            if not rules.numbers[np.uint32(item)]:
                rules.antecedents[count], rules.counts[count] = item, 0
                rules.chances[count] = data.transactions[item] + _PRIOR_FAILURES
                count = rules.numbers[item] = count + 1
            # Unsigned indices spare the check for negative ones.
            rule = np.uint32(rules.numbers[np.uint32(item)] - 1)
            rules.baskets[np.uint64(entries)] = rule
            rules.counts[rule] += copies
            rules.chances[rule] -= lost
            entries += 1
    return count


@inlined
def _share_credit(data: _TrainingData, consequent: int, rules: _ConsequentRules) -> None:
    """Adds up each rule's shares of the baskets, for each unit of its weight."""
    at = 0
    for holder in unchecked_slice(
        data.holders, data.starts[consequent], data.starts[consequent + 1]
    ):
        basket: UInt32s = unchecked_slice(rules.baskets, at + 1, at + 1 + rules.baskets[at])
        total = 0.0
        for rule in basket:
            total += rules.weights[rule]
        share = _basket_weight(data, holder) / total
        for rule in basket:
            rules.credits[rule] += share
        at += 1 + len(basket)


@inlined
def _basket_weight(data: _TrainingData, basket: int) -> int:
    return int(data.copies[basket]) if len(data.copies) else 1


@returns_view
def _items_in(data: _TrainingData, basket: int) -> Int32s:
    return data.items[data.offsets[basket] : data.offsets[basket + 1]]
