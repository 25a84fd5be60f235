"""Each item's best partners, in lists of a fixed length that become a recommender's rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int32s, Int64s, ranges
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.constants import CHUNK_ROWS
from basketry.kernels.sets import Sets, group_by_key, items_of


class Partners(NamedTuple):
    """Item `i` has the places `offsets[i]:offsets[i + 1]`, best first. An empty place weighs 0."""

    offsets: Int64s
    items: Int32s
    counts: Int32s
    weights: Floats
    # By item, the weight in its last place. Most offers fail on this, and touch nothing else.
    min_weights: Floats


def new_partners(offsets: Int64s) -> Partners:
    items, counts = np.zeros((2, offsets[-1]), np.int32)
    return Partners(offsets, items, counts, np.zeros(offsets[-1]), np.zeros(len(offsets) - 1))


def rule_chunks(
    partners: Partners, item_counts: Int64s, customers: Int32s | None
) -> Iterator[pa.RecordBatch]:
    """The rows of the rules table: by antecedent, and for each the heaviest first."""
    filled = np.flatnonzero(partners.weights)
    for start in range(0, len(filled), CHUNK_ROWS):
        places = filled[start : start + CHUNK_ROWS]
        antecedents = (np.searchsorted(partners.offsets, places, "right") - 1).astype(np.int32)
        consequents = partners.items[places]
        one_each = np.arange(len(places) + 1, dtype=np.int32)
        yield pa.record_batch(
            {
                "antecedent": pa.ListArray.from_arrays(one_each, antecedents),
                "consequent": pa.ListArray.from_arrays(one_each, consequents),
                "count": partners.counts[places],
                "antecedent_count": item_counts[antecedents],
                "consequent_count": item_counts[consequents],
                "weight": partners.weights[places],
                **({} if customers is None else {"customers": customers[places]}),
            }
        )


def count_customers(partners: Partners, baskets: Sets, customers: Int32s) -> Int32s:
    """By place, the customers with a basket that holds both items. `customers` is by basket."""
    items, order = len(partners.min_weights), np.argsort(customers, kind="stable")
    sizes = np.diff(baskets.offsets)[order]
    starts, entries = group_by_key(baskets.codes[ranges(baskets.offsets[order], sizes)], items)
    holders = Sets(starts, np.repeat(order.astype(np.int32), sizes)[entries])
    counts = np.zeros(len(partners.items), np.int32)
    last_customers = np.full(len(counts), -1, np.int32)
    places = np.full(items, -1)
    _count_customers(partners, baskets, holders, customers, (places, last_customers, counts))
    return counts


@kernel
def _count_customers(
    partners: Partners,
    baskets: Sets,
    holders: Sets,
    customers: Int32s,
    tallies: tuple[Int64s, Int32s, Int32s],
) -> None:
    """Each item's `holders` are in the order of their customers."""
    places, last_customers, counts = tallies
    for item in range(len(places)):
        first = partners.offsets[item]
        for place in range(first, partners.offsets[item + 1]):
            if partners.weights[place]:
                places[partners.items[place]] = place
        for basket in items_of(holders, item):
            for other in items_of(baskets, basket):
                # An earlier item's places are all before `first`.
                place = places[np.uint32(other)]
                if place >= first and last_customers[place] != customers[basket]:
                    last_customers[place] = customers[basket]
                    counts[place] += 1


@inlined
def may_pair(groups: Int32s, item: int, other: int) -> bool:
    """`groups` has each item's value of `within`, or -1 for none. Empty allows every pair."""
    return not len(groups) or (groups[item] >= 0 and groups[item] == groups[other])


@inlined
def offer(partners: Partners, item: int, partner: int, count: int, weight: float) -> None:
    """Gives the partner its place among the item's, if it earns one. Ties go by name."""
    if not weight or weight < partners.min_weights[item]:
        return
    first, end = partners.offsets[item], partners.offsets[item + 1]
    at = end
    while at > first and (partners.weights[at - 1], partner) < (weight, partners.items[at - 1]):
        at -= 1
        if at + 1 < end:
            _place(partners, at + 1, partners.items[at], partners.counts[at], partners.weights[at])
    if at < end:
        _place(partners, at, partner, count, weight)
        partners.min_weights[item] = partners.weights[end - 1]


@inlined
def _place(partners: Partners, at: int, partner: int, count: int, weight: float) -> None:
    partners.items[at], partners.counts[at], partners.weights[at] = partner, count, weight


@kernel
def merge(partners: Partners, other: Partners) -> None:
    for item in range(len(partners.min_weights)):
        for at in range(other.offsets[item], other.offsets[item + 1]):
            offer(partners, item, other.items[at], other.counts[at], other.weights[at])
