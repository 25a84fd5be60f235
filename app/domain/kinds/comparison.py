"""A comparison: a job's rules, counted again on other baskets or in each of their segments."""

from typing import Self

from app.domain.errors import InvalidParameterError
from app.domain.kinds import Kind
from app.domain.parameters import Correction, Count, ItemName, OtherSide, Selection
from app.domain.reading import Name
from app.domain.summaries import Summary

MOST_SEGMENTS = 10_000


class ComparisonParameters(OtherSide):
    segment_by: Name | None = None
    """Recount in each part that this column makes, such as `Country`. It must have one value for
    each transaction. A date column may be followed by `:year`, `:quarter`, `:month`, `:week`,
    `:day`, `:weekday` or `:hour`."""
    contains: list[ItemName] = []
    """Recount only the rules that hold this item, on either side. Repeatable."""
    max_length: Count | None = None
    """Recount only the rules with at most so many items, on both sides together."""
    p_adjust: Correction = "holm"
    """The correction for testing the change in many rows."""

    def following(self, source: Selection, *, names_data: bool) -> Self:
        parameters = super().following(source, names_data=names_data)
        if names_data or self.where:
            return parameters
        if self.segment_by:
            return parameters.model_copy(update={"where": source.where if self.keep_where else []})
        if not source.where and parameters.max_basket_size == source.max_basket_size:
            raise InvalidParameterError(
                "Say what to compare with: another data set's dataset_id, a where such as "
                "Country=France, or a segment_by such as Country or Date:month."
            )
        return parameters


class ComparisonSummary(Summary):
    other_transactions: int
    """The number of transactions that the rules were recounted on, in all segments together."""
    shared_transactions: int = 0
    """The job's transactions that are on the other side too. A test has them only there."""
    rules: int
    """The number of rules recounted. With segments, each has a row for every segment."""
    segments: int | None = None
    """With `segment_by`, their number."""
    missing_items: int | None = None
    """How many of those rules' items are not on the other side at all."""
    source_filename: str = ""
    """The file that the rules came from."""
    source_where: list[str] = []
    """The `where` of the job that made the rules."""
    other_where: list[str] | None = None
    """The filters that selected the other side: the request's, and those kept from that job."""


KIND = Kind(
    ComparisonParameters,
    ComparisonSummary,
    made_from="rules",
    path_ending="/comparisons",
    description="Recount a job's rules on other data, such as next month's, or in each store or "
    "month (`segment_by`), as a job of its own.\n\n"
    "That job's `/rules` have the counts and measures of both sides, and a test of the change.",
    tables={"rules": "comparison"},
    has_report=True,
)
