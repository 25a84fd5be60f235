"""How many itemsets each threshold gives. The search runs, but keeps only counts."""

import time

from basketry.mining.itemsets import Miner
from basketry.mining.tree import FREQUENT, OverBudgetError

# Clients read a JSON number as a float.
_LARGEST_NUMBER = 10**300
_ADVICE_SECONDS = 1.5
_NO_BUDGET = 2**62
_LISTED_PER_SECOND = 1_000_000


def count_within_limit(miner: Miner, min_count: int, deadline: float | None = None) -> int | None:
    """The number of frequent itemsets, if it is within the limit and is found quickly."""
    limit, deadline = miner.resources.max_itemsets, deadline or time.monotonic() + _ADVICE_SECONDS
    try:
        itemsets = count_frequent(miner, min_count, limit, deadline)
    except OverBudgetError:
        return None
    if len(miner.database.required):
        itemsets += 1  # The required items alone.
    return itemsets if itemsets <= limit else None


def threshold_that_fits(miner: Miner) -> int | None:
    """A low `min_count` with no more frequent itemsets than the limit, if one is found quickly."""
    deadline = time.monotonic() + _ADVICE_SECONDS
    failed = 1 if miner.parameters.top_k else miner.min_count
    low, high, fits = failed, int(miner.database.counts.max(initial=0)) + 1, None
    while high - low > max(1, high // 100) and time.monotonic() < deadline:
        middle = max(low + 1, int((low * high) ** 0.5))
        if count_within_limit(miner, middle, deadline) is None:
            low = middle
        else:
            high = fits = middle
    return fits


def count_allowed(miner: Miner, min_count: int, deadline: float) -> int:
    """The itemsets that a job would list, which with `add_items` are not all the frequent ones."""
    if not miner.added:
        return count_frequent(miner, min_count, _NO_BUDGET, deadline)
    # They must be listed to be checked, and listing heeds no deadline.
    affordable = int((deadline - time.monotonic()) * _LISTED_PER_SECOND)
    budget = min(affordable, miner.resources.max_itemsets)
    if count_frequent(miner, min_count, _NO_BUDGET, deadline) > max(budget, 0):
        raise OverBudgetError
    # As in `count_frequent`, the required items alone are left out.
    return len(miner.find(miner.bounds(min_count)._replace(min_length=1)).sets)


def count_frequent(miner: Miner, min_count: int, budget: int, deadline: float) -> int:
    if not miner.database.frequent(min_count):
        return 0
    if time.monotonic() > deadline:
        raise OverBudgetError
    bounds = miner.bounds(min_count)._replace(target=FREQUENT, min_length=1, budget=budget)
    itemsets = miner.search(bounds).count(miner.resources.threads, deadline)
    if itemsets > _LARGEST_NUMBER:
        raise OverBudgetError
    return itemsets
