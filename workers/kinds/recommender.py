"""A recommender: a rule from each item of a selection to each of its best partners."""

from bisect import bisect_right
from functools import partial
from typing import cast

import numpy as np

from app.domain.errors import LimitExceededError
from app.domain.kinds.recommender import RecommenderParameters, RecommenderSummary
from workers.kinds.context import TaskContext
from workers.mining.values import VALUE_COLUMNS, with_values
from workers.recommending.partners import Learner, rule_chunks

_NO_PARTNERS = (
    "No basket holds two items, so there are no rules. Check how the data set was read: each row "
    "may have been taken for a transaction."
)


def work(task: TaskContext) -> RecommenderSummary:
    per_item = cast(RecommenderParameters, task.job.parameters).per_item
    baskets, money = task.selected.baskets, task.selected.money
    with task.stage("mine"):
        learner = Learner(baskets)
        _require_room(learner, per_item, task.store.settings.max_rules)
        partners = learner.learn(per_item, task.threads, partial(task.report, "mine"))

    items = np.arange(len(baskets.names))
    chunks, optional = rule_chunks(partners, baskets.item_counts), ["weight"]
    if money is not None:
        chunks = with_values(chunks, baskets, money, items, task.threads)
        optional += VALUE_COLUMNS["rules"]
    task.put_items(items)
    task.put_table("rules", chunks, optional=optional)
    rules = sum(task.tables["rules"])
    return RecommenderSummary(
        transactions=len(baskets),
        items=len(items),
        items_with_partners=int(np.count_nonzero(np.diff(partners.offsets))),
        rules=rules,
        hints=[] if rules else [_NO_PARTNERS],
    )


def _require_room(learner: Learner, per_item: int, max_rules: int) -> None:
    if (most := learner.most_rules(per_item)) > max_rules:
        fits = bisect_right(range(1, per_item), max_rules, key=learner.most_rules)
        advice = f"Set per_item={fits}" if fits else "Select fewer items"
        raise LimitExceededError(
            f"This could make {most:,} rules, and BASKETRY_MAX_RULES is {max_rules:,}. {advice}, "
            "or raise the limit.",
            limit="BASKETRY_MAX_RULES",
        )
