"""Each item's best replacements, found from the baskets alone.

Two items replace each other if they are not bought together, but keep the same company, or the same
customers buy both. Each likeness is a cosine, and so a row of the product of two sparse matrices.
The rows are made one at a time, so no table of all pairs is ever held.
"""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from basketry.arrays import Floats, Int32s, Int64s, offsets_of
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import fetch_add
from basketry.kernels.sets import Sets
from basketry.kernels.threads import in_threads, threads_for
from basketry.recommending.partners import Partners, count_customers, may_pair, new_partners, offer
from basketry.recommending.weighted_sets import (
    WeightedSets,
    basket_weights,
    items_by_customer,
    no_weighted_sets,
)

# An item's company is this many of its partners.
_COMPANY = 50
# A partner or a candidate in this many baskets gets half its weight, since a rare one's is luck.
_HALF_TRUSTED_COUNT = 20.0
# A customer or a partner links at most this many items, so that time does not grow as the square
# of the catalogue.
_MOST_LINKED = 1000


class _Links(NamedTuple):
    """Items that are linked through something: a basket, a customer or a common partner."""

    by_item: WeightedSets
    by_link: WeightedSets


class _Sums(NamedTuple):
    """For one item: by other item, the sum over their links of the product of the two weights."""

    totals: Floats
    # The items whose totals are not 0.
    linked: Int32s


class _Evidence(NamedTuple):
    baskets: _Links
    # By item. The product of two is how often they would meet, given the sizes of their baskets.
    exposures: Floats
    company: _Links
    customers: _Links
    # The sums are how often two items would meet if each customer mixed their own at random.
    own_meetings: _Links
    trust: Floats
    groups: Int32s


class SubstituteLearner:
    def __init__(self, baskets: Baskets, customers: Int32s | None, groups: Int32s) -> None:
        """`groups` is as for `may_pair`."""
        self._items, self._has_customers = len(baskets.names), customers is not None
        weights, sizes = basket_weights(baskets), np.diff(baskets.offsets)
        by_basket = WeightedSets(baskets.offsets, baskets.items, np.repeat(weights, sizes))
        by_item = by_basket.transposed(self._items)
        meetings = np.bincount(
            baskets.items, by_basket.weights * np.repeat(sizes - 1, sizes), self._items
        )
        no_links = _Links(no_weighted_sets(self._items), no_weighted_sets(0))
        shared, own_meetings = no_links, no_links
        if customers is not None:
            shared, own_meetings = _customer_links(baskets, customers)
        self._evidence = _Evidence(
            baskets=_Links(by_item, by_basket.with_weights(np.ones(len(baskets.items)))),
            exposures=meetings / sqrt(max(meetings.sum(), 1)),
            company=no_links,
            customers=shared,
            own_meetings=own_meetings,
            trust=baskets.item_counts / (baskets.item_counts + _HALF_TRUSTED_COUNT),
            groups=groups,
        )
        # One purchase says nothing of an item's company or its customers.
        has_evidence = np.bincount(baskets.items, by_basket.weights, self._items) > 1
        self._max_partners = has_evidence * max(int(has_evidence.sum()) - 1, 0)

    def max_possible_rules(self, per_item: int) -> int:
        return int(np.minimum(self._max_partners, per_item).sum())

    def learn(self, per_item: int, threads: int, report: Callable[[float], None]) -> Partners:
        threads = threads_for(100 * len(self._evidence.baskets.by_item.codes), threads)
        taken = np.zeros(2, np.int64)

        def report_progress() -> None:
            report(min(taken.sum() / (2 * self._items), 1))

        def new_sums() -> _Sums:
            return _Sums(np.zeros(self._items), np.empty(self._items, np.int32))

        company = new_partners(offsets_of(np.minimum(self._max_partners, _COMPANY)))
        in_threads(
            lambda _: _find_company(self._evidence, taken[:1], new_sums(), company),
            range(threads),
            threads,
            report_progress,
        )
        evidence = self._evidence._replace(company=_company_links(company))
        found = new_partners(offsets_of(np.minimum(self._max_partners, per_item)))
        in_threads(
            lambda _: _find_substitutes(
                evidence, taken[1:], (new_sums(), new_sums(), new_sums()), found
            ),
            range(threads),
            threads,
            report_progress,
        )
        return found

    def customers_of(self, partners: Partners) -> Int32s | None:
        """By place, the customers who bought both items, at any time."""
        if not self._has_customers:
            return None
        offsets, items, _ = self._evidence.customers.by_link
        customers = np.arange(len(offsets) - 1, dtype=np.int32)
        return count_customers(partners, Sets(offsets, items), customers)


