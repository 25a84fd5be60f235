"""A ladder: how many itemsets each threshold gives."""

import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count
from math import ceil
from typing import Annotated

from pydantic import Field

from basketry.data.baskets import Baskets
from basketry.data.parameters import Selection
from basketry.fields import Count, Documented, ItemName
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.mining.database import ItemFacts
from basketry.mining.itemsets import Miner
from basketry.mining.parameters import MiningParameters
from basketry.mining.thresholds import count_allowed
from basketry.mining.tree import OverBudgetError
from basketry.resources import Resources
from basketry.summaries import Seconds, Summary


class LadderParameters(Selection):
    seconds: Annotated[float, Field(gt=0, le=300)] = 2
    """The time budget. The ladder goes as far down as this reaches."""
    max_length: Count | None = None
    """Count only the itemsets of at most this many items."""
    must_contain: list[ItemName] = []
    """Count only the itemsets that hold all of these items. Repeatable."""
    exclude_items: list[ItemName] = []
    """Items to remove before counting. Repeatable."""


class Rung(Documented):
    min_support: float
    """The threshold as a share of the transactions."""
    min_count: int
    """The threshold as a count."""
    itemsets: int
    """The exact number of frequent itemsets at this threshold."""


class Ladder(Summary):
    rungs: list[Rung]
    """From the highest support down."""
    stopped_at_min_count: int | None
    """The first threshold that the time budget did not cover, or null if it reached a count
    of 1."""


def work(context: JobContext) -> Ladder:
    parameters = context.job.parameters
    assert isinstance(parameters, LadderParameters)
    return ladder(context.selected.baskets, parameters, context.resources, context.item_facts)


def ladder(
    baskets: Baskets,
    parameters: LadderParameters,
    resources: Resources,
    facts: ItemFacts | None = None,
) -> Ladder:
    started = time.monotonic()
    narrowing = parameters.model_dump(include={"max_length", "must_contain", "exclude_items"})
    miner = Miner(
        baskets, MiningParameters().model_copy(update=narrowing), resources, facts or ItemFacts()
    )
    rungs, stopped_at = [], None
    for support, min_count in _thresholds(baskets.transactions):
        try:
            itemsets = count_allowed(miner, min_count, started + parameters.seconds)
        except OverBudgetError:
            stopped_at = min_count
            break
        itemsets += _required_items_are_an_itemset(miner, min_count)
        rungs.append(Rung(min_support=float(support), min_count=min_count, itemsets=itemsets))
        resources.report("mine", min(1, (time.monotonic() - started) / parameters.seconds))
    return Ladder(
        transactions=baskets.transactions,
        rungs=rungs,
        hints=miner.constraints.hints,
        stopped_at_min_count=stopped_at,
        seconds=Seconds(mine=time.monotonic() - started),
    )


def _required_items_are_an_itemset(miner: Miner, min_count: int) -> bool:
    """The search counts only the sets that add something to them."""
    required, longest = len(miner.database.required), miner.parameters.max_length
    is_frequent = miner.database.baskets.transactions >= min_count
    return 0 < required <= (longest or required) and is_frequent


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


KIND = Kind(
    LadderParameters,
    Ladder,
    work=work,
    made_from="dataset",
    path_ending="/ladder",
    description="Count the itemsets at a ladder of supports, to choose a threshold before mining."
    "\n\nThis makes a job, whose `result` has the counts.",
)
