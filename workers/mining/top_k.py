"""The k most frequent itemsets, by homing in on their threshold with searches on a budget."""

from dataclasses import replace
from math import exp, log

import numpy as np

from workers.mining.itemsets import Itemsets, Miner
from workers.mining.rows import END
from workers.mining.tree import CLOSED, OverBudgetError

# A search that finds this many is cheaper than another guess.
_SPARE_ITEMSETS = 20_000
_BUDGET_PER_ITEMSET = 4
_BUDGET_GROWTH = 8
# Guesses aim past k, since falling just short costs a whole search.
_AIM = 1.25


def find_top(miner: Miner, k: int) -> Itemsets:
    found = _find_enough(miner, k)
    sets = found.sets.head(k)
    listed = sets.counts[sets.sizes > 0]
    return replace(found, sets=sets, min_count=int(listed[-1]) if len(listed) else 1)


def _find_enough(miner: Miner, k: int) -> Itemsets:
    """At least k itemsets that come before all others, or all there are."""
    counts, limit = miner.database.counts, miner.run.max_itemsets
    budget = min(limit, _BUDGET_PER_ITEMSET * k + _SPARE_ITEMSETS)
    # The threshold lies between one that gives too many and one that gives too few.
    low, high = 0, len(miner.database.baskets) + 1
    known = (int(counts.max(initial=1)), 1)
    # So few items are this frequent that they make about k itemsets at the most.
    guess = int(counts[: k.bit_length()].min(initial=max(1, high - 1)))
    while True:
        try:
            found = miner.find(miner.bounds(guess, budget))
        except OverBudgetError:
            low, tried = guess, (guess, 2 * budget)
        else:
            if len(found.sets) >= k or guess == 1:
                return found
            high, tried = guess, (guess, len(found.sets))
        if high - low == 1:
            found = _shortest_ties(miner, low, k)
            if len(found.sets) >= k or low == 1:
                return found
            # The budget went on itemsets that were condensed away afterwards.
            low, high, budget = 0, low, min(limit, _BUDGET_GROWTH * budget)
        guess = _next_guess(known, tried, k, low, high)
        if tried[0] == high:
            known = tried


def _next_guess(known: tuple[int, int], tried: tuple[int, int], k: int, low: int, high: int) -> int:
    """Follow the line through two (threshold, itemsets) points, on logarithmic scales."""
    (above, fewer), (below, more) = known, tried
    guess: float = below - 2 * max(1, above - below) if more == fewer else below / 2
    if above > below and more > fewer > 0:
        guess = below * exp(log(_AIM * k / more) * log(below / above) / log(more / fewer))
    # Each guess must narrow the range by a good share, whatever the data does.
    margin = (high - low) // 8 if low else 0
    return max(low + 1 + margin, high // 8, min(int(guess), high - 1 - margin))


def _shortest_ties(miner: Miner, min_count: int, k: int) -> Itemsets:
    """Too many itemsets share this count: take them by length until there are enough."""
    limit = miner.run.max_itemsets
    longest = min(miner.parameters.max_length or END, np.diff(miner.baskets.offsets).max())
    found = None
    if miner.target != CLOSED:
        for length in range(miner.parameters.min_length, longest + 1):
            found = miner.find(miner.bounds(min_count, limit, tie_length=length))
            if len(found.sets) >= k:
                return found
    return found or miner.find(miner.bounds(min_count, limit))
