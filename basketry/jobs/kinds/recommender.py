"""A recommender: each item's best partners, as rules."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from basketry.arrays import Int64s, offsets_of
from basketry.counting.money import VALUE_COLUMNS, with_values
from basketry.data.baskets import Baskets
from basketry.data.customers import customer_names
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError, LimitExceededError
from basketry.fields import ItemName, Name
from basketry.hints import Hint
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.mining.database import constraints_of
from basketry.mining.parameters import MiningParameters
from basketry.recommending.extras import Goal, put_extras
from basketry.recommending.histories import Histories
from basketry.recommending.item_columns import item_columns
from basketry.recommending.learning import Learner
from basketry.recommending.partners import rule_chunks
from basketry.recommending.substitutes import SubstituteLearner
from basketry.summaries import Summary

_NO_PARTNERS = Hint(
    "no_partners",
    "No basket holds two items, so there are no rules. Check how the data set was read: each row "
    "may have been taken for a transaction.",
)
_NO_PARTNERS_WITHIN = Hint(
    "no_partners_within",
    "No item has a partner with the same value of within, so there are no rules. Take a coarser "
    "column, or leave it out.",
    change={"within": None},
)
_NO_SUBSTITUTES = Hint(
    "no_substitutes",
    "There are no rules: no two items that are bought apart keep the same company, or have the "
    "same customers.",
)


class RecommenderParameters(Selection):
    goal: Goal = "complements"
    """`complements`: what is bought with each item. `substitutes`: what can replace it."""
    within: Name | None = None
    """Pair only items that have the same value of this column, such as a category."""
    personal: bool = False
    """Keep what each customer has bought, so that a request can send `customer`."""
    per_item: Annotated[int, Field(ge=1, le=1000)] = 30
    """The most partners to keep for each item."""
    exclude_items: list[ItemName] = []
    """Items to take out of the baskets and never suggest, such as postage. Repeatable."""

    @model_validator(mode="after")
    def _personal_complements(self) -> Self:
        if self.personal and self.goal == "substitutes":
            raise ValueError("personal applies to goal=complements; leave out one of the two")
        return self


class RecommenderSummary(Summary):
    items: int
    """The number of items in the job's selection."""
    items_with_partners: int
    """Those of them that have a rule."""
    rules: int
    """The number of rules, each from an item to one of its partners."""
    item_columns: list[str] = []
    """The columns that a request for recommendations can name in `where`."""
    customers: int | None = None
    """With `personal`, the customers whose purchases are kept."""


def work(context: JobContext) -> RecommenderSummary:
    parameters = context.job.parameters
    assert isinstance(parameters, RecommenderParameters)
    selected, per_item = context.selected, parameters.per_item
    baskets, money = selected.baskets, selected.money
    if parameters.personal:
        require_customers(selected)
    groups = np.empty(0, np.int32)
    if parameters.within:
        groups = selected.item_groups(parameters.within, "within")[selected.item_positions]
    excluded = _excluded_items(context, parameters.exclude_items)
    with context.stage("mine"):
        is_added = selected.item_positions >= selected.own_item_count
        for_sale = remove_items(baskets, [*excluded, *np.flatnonzero(is_added)])
        learner: Learner | SubstituteLearner
        if parameters.goal == "substitutes":
            learner = SubstituteLearner(for_sale, selected.customers, groups)
        elif added := selected.added_items:
            # A category would take all the credit for the sales of its own products.
            with_conditions = remove_items(baskets, [*excluded, *added.categories])
            learner = Learner(with_conditions, selected.customers, groups, added.first_category)
        else:
            learner = Learner(for_sale, selected.customers, groups)
        _check_limit(learner, per_item, context.resources.max_rules)
        partners = learner.learn(
            per_item, context.resources.threads, partial(context.resources.report, "mine")
        )
        customers, histories = learner.customers_of(partners), None
        if parameters.personal:
            histories = Histories.of(for_sale, customer_names(selected), selected.days)
        columns = item_columns(
            selected,
            _item_column_names(context),
            has_other_items=bool(parameters.level or parameters.add_items),
        )

    items = np.arange(len(baskets.names))
    context.hints += _unused_added_items(selected, parameters.goal)
    chunks = rule_chunks(partners, baskets.item_counts, customers)
    optional = ["weight"] if customers is None else ["customers", "weight"]
    if money is not None:
        chunks = with_values(chunks, baskets, money, items, context.resources.threads)
        optional += VALUE_COLUMNS["rules"]
    context.put_items(items, excluded)
    context.put_table("rules", chunks, optional=optional)
    put_extras(context.output, parameters.goal, columns, histories)
    firsts = partners.offsets[:-1][np.diff(partners.offsets) > 0]
    rules = sum(context.tables["rules"])
    return RecommenderSummary(
        transactions=baskets.transactions,
        items=len(items),
        items_with_partners=int(np.count_nonzero(partners.weights[firsts])),
        rules=rules,
        item_columns=list(columns.columns),
        customers=None if histories is None else len(histories.customers),
        hints=[] if rules else [_why_no_rules(parameters)],
    )


def require_customers(selected: SelectedLines) -> None:
    selected.require_agreement()
    if selected.customers is None:
        raise InvalidParameterError(
            "personal=true needs to know who bought each basket, and this data set has no "
            "customer_column. Name one, by sending it with the file or with base_id."
        )


def _item_column_names(context: JobContext) -> list[str]:
    """The columns that describe an item, and its price, even if that varies."""
    profile, columns = context.job.profile, context.selected.lines.columns
    assert profile
    named = profile.read_as.price_column, profile.read_as.item_column
    per_item = {column.name for column in profile.columns if column.per == "item"}
    return [name for name in columns if name in per_item or name in named]


def _why_no_rules(parameters: RecommenderParameters) -> Hint:
    if parameters.within:
        return _NO_PARTNERS_WITHIN
    return _NO_SUBSTITUTES if parameters.goal == "substitutes" else _NO_PARTNERS


def _unused_added_items(selected: SelectedLines, goal: Goal) -> list[Hint]:
    added = selected.added_items
    if not added or (goal == "complements" and not len(added.categories)):
        return []
    sentence = (
        "Of add_items, only a transaction's values, such as its store, lead to complements. "
        "To keep to a category, send within, or a where with each request."
    )
    return [Hint("added_items_unused", sentence)]


def _excluded_items(context: JobContext, names: list[str]) -> list[int]:
    if not names:
        return []
    asked = MiningParameters(exclude_items=names)
    constraints = constraints_of(context.selected.baskets, asked, context.item_facts)
    context.hints += constraints.hints
    return np.flatnonzero(constraints.is_excluded).tolist()


def remove_items(baskets: Baskets, items: Sequence[int] | Int64s) -> Baskets:
    """The other items keep their codes."""
    if not len(items):
        return baskets
    stays = ~np.isin(baskets.items, items)
    return replace(baskets, offsets=offsets_of(stays)[baskets.offsets], items=baskets.items[stays])


def _check_limit(learner: Learner | SubstituteLearner, per_item: int, max_rules: int) -> None:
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
    'together" table, or with `goal=substitutes` what can replace each item.',
    tables={"rules": "rules"},
    has_report=True,
)
