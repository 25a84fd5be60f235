"""A comparison: rules with their counts on other baskets, in a row for each rule and segment."""

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.results.columns import (
    COUNT,
    COUNTS,
    FLAG,
    NUMBER,
    OTHER,
    SEGMENT,
    VALUE_COLUMN,
    ComputedColumn,
    StoredColumn,
    Totals,
)
from basketry.results.measures import MEASURES, RuleCounts, confidence, confidence_change
from basketry.results.parameters import Share, TwoSidedQuery
from basketry.results.tables import TableDeclaration, rules
from basketry.results.verdicts import VERDICTS, Verdict, verdicts

_WITH_MONEY = f"they are a comparison's, and {VALUE_COLUMN.only_if}"
_WITH_SEGMENTS = "they are a comparison's, made with segment_by"
_OTHER_COUNTS = tuple(OTHER + name for name in COUNTS)
_OTHER_NEEDS = (*_OTHER_COUNTS, "other_transactions")
_WITH_REST = "they are a comparison's, whose `result.baseline` is `rest`"
_REST_COUNTS = ("rest_count", "rest_antecedent_count")
_BASELINE_NEEDS = (*COUNTS, *_OTHER_NEEDS, *_REST_COUNTS)
_VERDICT_NEEDS = (*_BASELINE_NEEDS, "excess", "adjusted_change_p_value", "other_lacks_item")


class ComparisonQuery(TwoSidedQuery):
    segment: list[str] = []
    """Of a comparison with `segment_by`: keep the rows of any of these segments. Repeatable."""
    other_lacks_item: bool | None = None
    """Of a comparison: keep the rows for which this is so."""
    verdict: list[Verdict] = []
    """Of a comparison: keep the rows with any of these verdicts. Repeatable."""


def _other_counts(batch: pa.RecordBatch, totals: Totals) -> RuleCounts:
    both, left, right = (batch[name].to_numpy().astype(np.int64) for name in _OTHER_COUNTS)
    if "other_transactions" in batch.schema.names:
        return RuleCounts(
            both, left, right, batch["other_transactions"].to_numpy().astype(np.int64)
        )
    assert totals.other_transactions is not None
    return RuleCounts(both, left, right, totals.other_transactions)


def _confidence_change(batch: pa.RecordBatch, totals: Totals) -> Floats:
    return confidence_change(rules.rule_counts(batch, totals), _other_counts(batch, totals))


def _baseline_counts(batch: pa.RecordBatch, totals: Totals) -> RuleCounts:
    """Only the two counts that make a confidence are the baseline's."""
    counts = rules.rule_counts(batch, totals)
    if _REST_COUNTS[0] not in batch.schema.names:
        return counts
    both, antecedent = (batch[name].to_numpy().astype(np.int64) for name in _REST_COUNTS)
    return counts._replace(both=both, antecedent=antecedent)


def _baseline_confidence(batch: pa.RecordBatch, totals: Totals) -> Floats:
    return confidence(_baseline_counts(batch, totals))


def _baseline_change(batch: pa.RecordBatch, totals: Totals) -> Floats:
    return confidence_change(_baseline_counts(batch, totals), _other_counts(batch, totals))


def _verdict(batch: pa.RecordBatch, totals: Totals) -> Int64s:
    return verdicts(batch, _baseline_change(batch, totals))


TABLE = TableDeclaration(
    route="rules",
    title="a comparison",
    stored={
        **rules.TABLE.stored,
        "segment": StoredColumn(SEGMENT, "The part that the row was counted in.", _WITH_SEGMENTS),
        "other_transactions": StoredColumn(COUNT, "The segment's transactions.", _WITH_SEGMENTS),
        "other_count": StoredColumn(COUNT, "`count` on the other side."),
        "other_antecedent_count": StoredColumn(COUNT, "`antecedent_count` on the other side."),
        "other_consequent_count": StoredColumn(COUNT, "`consequent_count` on the other side."),
        "other_value": StoredColumn(NUMBER, "`value` on the other side.", _WITH_MONEY),
        "other_consequent_value": StoredColumn(
            NUMBER, "`consequent_value` on the other side.", _WITH_MONEY
        ),
        "rest_count": StoredColumn(
            COUNT, "`count` in the job's transactions that are not on the other side.", _WITH_REST
        ),
        "rest_antecedent_count": StoredColumn(COUNT, "`antecedent_count` in those.", _WITH_REST),
        "change_p_value": StoredColumn(
            NUMBER, "The test of a change in confidence.", bound_type=Share
        ),
        "adjusted_change_p_value": StoredColumn(
            NUMBER,
            "The same, allowing for many rows, repeat customers and the rules' luck.",
            bound_type=Share,
        ),
        "other_lacks_item": StoredColumn(
            FLAG, "Whether an item is not on the other side at all.", "they are a comparison's"
        ),
    },
    computed={
        **rules.TABLE.computed,
        **{
            OTHER + name: rules.measure_column(name, needs=_OTHER_NEEDS, counts_of=_other_counts)
            for name in MEASURES
        },
        "confidence_change": ComputedColumn((*COUNTS, *_OTHER_NEEDS), _confidence_change),
        "baseline_confidence": ComputedColumn(
            _BASELINE_NEEDS,
            _baseline_confidence,
            "The confidence that the other side's is tested against: in the rest, or else the "
            "job's own.",
            bound_type=Share,
        ),
        "baseline_change": ComputedColumn(
            _BASELINE_NEEDS, _baseline_change, "`other_confidence` less `baseline_confidence`."
        ),
        "verdict": ComputedColumn(
            _VERDICT_NEEDS, _verdict, f"One of {', '.join(VERDICTS)}.", words=VERDICTS
        ),
    },
    query=ComparisonQuery,
    formats=rules.TABLE.formats,
)
