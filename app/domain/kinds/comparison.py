"""A comparison: a job's rules, counted again on other baskets."""

from app.domain.kinds import Kind
from app.domain.parameters import Correction, Selection
from app.domain.summaries import Summary


class ComparisonParameters(Selection):
    p_adjust: Correction = "holm"
    """The correction for testing the change in many rules."""


class ComparisonSummary(Summary):
    other_transactions: int
    """The number of transactions that the rules were recounted on."""
    rules: int
    """The number of rules recounted."""


KIND = Kind(
    ComparisonParameters,
    ComparisonSummary,
    made_from="rules",
    path_ending="/comparisons",
    description="Recount a job's rules on other data, such as next month's, as a job of its own."
    "\n\nThat job's `/rules` have the counts and measures of both sides, and a test of the change.",
    tables={"rules": "comparison"},
)
