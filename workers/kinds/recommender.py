"""A recommender: a rule from each item of a selection to each of its best partners."""

from bisect import bisect_right
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from app.domain.baskets import Baskets
from app.domain.errors import LimitExceededError
from app.domain.kinds.mining import MiningParameters
from app.domain.kinds.recommender import RecommenderParameters, RecommenderSummary
from app.domain.selection import offsets_of
from workers.kinds.context import TaskContext
from workers.mining.database import constraints_of
from workers.mining.values import VALUE_COLUMNS, with_values
from workers.recommending.partners import Learner, rule_chunks

_NO_PARTNERS = (
    "No basket holds two items, so there are no rules. Check how the data set was read: each row "
    "may have been taken for a transaction."
)


def work(task: TaskContext) -> RecommenderSummary:
    parameters = cast(RecommenderParameters, task.job.parameters)
    baskets, money, per_item = task.selected.baskets, task.selected.money, parameters.per_item
    excluded = _excluded(task, parameters.exclude_items) if parameters.exclude_items else []
    with task.stage("mine"):
        learner = Learner(_without(baskets, excluded) if excluded else baskets)
        _require_room(learner, per_item, task.store.settings.max_rules)
        partners = learner.learn(per_item, task.threads, partial(task.report, "mine"))

    items = np.arange(len(baskets.names))
    chunks, optional = rule_chunks(partners, baskets.item_counts), ["weight"]
    if money is not None:
        chunks = with_values(chunks, baskets, money, items, task.threads)
        optional += VALUE_COLUMNS["rules"]
    task.put_items(items, excluded)
    task.put_table("rules", chunks, optional=optional)
    rules = sum(task.tables["rules"])
    return RecommenderSummary(
        transactions=baskets.transactions,
        items=len(items),
        items_with_partners=int(np.count_nonzero(np.diff(partners.offsets))),
        rules=rules,
        hints=[] if rules else [_NO_PARTNERS],
    )


def _excluded(task: TaskContext, names: list[str]) -> list[int]:
    asked = MiningParameters(exclude_items=names)
    constraints = constraints_of(task.selected.baskets, asked, task.item_facts)
    task.hints += constraints.hints
    return np.flatnonzero(constraints.is_excluded).tolist()


def _without(baskets: Baskets, excluded: list[int]) -> Baskets:
    stays = ~np.isin(baskets.items, excluded)
    return replace(baskets, offsets=offsets_of(stays)[baskets.offsets], items=baskets.items[stays])


def _require_room(learner: Learner, per_item: int, max_rules: int) -> None:
    if (most := learner.most_rules(per_item)) > max_rules:
        fits = bisect_right(range(1, per_item), max_rules, key=learner.most_rules)
        advice = f"Set per_item={fits}" if fits else "Select fewer items"
        raise LimitExceededError(
            f"This could make {most:,} rules, and BASKETRY_MAX_RULES is {max_rules:,}. {advice}, "
            "or raise the limit.",
            limit="BASKETRY_MAX_RULES",
        )
