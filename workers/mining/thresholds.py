"""How many itemsets each threshold gives. The search runs, but keeps only counts."""

import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count
from math import ceil

from app.domain.baskets import Baskets
from app.domain.kinds.ladder import Ladder, LadderParameters, Rung
from app.domain.kinds.mining import MiningParameters
from app.domain.summaries import Seconds
from workers.mining.database import ItemFacts
from workers.mining.itemsets import Miner
from workers.mining.run import Run
from workers.mining.tree import FREQUENT, OverBudgetError

_NO_BUDGET = 2**62
# Clients read a JSON number as a float.
_LARGEST_NUMBER = 10**300
_ADVICE_SECONDS = 1.5


def ladder(baskets: Baskets, parameters: LadderParameters, run: Run) -> Ladder:
    started = time.monotonic()
    miner = Miner(baskets, MiningParameters(max_length=parameters.max_length), run, ItemFacts())
    rungs, stopped_at = [], None
    for support, min_count in _thresholds(baskets.transactions):
        try:
            itemsets = _count(miner, min_count, _NO_BUDGET, started + parameters.seconds)
        except OverBudgetError:
            stopped_at = min_count
            break
        rungs.append(Rung(min_support=float(support), min_count=min_count, itemsets=itemsets))
        run.report("mine", min(1, (time.monotonic() - started) / parameters.seconds))
    return Ladder(
        transactions=baskets.transactions,
        rungs=rungs,
        stopped_at_min_count=stopped_at,
        seconds=Seconds(mine=time.monotonic() - started),
    )


def itemsets_if_few(miner: Miner, min_count: int, deadline: float | None = None) -> int | None:
    """The number of frequent itemsets, if it is within the limit and is found quickly."""
    limit, deadline = miner.run.max_itemsets, deadline or time.monotonic() + _ADVICE_SECONDS
    try:
        itemsets = _count(miner, min_count, limit, deadline) + bool(len(miner.database.required))
    except OverBudgetError:
        return None
    return itemsets if itemsets <= limit else None


def threshold_that_fits(miner: Miner) -> int | None:
    """A low `min_count` with no more frequent itemsets than the limit, if one is found quickly."""
    deadline = time.monotonic() + _ADVICE_SECONDS
    failed = 1 if miner.parameters.top_k else miner.min_count
    low, high, fits = failed, int(miner.database.counts.max(initial=0)) + 1, None
    while high - low > max(1, high // 100) and time.monotonic() < deadline:
        middle = max(low + 1, int((low * high) ** 0.5))
        if itemsets_if_few(miner, middle, deadline) is None:
            low = middle
        else:
            high = fits = middle
    return fits


def _thresholds(transactions: int) -> Iterator[tuple[Fraction, int]]:
    """Supports from 0.95 to 0.05 in even steps, then 0.03, 0.02, 0.01, 0.005 and so on."""
    even = (Fraction(twentieths, 20) for twentieths in range(19, 1, -1))
    small = (Fraction(digit, 10**power) for power in count(2) for digit in (5, 3, 2, 1))
    previous = None
    for support in chain(even, small):
        min_count = max(1, ceil(support * transactions))
        if min_count != previous:
            yield support, min_count
        if min_count == 1:
            return
        previous = min_count


def _count(miner: Miner, min_count: int, budget: int, deadline: float) -> int:
    if not miner.database.frequent(min_count):
        return 0
    if time.monotonic() > deadline:
        raise OverBudgetError
    bounds = miner.bounds(min_count)._replace(target=FREQUENT, min_length=1, budget=budget)
    itemsets = miner.search(bounds).count(miner.run.threads, deadline)
    if itemsets > _LARGEST_NUMBER:
        raise OverBudgetError
    return itemsets
