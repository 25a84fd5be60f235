"""A comparison: a job's rules, counted again on other baskets or in each of their segments."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s
from basketry.data.parameters import OtherSide, Selection
from basketry.data.segments import segments_of
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError, LimitExceededError
from basketry.fields import Correction, Count, ItemName, Name
from basketry.hints import Hint
from basketry.jobs.comparison_sides import (
    allowances_for,
    are_customers_lost,
    count_shared_transactions,
    counting_data,
    shared_baskets,
)
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.jobs.overlap import find_overlap
from basketry.results.columns import SIDES
from basketry.results.query import RuleQuery
from basketry.results.stored_table import StoredTable, put_names
from basketry.results.tables import TABLES
from basketry.results.view import View
from basketry.rules.comparison import REST_COUNTS, added_columns, compare
from basketry.summaries import Summary

MAX_SEGMENTS = 10_000
_EXAMPLES = 3
_CANNOT_TEST = Hint(
    "change_not_testable",
    "No change is tested. Some of these transactions made the rules but are not as they were "
    "then, and the job's data set has gone, so they cannot be taken out of its counts. Select "
    "only new baskets with where, or make the job again.",
)
_CANNOT_TEST_REGROUPED = Hint(
    "change_not_testable",
    "No change is tested. Some of these transactions made the rules, and the baskets that "
    "basket_by made of them cannot be paired with the job's, to be taken out of its counts. "
    "Select only new transactions with where.",
)
_CANNOT_ADJUST = Hint(
    "customers_not_known",
    "No p-value is adjusted. The job's baskets had repeat customers, but its data set has gone, "
    "and the other side has no customer_column. Name one there, or make the job again.",
)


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
    """The correction for testing the change in many rows. All but `none` also allow for repeat
    customers, and for the luck that got the rules chosen."""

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
    baseline: Literal["job", "rest"] = "job"
    """What a row's `baseline_confidence` is counted in: all the job's transactions, or those of
    them that are not on the other side or in the row's segment."""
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


def work(context: JobContext) -> ComparisonSummary:
    parameters = context.job.parameters
    assert isinstance(parameters, ComparisonParameters)
    source, selected = context.source_rules(), context.selected
    # The advice on outsized baskets is for the mining: following it here would skew one side.
    context.hints = [*context.filters.hints, *selected.filter_hints]
    with context.stage("rules"):
        other, segments = counting_data(selected, source), list[str]()
        if parameters.segment_by:
            assert context.job.profile
            segments, segment_of = segments_of(
                selected, context.job.profile, parameters.segment_by, "segment_by"
            )
            other = other._replace(segment_of=segment_of, segments=len(segments))
        rules = _chosen_rules(source, parameters)
        _check_limits(len(rules), other.segments, parameters, context.resources.max_rules)
        missing, hints = _missing_items(rules, source, other.items, selected)
        overlap = find_overlap(context)
        has_overlap = bool(overlap.is_seen.any())
        shared = shared_baskets(context, overlap, source, other) if has_overlap else None
        allowances = allowances_for(context, source, other, shared)
        chunks = compare(rules, other, shared, parameters.p_adjust, context.resources, allowances)
        if has_overlap and shared is None:
            chunks = _without_tests(chunks, ["change_p_value", "adjusted_change_p_value"])
            hints.append(_CANNOT_TEST_REGROUPED if selected.is_regrouped else _CANNOT_TEST)
        elif parameters.p_adjust != "none" and are_customers_lost(context):
            chunks = _without_tests(chunks, ["adjusted_change_p_value"])
            hints.append(_CANNOT_ADJUST)

    put_names(
        context.output,
        source.names,
        source.unused_names(),
        labels=source.labels,
        unused_labels=source.unused_labels(),
        exact=source.has_exact_names,
    )
    shared_transactions = count_shared_transactions(overlap, shared, other)
    has_rest = shared is not None and (
        other.segments > 1 or shared_transactions < source.transactions
    )
    carried = [name for name in source.columns if TABLES["rules"][name].is_optional]
    context.put_table(
        "comparison",
        chunks if has_rest else (chunk.drop_columns(REST_COUNTS) for chunk in chunks),
        transactions=source.transactions,
        other_transactions=other.baskets.transactions,
        optional=[*carried, *added_columns(other), *(REST_COUNTS if has_rest else ())],
        segments=segments,
    )
    summary = ComparisonSummary(
        transactions=source.transactions,
        other_transactions=other.baskets.transactions,
        shared_transactions=shared_transactions,
        baseline="rest" if has_rest else "job",
        rules=len(rules),
        segments=len(segments) or None,
        missing_items=missing,
        source_filename=context.source.filename,
        source_where=context.source.parameters.where,
        other_where=context.filters.where,
    )
    summary.hints = [*hints, *_hints(summary, parameters, has_rules=bool(source.chunk_rows))]
    return summary


