"""A ladder: how many itemsets each threshold gives."""

from typing import Annotated

from pydantic import (
    Field,
)

from app.domain.kinds import Kind
from app.domain.parameters import Count, Selection
from app.domain.summaries import Documented, Summary


class LadderParameters(Selection):
    seconds: Annotated[float, Field(gt=0, le=300)] = 2
    """The time budget. The ladder goes as far down as this reaches."""
    max_length: Count | None = None
    """Count only the itemsets of at most this many items."""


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


KIND = Kind(
    LadderParameters,
    Ladder,
    made_from="dataset",
    path_ending="/ladder",
    description="Count the itemsets at a ladder of supports, to choose a threshold before mining."
    "\n\nThis makes a job, whose `result` has the counts.",
)
