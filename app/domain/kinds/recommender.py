"""A recommender: each item's best partners, as rules."""

from typing import Annotated

from pydantic import Field

from app.domain.kinds import Kind
from app.domain.parameters import ItemName, Selection
from app.domain.summaries import Summary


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


KIND = Kind(
    RecommenderParameters,
    RecommenderSummary,
    made_from="dataset",
    path_ending="/recommender",
    description="Find the best partners of every item, with no threshold to choose."
    '\n\nThis makes a job, which serves `/recommendations`. Its `/rules` are the "bought '
    'together" table.',
    tables={"rules": "rules"},
    has_report=True,
)