def _without_tests(
    chunks: Iterator[pa.RecordBatch], columns: list[str]
) -> Iterator[pa.RecordBatch]:
    for chunk in chunks:
        tests = dict.fromkeys(columns, np.full(len(chunk), np.nan))
        yield pa.record_batch(dict(zip(chunk.column_names, chunk.columns, strict=True)) | tests)


def _chosen_rules(source: StoredTable, parameters: ComparisonParameters) -> pa.Table:
    query = RuleQuery(contains=parameters.contains, max_length=parameters.max_length)
    chunks = list(View(source, query).batches())
    return pa.Table.from_batches(chunks) if chunks else pa.table({})


def _check_limits(rules: int, segments: int, parameters: ComparisonParameters, limit: int) -> None:
    coarser = "take a coarser column or date part, such as :month, or narrow it with where"
    if segments > MAX_SEGMENTS:
        raise LimitExceededError(
            f"segment_by={parameters.segment_by} makes {segments:,} segments, and a comparison "
            f"takes at most {MAX_SEGMENTS:,}. To make fewer, {coarser}.",
            limit="segments",
        )
    if segments > 1 and rules * segments > limit:
        raise LimitExceededError(
            f"{rules:,} rules in {segments:,} segments are {rules * segments:,} rows, and "
            f"BASKETRY_MAX_RULES allows {limit:,}. Recount at most {limit // segments:,} rules, "
            f"with contains, max_length or a job that has fewer. For fewer segments, {coarser}.",
            limit="BASKETRY_MAX_RULES",
        )


def _missing_items(
    rules: pa.Table, source: StoredTable, items: Int64s, other: SelectedLines
) -> tuple[int, list[Hint]]:
    """How many of the rules' items the other side lacks, with a hint. Lacking all is an error."""
    is_used = np.zeros(len(items), np.bool_)
    for side in SIDES if len(rules) else ():
        is_used[pc.unique(pc.list_flatten(rules[side])).to_numpy()] = True
    used, missing = int(is_used.sum()), np.flatnonzero(is_used & (items < 0))
    if not len(missing):
        return 0, []
    examples = _examples(missing, source.names, source.labels)
    if len(missing) == used:
        commonest = np.argsort(-other.baskets.item_counts, kind="stable")
        raise InvalidParameterError(
            "The other side shares no item with the rules, so there is nothing to compare. Theirs "
            f"include {examples}, and its own "
            f"{_examples(commonest, other.baskets.names, other.labels)}. Check dataset_id and "
            "where, and that both files were read with the same item_column."
        )
    sentence = (
        f"The other side lacks {len(missing):,} of the rules' {used:,} items"
        f"{', such as' if len(missing) > _EXAMPLES else ':'} {examples}. "
        "A rule with such an item cannot hold there."
    )
    named = source.names.take(missing[:_EXAMPLES]).to_pylist()
    values = {"missing_items": len(missing), "items": used, "examples": named}
    return len(missing), [Hint("other_side_lacks_items", sentence, values)]


def _examples(items: Int64s, names: pa.Array, labels: pa.Array | None) -> str:
    def describe(item: int) -> str:
        name, label = names[item].as_py(), labels and labels[item].as_py()
        return f"{name[:100]!r} ({label[:100]})" if label and label != name else repr(name[:100])

    return ", ".join(map(describe, items[:_EXAMPLES]))


def _hints(
    summary: ComparisonSummary, parameters: ComparisonParameters, *, has_rules: bool
) -> Iterator[Hint]:
    if not summary.rules:
        why = "none passes contains and max_length" if has_rules else "the job has none"
        yield Hint("no_rules_recounted", f"No rule was recounted, because {why}.")
    dropped = [text for text in summary.source_where if text not in (summary.other_where or [])]
    if dropped and not parameters.where:
        yield Hint(
            "filters_not_kept",
            f"The job's where ({'; '.join(dropped)}) does not hold on the other side. Send a "
            "where to narrow that.",
            {"where": dropped},
        )
    if summary.shared_transactions == summary.transactions and (summary.segments or 1) == 1:
        yield Hint(
            "all_transactions_shared",
            "All the job's transactions are on the other side too, so none is left to test a "
            "change against. To test one, select the others with where.",
        )


KIND = Kind(
    ComparisonParameters,
    ComparisonSummary,
    work=work,
    made_from="rules",
    path_ending="/comparisons",
    description="Recount a job's rules on other data, such as next month's, or in each store or "
    "month (`segment_by`), as a job of its own.\n\n"
    "That job's `/rules` have the counts and measures of both sides, and a test of the change.",
    tables={"rules": "comparison"},
    has_report=True,
)
