"""A recommender: each item's best partners, as rules."""

from bisect import bisect_right
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from basketry.arrays import offsets_of
from basketry.counting.money import VALUE_COLUMNS, with_values
from basketry.data.baskets import Baskets
from basketry.data.parameters import Selection
from basketry.errors import LimitExceededError
from basketry.fields import ItemName
from basketry.hints import Hint
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.mining.database import constraints_of
from basketry.mining.parameters import MiningParameters
from basketry.recommending.learning import Learner, rule_chunks
from basketry.summaries import Summary

_NO_PARTNERS = Hint(
    "no_partners",
    "No basket holds two items, so there are no rules. Check how the data set was read: each row "
    "may have been taken for a transaction.",
)


class RecommenderParameters(Selection):
    per_item: Annotated[int, Field(ge=1, le=1000)] = 30
    """The most partners to keep for each item."""
    exclude_items: list[ItemName] = []
    """Items to take out of the baskets and never suggest, such as postage. Repeatable."""


class RecommenderSummary(Summary):
    items: int
    """The number of items in the job's selection."""
    items_with_partners: int
    """Those of them that were ever in a basket with another."""
    rules: int
    """The number of rules, each from an item to one of its partners."""


def work(context: JobContext) -> RecommenderSummary:
    parameters = context.job.parameters
    assert isinstance(parameters, RecommenderParameters)
    baskets, money, per_item = context.selected.baskets, context.selected.money, parameters.per_item
    excluded = _excluded_items(context, parameters.exclude_items)
    with context.stage("mine"):
        learner = Learner(_remove_items(baskets, excluded) if excluded else baskets)
        _check_limit(learner, per_item, context.resources.max_rules)
        partners = learner.learn(
            per_item, context.resources.threads, partial(context.resources.report, "mine")
        )

    items = np.arange(len(baskets.names))
    chunks, optional = rule_chunks(partners, baskets.item_counts), ["weight"]
    if money is not None:
        chunks = with_values(chunks, baskets, money, items, context.resources.threads)
        optional += VALUE_COLUMNS["rules"]
    context.put_items(items, excluded)
    context.put_table("rules", chunks, optional=optional)
    rules = sum(context.tables["rules"])
    return RecommenderSummary(
        transactions=baskets.transactions,
        items=len(items),
        items_with_partners=int(np.count_nonzero(np.diff(partners.offsets))),
        rules=rules,
        hints=[] if rules else [_NO_PARTNERS],
    )


def _excluded_items(context: JobContext, names: list[str]) -> list[int]:
    if not names:
        return []
    asked = MiningParameters(exclude_items=names)
    constraints = constraints_of(context.selected.baskets, asked, context.item_facts)
    context.hints += constraints.hints
    return np.flatnonzero(constraints.is_excluded).tolist()


def _remove_items(baskets: Baskets, excluded: list[int]) -> Baskets:
    stays = ~np.isin(baskets.items, excluded)
    return replace(baskets, offsets=offsets_of(stays)[baskets.offsets], items=baskets.items[stays])


def _check_limit(learner: Learner, per_item: int, max_rules: int) -> None:
    if (most := learner.max_possible_rules(per_item)) > max_rules:
        fits = bisect_right(range(1, per_item), max_rules, key=learner.max_possible_rules)
        advice = f"Set per_item={fits}" if fits else "Select fewer items"
        raise LimitExceededError(
            f"This could make {most:,} rules, and BASKETRY_MAX_RULES is {max_rules:,}. {advice}, "
            "or raise the limit.",
            limit="BASKETRY_MAX_RULES",
        ).with_way_out({"per_item": fits} if fits else None)


KIND = Kind(
    RecommenderParameters,
    RecommenderSummary,
    work=work,
    made_from="dataset",
    path_ending="/recommender",
    description="Find the best partners of every item, with no threshold to choose."
    '\n\nThis makes a job, which serves `/recommendations`. Its `/rules` are the "bought '
    'together" table.',
    tables={"rules": "rules"},
    has_report=True,
)