def _company_links(company: Partners) -> _Links:
    items = len(company.offsets) - 1
    by_item = WeightedSets(company.offsets, company.items, company.weights)
    by_item = by_item.where(by_item.weights > 0)
    lengths = np.sqrt(np.bincount(by_item.owners, by_item.weights**2, items))
    by_item = by_item.with_weights(by_item.weights / lengths[by_item.owners])
    by_partner = by_item.transposed(items)
    by_partner = by_partner.where(by_partner.is_among_heaviest(_MOST_LINKED))
    return _Links(by_item, by_partner)


def _customer_links(baskets: Baskets, customers: Int32s) -> tuple[_Links, _Links]:
    """The `customers` and `own_meetings` of the evidence."""
    items, weights, sizes = len(baskets.names), basket_weights(baskets), np.diff(baskets.offsets)
    purchases = np.bincount(customers, weights * sizes)
    pairs = np.bincount(customers, weights * sizes * (sizes - 1))
    (bought,) = items_by_customer(baskets, customers, len(purchases), weights)
    buyers = np.bincount(bought.codes, minlength=items)
    # Two items of one customer's only basket were bought together, which is no sign of a choice.
    came_again = np.bincount(customers) > 1
    bought = bought.where((buyers > 1)[bought.codes] & came_again[bought.owners])
    bought = bought.where(bought.is_among_heaviest(_MOST_LINKED))
    shared = bought.with_weights(1 / np.sqrt(buyers[bought.codes]))
    meeting_rates = np.sqrt(pairs) / np.maximum(purchases, 1)
    meetings = bought.with_weights(bought.weights * meeting_rates[bought.owners])
    meetings = meetings.where(meetings.weights > 0)
    return _Links(shared.transposed(items), shared), _Links(meetings.transposed(items), meetings)


@kernel
def _find_company(evidence: _Evidence, taken: Int64s, together: _Sums, company: Partners) -> None:
    """Weighs each partner by the standard deviations that its count is above the expected."""
    while True:
        item = fetch_add(taken, 0, 1)
        if item >= len(evidence.exposures):
            return
        for other in together.linked[: _add_links(evidence.baskets, item, together, 0)]:
            count = together.totals[other]
            together.totals[other] = 0
            expected = evidence.exposures[item] * evidence.exposures[other]
            if other != item and count > max(expected, 1):
                deviations = (count - expected) / sqrt(expected + 1)
                offer(company, item, other, int(count), deviations * evidence.trust[other])


@kernel
def _find_substitutes(
    evidence: _Evidence, taken: Int64s, sums: tuple[_Sums, _Sums, _Sums], found: Partners
) -> None:
    likeness, together, own_meetings = sums
    while True:
        item = fetch_add(taken, 0, 1)
        if item >= len(evidence.exposures):
            return
        alike = _add_links(evidence.company, item, likeness, 0)
        alike = _add_links(evidence.customers, item, likeness, alike)
        met = _add_links(evidence.baskets, item, together, 0)
        might_meet = _add_links(evidence.own_meetings, item, own_meetings, 0)
        for other in likeness.linked[:alike]:
            count = together.totals[other]
            expected = evidence.exposures[item] * evidence.exposures[other]
            expected = max(expected, own_meetings.totals[other])
            if other != item and count <= expected and may_pair(evidence.groups, item, other):
                apartness = (expected + 1) / (expected + 1 + count)
                weight = likeness.totals[other] * evidence.trust[other] * apartness
                offer(found, item, other, int(count), weight)
        _clear(likeness, alike)
        _clear(together, met)
        _clear(own_meetings, might_meet)


@inlined
def _add_links(links: _Links, item: int, sums: _Sums, count: int) -> int:
    """`count` items were linked before. Returns how many are now. All weights are above 0."""
    by_item, by_link = links
    for entry in range(by_item.offsets[item], by_item.offsets[item + 1]):
        link, weight = by_item.codes[entry], by_item.weights[entry]
        # Unsigned indices spare the check for negative ones.
        for at in range(np.uint64(by_link.offsets[link]), np.uint64(by_link.offsets[link + 1])):
            other = np.uint32(by_link.codes[at])
            if not sums.totals[other]:
                sums.linked[count] = other
                count += 1
            sums.totals[other] += weight * by_link.weights[at]
    return count


@inlined
def _clear(sums: _Sums, count: int) -> None:
    for item in sums.linked[:count]:
        sums.totals[item] = 0
