"""The query parameters that result tables share: filters, an order, measures and paging.

A field named `min_X` or `max_X` bounds the column X, and one named `X_contains` the set X.
"""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from basketry.fields import AS_WRITTEN, Count, Documented, ItemName, Name
from basketry.results.measures import EXTRA_MEASURES

DEFAULT_PAGE_ROWS = 100
MAX_PAGE_ROWS = 10_000
RULE_ID = re.compile(r"[0-9a-f]{16}")
_RULE = TypeAdapter(tuple[list[ItemName], list[ItemName]])


def _split_at_commas(values: list[str]) -> list[str]:
    names = (name.strip().lower() for value in values for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


def parse_rule(rule: str) -> tuple[list[str], list[str]]:
    try:
        return _RULE.validate_json(rule)
    except ValidationError:
        raise ValueError(
            'write a rule as its id, or as the JSON of its two sides: [["jam"],["tea"]]'
        ) from None


def _validate_rule(rule: str) -> str:
    if not RULE_ID.fullmatch(rule):
        parse_rule(rule)
    return rule


ColumnNames = Annotated[list[Name], Field(max_length=100)]
CommaSeparated = Annotated[list[str], AfterValidator(_split_at_commas)]
NonNegativeInt = Annotated[int, Field(ge=0, le=2**31 - 1)]
Share = Annotated[float, Field(ge=0, le=1), AS_WRITTEN]


class SortedQuery(Documented):
    model_config = ConfigDict(extra="forbid")

    sort: CommaSeparated = []
    """Columns to sort by, separated by commas; `-` before one sorts descending, as in `-lift` or
    `-length,count`. Ties keep the default order."""


class RowQuery(SortedQuery):
    """For rows that are made of items."""

    contains: list[ItemName] = []
    """Keep the rows that hold all of these items (a rule, on either side). Repeatable."""
    excludes: list[ItemName] = []
    """Keep the rows that hold none of these items. Repeatable."""
    max_per_item: Count | None = None
    """Applied last, in the sort's order: keep a row only if none of its items is in this many
    kept rows already."""
    min_length: NonNegativeInt | None = None
    """The fewest items (in a rule, on both sides together)."""
    max_length: NonNegativeInt | None = None
    """The most items (in a rule, on both sides together)."""


class TwoSidedQuery(RowQuery):
    """For rows that have an antecedent and a consequent."""

    measures: CommaSeparated = Field(
        [],
        description="Further measures to show, separated by commas: "
        f"{', '.join(f'`{name}`' for name in EXTRA_MEASURES)}, or `all`.",
    )
    antecedent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the left. Repeatable."""
    consequent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the right. Repeatable."""
    only: Annotated[
        list[Annotated[str, AfterValidator(_validate_rule)]], Field(max_length=1000)
    ] = []
    """Keep just these rules, each as the JSON of its two sides, `[["jam"],["tea"]]`, or as the id
    that `show_ids` gives. Repeatable."""


class SideColumns(Documented):
    """For the pages and downloads of rows that have two sides."""

    columns: ColumnNames = []
    """Show this column of the data set, such as a category, for each item of each side: as
    `antecedent_COLUMN` and `consequent_COLUMN`. Repeatable."""


class Paging(Documented):
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_ROWS)] = DEFAULT_PAGE_ROWS
    """The most rows on a page."""
    cursor: str | None = None
    """The `next_cursor` of the page before. Send the same filters and `sort` with it."""
    sample: bool = False
    """In place of the first rows, give `limit` rows spread evenly over all that pass the filters,
    as for a plot. There is then no next page."""


class RulePaging(Paging):
    show_ids: bool = False
    """Give the page `ids` too. A rule's id is short, is the same in every job, and can be sent as
    `only`."""


class DownloadOptions(Documented):
    limit: Count | None = None
    """Only the first so many rows, in the sort's order."""
    readable: bool = False
    """For csv and xlsx: lead with the labels, join items with `+`, and head the columns in plain
    words."""
