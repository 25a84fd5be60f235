"""A mining job from baskets to result tables, whole or in shards."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.arrays import Arrays, Int64s
from basketry.data.baskets import Baskets
from basketry.errors import LimitExceededError
from basketry.hints import Hint
from basketry.jobs.kinds.mining import empty_results
from basketry.mining.database import BasketFacts, ItemFacts
from basketry.mining.itemsets import Itemsets, Miner
from basketry.mining.ordered_sets import code_type
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import merge_shards, split_search
from basketry.mining.summary import MiningSummary
from basketry.mining.thresholds import threshold_that_fits
from basketry.mining.top_k import find_top
from basketry.mining.tree import OverBudgetError
from basketry.resources import Resources
from basketry.rules.findings import find_findings
from basketry.rules.making import make_rules
from basketry.summaries import Seconds

_NO_FACTS = ItemFacts()
_NO_BASKET_FACTS = BasketFacts()


@dataclass(frozen=True)
class Mined:
    summary: MiningSummary
    # The item behind each code.
    items: Int64s
    excluded: Int64s
    itemsets: Iterator[pa.RecordBatch]
    rules: Iterator[pa.RecordBatch] | None
    optional_rule_columns: list[str]


def mine(
    baskets: Baskets,
    parameters: MiningParameters,
    resources: Resources,
    facts: ItemFacts = _NO_FACTS,
    basket_facts: BasketFacts = _NO_BASKET_FACTS,
) -> Mined:
    """Runs unsplit, whatever `shards` is."""

    def find(miner: Miner) -> Itemsets:
        if parameters.top_k:
            return find_top(miner, parameters.top_k)
        return miner.find(miner.bounds(miner.min_count))

    started = time.perf_counter()
    miner = Miner(baskets, parameters, resources, facts)
    return _complete(miner, find, started, shards=1, basket_facts=basket_facts)


def can_split(parameters: MiningParameters) -> bool:
    return parameters.shards > 1 and not _obstacle_to_splitting(parameters)


def split(
    baskets: Baskets,
    parameters: MiningParameters,
    resources: Resources,
    facts: ItemFacts = _NO_FACTS,
) -> Iterator[Arrays]:
    miner = Miner(baskets, parameters, resources, facts)
    return split_search(miner.search(miner.bounds(miner.min_count)), parameters.shards)


def merge(
    baskets: Baskets,
    parameters: MiningParameters,
    found: Sequence[Arrays],
    resources: Resources,
    facts: ItemFacts = _NO_FACTS,
) -> Mined:
    def find(miner: Miner) -> Itemsets:
        return miner.finish(
            merge_shards(found, resources.max_itemsets), miner.bounds(miner.min_count)
        )

    started = time.perf_counter()
    return _complete(Miner(baskets, parameters, resources, facts), find, started, shards=len(found))


def _obstacle_to_splitting(parameters: MiningParameters) -> str | None:
    if parameters.top_k:
        return "top_k needs the whole search to find its threshold"
    if parameters.algorithm == "dhp":
        return "each of DHP's levels needs all of the one before"
    if parameters.as_published:
        return "as published, every first item needs all the rows"
    return None


def _complete(
    miner: Miner,
    find: Callable[[Miner], Itemsets],
    started: float,
    shards: int,
    basket_facts: BasketFacts = _NO_BASKET_FACTS,
) -> Mined:
    parameters, seconds = miner.parameters, Seconds()
    made = None
    if parameters.top_rules:
        # Findings come first, since their items need codes among the itemsets'.
        made = find_findings(miner, basket_facts)
        miner.extra_items = np.append(miner.extra_items, made.rules.sets.codes)
        seconds.rules = time.perf_counter() - started
    found = _within_limit(miner, find)
    seconds.mine = time.perf_counter() - started - seconds.rules
    if parameters.min_confidence is not None and not parameters.top_rules:
        made = make_rules(found, miner)
        seconds.rules = time.perf_counter() - started - seconds.mine
    rules = None if made is None else made.rules
    if rules and parameters.top_rules:
        rules = rules.recode(found.items)

    family = made and made.family
    summary = MiningSummary(
        transactions=miner.baskets.transactions,
        min_count=found.min_count,
        algorithm=miner.algorithm,
        itemsets=len(found.sets),
        rules=None if rules is None else len(rules),
        family_size=family.size if family else None,
        critical_values=family.critical_values if family else None,
        searched_length=made.searched_length if made else None,
        seconds=seconds,
        compression=found.compression,
        shards=shards,
    )
    if parameters.shards > 1 and (obstacle := _obstacle_to_splitting(parameters)):
        summary.hints.append(Hint("ran_unsplit", f"The search ran unsplit, because {obstacle}."))
    summary.hints += miner.constraints.hints
    if made and made.searched_length:
        summary.hints.append(_search_cut_short(made.searched_length))
    summary.hints += empty_results.why_empty(miner, found, made, basket_facts)
    return Mined(
        summary,
        found.items,
        miner.constraints.is_excluded.nonzero()[0],
        found.sets.chunks(),
        None if rules is None else rules.chunks(code_type(len(found.items))),
        [] if rules is None else list(rules.optional_columns),
    )


def _search_cut_short(length: int) -> Hint:
    return Hint(
        "findings_given_up",
        f"The search for findings of more than {length} items was given up after a few seconds: "
        "very many sets are frequent and few stand out. Sending top_rules, without best_effort, "
        "searches for longer.",
        {"searched_length": length},
        change={"best_effort": False},
    )


def _within_limit(miner: Miner, find: Callable[[Miner], Itemsets]) -> Itemsets:
    try:
        found = find(miner)
    except OverBudgetError:
        found = None
    # Outside the handler, so that the abandoned search's memory is free again.
    if found is None or len(found.sets) > miner.resources.max_itemsets:
        raise _too_many_itemsets(miner)
    return found


def _too_many_itemsets(miner: Miner) -> LimitExceededError:
    parameters, limit = miner.parameters, miner.resources.max_itemsets
    fits = threshold_that_fits(miner)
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
    ).with_way_out({"min_count": fits, "min_support": None, "top_k": None} if fits else None)
