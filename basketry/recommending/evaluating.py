"""Hiding an item in each basket, and counting how often recommendations find it."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, offsets_of, ranges
from basketry.data.baskets import Baskets
from basketry.fields import Documented
from basketry.kernels.sets import Sets
from basketry.recommending.recommender import make_queries

# 2**32 divided by the golden ratio. Its multiples spread evenly, and follow no period in the data.
_STRIDE = 2654435769


class Accuracy(Documented):
    baskets: int
    """The number of baskets that an item was hidden in."""
    hit_rate: float
    """The share of them whose hidden item was suggested."""
    mrr: float
    """The mean of 1 / the hidden item's place in the list, a miss counting as 0."""
    coverage: float
    """The share of the job's items that were ever suggested."""


class HeldOutBaskets(NamedTuple):
    """Baskets that each lack one of their items, and those items, in the job's codes."""

    queries: Sets
    hidden: Int64s


def hide_items(
    baskets: Baskets, chosen: Int64s, codes: Int64s, own_sizes: Int64s
) -> HeldOutBaskets:
    """The draw depends only on a basket's position and size, so all jobs hide the same items.

    `codes` has the job's code for each item of the baskets, or -1. Only one of a basket's
    first `own_sizes` items is hidden, and never one of `add_items`.
    """
    starts = baskets.offsets[chosen]
    sizes = baskets.offsets[chosen + 1] - starts
    by_name = make_queries(sizes, baskets.items[ranges(starts, sizes)]).codes
    draws = (chosen + 1) * _STRIDE % 2**32 * own_sizes[chosen] >> 32
    hidden = offsets_of(sizes)[:-1] + draws
    return HeldOutBaskets(
        make_queries(sizes - 1, codes[np.delete(by_name, hidden)]), codes[by_name[hidden]]
    )


class HitCounter:
    """How one way to suggest has done so far."""

    def __init__(self, items: int, limit: int) -> None:
        self._baskets = 0
        self._hits_by_place = np.zeros(limit, np.int64)
        self._was_suggested = np.zeros(items, np.bool_)

    def add(self, suggested: Int32s, hidden: Int64s, weights: Int64s) -> Int64s:
        """`suggested` has a row for each basket, with -1 in its empty places. Returns the hits."""
        is_filled = suggested >= 0
        hits, places = np.nonzero(is_filled & (suggested == hidden[:, np.newaxis]))
        self._baskets += int(weights.sum())
        np.add.at(self._hits_by_place, places, weights[hits])
        self._was_suggested[suggested[is_filled]] = True
        return hits

    def accuracy(self, stocked_items: int) -> Accuracy:
        hits = self._hits_by_place
        return Accuracy(
            baskets=self._baskets,
            hit_rate=hits.sum() / self._baskets,
            mrr=(hits / np.arange(1, len(hits) + 1)).sum() / self._baskets,
            coverage=self._was_suggested.sum() / max(stocked_items, 1),
        )


def mcnemar_p_value(wins: int, losses: int) -> float:
    """The exact two-sided test, on the baskets that only one of two ways to suggest got right."""
    trials = wins + losses
    counts = np.arange(1, min(wins, losses) + 1)
    log_binomials = np.append(0, np.cumsum(np.log((trials - counts + 1) / counts)))
    return min(1, 2 * float(np.exp(log_binomials - trials * np.log(2)).sum()))
