"""Which rules a report lists, and in what order."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from basketry.arrays import Int64s
from basketry.recommending.extras import Extras
from basketry.results.columns import OTHER
from basketry.results.exports.lines import Record, records
from basketry.results.measures import EXTRA_MEASURES
from basketry.results.paging import find_page
from basketry.results.query import RuleQuery
from basketry.results.stored_table import StoredTable
from basketry.results.view import View

DEFAULT_ROWS = 500
MOST_ROWS = 5000

# So many rules at the top are chosen for variety, among those at least this share as strong as
# the strongest. Below that, a rule would lead only for being different.
_DIVERSIFIED_RULES = 12
_MIN_RELATIVE_STRENGTH = 0.1
# Items are of one family if one of so many strongest rules holds both.
_LINKING_RULES = 200
_CANDIDATES_PER_ITEM = 2
_SHOWN_ELSEWHERE = ("excess", "segment", "other_lacks_item", "verdict")


class ReportQuery(RuleQuery):
    title: Annotated[str, Field(max_length=200)] = ""
    """The page's heading."""
    limit: Annotated[int, Field(ge=1, le=MOST_ROWS)] = DEFAULT_ROWS
    """The most rules to list."""

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_dump(
            exclude_defaults=True, exclude={"title", "limit", "sort", "measures"}
        )

    @property
    def is_shortlist(self) -> bool:
        return bool(self.filters) or self.limit < DEFAULT_ROWS


@dataclass(frozen=True)
class Listing:
    view: View
    # The query that gives the view's rows from the job's other routes.
    query_fields: dict[str, Any]
    # How many rows pass the filters.
    total: int
    # The listed rules, and their numbers in the table. Each also has `beyond`: its count less the
    # expected one.
    rules: list[Record]
    rows: Int64s
    # The numbers that the request sorts by or asks to see.
    extra_columns: list[str]


def items_of(rule: Record) -> frozenset[str]:
    return frozenset(rule["antecedent"] + rule["consequent"])


def list_rules(table: StoredTable, query: ReportQuery, rank_by: str = "excess") -> Listing:
    """`rank_by` is that of the job, if its rules are findings."""
    query_fields = query.model_dump(exclude_defaults=True, exclude={"title", "limit"})
    if not query.sort and (default_sort := _default_sort(table)):
        query_fields["sort"] = default_sort
    view = View(table, RuleQuery(**query_fields))
    extra_columns = [name for name in view.shown if name.removeprefix(OTHER) in EXTRA_MEASURES]
    extra_columns += [key.lstrip("+-") for key in query.sort]
    extra_columns = [name for name in extra_columns if name not in _SHOWN_ELSEWHERE]
    is_diversified = (
        not query.sort and table.kind == "rules" and Extras(table).goal != "substitutes"
    )
    rows, total, _ = find_page(
        view, max(query.limit, DEFAULT_ROWS) if is_diversified else query.limit
    )
    rules = _rules(view, rows, extra_columns)
    if is_diversified and rules:
        if total > len(rows) and not query.max_per_item:
            rows = np.append(rows, _rows_with_other_items(view, query_fields, rows, rules[0]))
            rules += _rules(view, rows[len(rules) :], extra_columns)
        order = _diversify(rules, rank_by)[: query.limit]
        rows, rules = rows[order], [rules[at] for at in order]
    return Listing(view, query_fields, total, rules, rows, extra_columns)


def _default_sort(table: StoredTable) -> list[str]:
    if table.kind == "comparison":
        return ["adjusted_change_p_value", "change_p_value"]
    if Extras(table).goal == "substitutes":
        return ["-weight"]
    # Findings are stored strongest first. Leverage is the same measure, for a rule.
    return [] if "excess" in table.columns else ["-leverage", "-confidence"]


def _rules(view: View, rows: Int64s, extra_columns: list[str]) -> list[Record]:
    rules = records(view, rows)
    # A record lacks what is only sorted by, and does not tell infinite from undefined.
    for name in extra_columns if rules else ():
        column = view.columns.named(name, "sort")
        for rule, value in zip(rules, column.compute(view.fetch(rows, column.needs)), strict=True):
            rule[name] = None if np.isnan(value) else value.item()
    for rule in rules:
        if_independent = (
            rule["antecedent_count"] * rule["consequent_count"] / view.table.transactions
        )
        rule["beyond"] = rule.get("excess", rule["count"] - if_independent)
    return rules


def _rows_with_other_items(
    view: View, query_fields: dict[str, Any], rows: Int64s, strongest: Record
) -> Int64s:
    """The best rules of items that a family with many rules has kept out of these rows."""
    narrower: dict[str, Any] = {"max_per_item": _CANDIDATES_PER_ITEM}
    if "excess" not in strongest:
        least = _MIN_RELATIVE_STRENGTH * strongest["beyond"] / view.table.transactions
        narrower["min_leverage"] = max(least, query_fields.get("min_leverage", least))
    best = find_page(View(view.table, RuleQuery(**query_fields | narrower)), DEFAULT_ROWS).rows
    return best[~np.isin(best, rows)]


def _diversify(rules: list[Record], rank_by: str) -> list[int]:
    """An order for rules that come strongest first, in which no one family fills the top.

    A rule's strength is divided by 1, plus 2 for each rule above that shares an item with it, plus
    1 for each other of its family. One that only repeats, extends or shortens a rule above waits.
    """
    sets = [items_of(rule) for rule in rules]
    linked: defaultdict[str, set[str]] = defaultdict(set)
    for items in sets[:_LINKING_RULES]:
        for item in items:
            linked[item] |= items
    strengths = np.array([abs(r[rank_by]) if rank_by in r else r["beyond"] for r in rules])
    strengths[strengths < _MIN_RELATIVE_STRENGTH * strengths[0]] = 0
    divisors, top = np.ones(len(rules)), list[int]()
    while len(top) < _DIVERSIFIED_RULES and strengths.max() > 0:
        top.append(int(np.argmax(strengths / divisors)))
        chosen = sets[top[-1]]
        family = chosen.union(*(linked[item] for item in chosen))
        for at, items in enumerate(sets):
            divisors[at] += (not items.isdisjoint(chosen)) + (not items.isdisjoint(family))
            if items <= chosen or chosen <= items:
                strengths[at] = 0
    return top + [at for at in range(len(rules)) if at not in top]
