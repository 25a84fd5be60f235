"""A mining job from baskets to result tables, whole or in shards."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import pyarrow as pa

from app.domain.baskets import Baskets
from app.domain.errors import LimitExceededError
from app.domain.kinds.mining import MiningParameters, MiningSummary
from app.domain.summaries import Seconds
from workers.jit import Int64s
from workers.mining.itemsets import Itemsets, Miner
from workers.mining.rules.making import make_rules
from workers.mining.run import Run
from workers.mining.shards import Arrays, joined_tree, split_search
from workers.mining.thresholds import threshold_that_fits
from workers.mining.top_k import find_top
from workers.mining.tree import Bounds, OverBudgetError


@dataclass(frozen=True)
class Mined:
    summary: MiningSummary
    # The item behind each code.
    items: Int64s
    itemsets: Iterator[pa.RecordBatch]
    rules: Iterator[pa.RecordBatch] | None


def mine(baskets: Baskets, parameters: MiningParameters, run: Run) -> Mined:
    """Runs unsplit, whatever `shards` is."""

    def find(miner: Miner) -> Itemsets:
        if parameters.top_k:
            return find_top(miner, parameters.top_k)
        return miner.find(_bounds(miner))

    return _complete(baskets, parameters, run, find, shards=1)


def can_split(parameters: MiningParameters) -> bool:
    return parameters.shards > 1 and not _obstacle_to_splitting(parameters)


def split(baskets: Baskets, parameters: MiningParameters, run: Run) -> Iterator[Arrays]:
    miner = Miner(baskets, parameters, run)
    return split_search(miner.search(_bounds(miner)), parameters.shards)


def merge(
    baskets: Baskets, parameters: MiningParameters, found: Sequence[Arrays], run: Run
) -> Mined:
    def find(miner: Miner) -> Itemsets:
        return miner.finish(joined_tree(found, run.max_itemsets), _bounds(miner))

    return _complete(baskets, parameters, run, find, shards=len(found))


def _obstacle_to_splitting(parameters: MiningParameters) -> str | None:
    if parameters.top_k:
        return "top_k needs the whole search to find its threshold"
    if parameters.algorithm == "dhp":
        return "each of DHP's levels needs all of the one before"
    if parameters.as_published:
        return "as published, every first item needs all the rows"
    return None


def _min_count(parameters: MiningParameters, transactions: int) -> int:
    by_support = ceil(Fraction(parameters.min_support or 0) * transactions)
    return parameters.min_count or max(1, by_support)


def _bounds(miner: Miner) -> Bounds:
    return miner.bounds(_min_count(miner.parameters, len(miner.baskets)), miner.run.max_itemsets)


def _complete(
    baskets: Baskets,
    parameters: MiningParameters,
    run: Run,
    find: Callable[[Miner], Itemsets],
    shards: int,
) -> Mined:
    started = time.perf_counter()
    miner = Miner(baskets, parameters, run)
    try:
        found = find(miner)
    except OverBudgetError:
        found = None
    # Outside the handler, so that the abandoned search's memory is free again.
    if found is None or len(found.sets) > run.max_itemsets:
        raise _too_many_itemsets(miner)
    mined = time.perf_counter()
    wants_rules = parameters.min_confidence is not None
    rules = make_rules(found, baskets, parameters, run) if wants_rules else None

    summary = MiningSummary(
        transactions=len(baskets),
        min_count=found.min_count,
        algorithm=miner.algorithm,
        itemsets=len(found.sets),
        rules=None if rules is None else len(rules),
        seconds=Seconds(mine=mined - started, rules=(time.perf_counter() - mined) * wants_rules),
        compression=found.compression,
        shards=shards,
    )
    summary.hints = list(_hints(miner, summary))
    return Mined(
        summary,
        found.items,
        found.sets.chunks(),
        None if rules is None else rules.chunks(found.sets.codes.dtype),
    )


def _hints(miner: Miner, summary: MiningSummary) -> Iterator[str]:
    parameters, database = miner.parameters, miner.database
    if parameters.shards > 1 and (obstacle := _obstacle_to_splitting(parameters)):
        yield f"The search ran unsplit, because {obstacle}."
    best = len(database.baskets) if parameters.must_contain else database.counts.max(initial=0)
    if best < summary.min_count:
        which = "itemset with must_contain" if parameters.must_contain else "item"
        yield (
            f"No {which} is frequent. The best support is "
            f"{best / max(1, summary.transactions):.6g}, a count of {best}."
        )
    elif not summary.itemsets:
        yield "Some itemsets are frequent, but none of this target and length. Lower the threshold."
    elif summary.rules == 0:
        yield "No rule meets the parameters. Lower min_confidence or the threshold."


def _too_many_itemsets(miner: Miner) -> LimitExceededError:
    parameters, limit = miner.parameters, miner.run.max_itemsets
    fits = threshold_that_fits(miner, _min_count(parameters, len(miner.baskets)))
    advice = ["lower top_k"] if parameters.top_k else []
    advice.append(f"min_count={fits} fits" if fits else "a higher threshold may fit")
    advice.append("max_length caps the itemsets' length")
    if miner.algorithm == "dhp" and (parameters.target != "frequent" or parameters.min_length > 1):
        advice.append("algorithm=vbm holds only the itemsets asked for, unlike DHP")
    elif parameters.target in ("frequent", "generators"):
        advice.append("target=closed or target=maximal gives far fewer")
    return LimitExceededError(
        f"The search passed {limit:,} itemsets, the limit set by BASKETRY_MAX_ITEMSETS. "
        f"Ask for less: {'; '.join(advice)}.",
        limit="BASKETRY_MAX_ITEMSETS",
        **({"min_count_that_fits": fits} if fits else {}),
    )
