"""Association rules: two sides and three counts, from which the measures are computed."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from basketry.fields import Number
from basketry.results.columns import (
    COUNT,
    COUNT_COLUMN,
    COUNTS,
    NUMBER,
    SET,
    SUPPORT_COLUMN,
    VALUE_COLUMN,
    ComputedColumn,
    StoredColumn,
    Totals,
)
from basketry.results.measures import EXTRA_MEASURES, MEASURES, RuleCounts
from basketry.results.parameters import Share, TwoSidedQuery
from basketry.results.tables import TableDeclaration

_OF_FINDINGS = "they are findings, from top_rules"


def rule_counts(batch: pa.RecordBatch, totals: Totals) -> RuleCounts:
    both, antecedent, consequent = (batch[name].to_numpy().astype(np.int64) for name in COUNTS)
    return RuleCounts(both, antecedent, consequent, totals.transactions)


def measure_column(
    name: str,
    description: str = "",
    needs: tuple[str, ...] = COUNTS,
    counts_of: Callable[[pa.RecordBatch, Totals], RuleCounts] = rule_counts,
) -> ComputedColumn:
    return ComputedColumn(
        needs,
        lambda batch, totals: MEASURES[name](counts_of(batch, totals)),
        description,
        bound_type=Share if name in ("support", "confidence", "p_value") else Number,
        measure=name,
        is_shown_by_default=name not in EXTRA_MEASURES,
    )


TABLE = TableDeclaration(
    route="rules",
    title="association rules",
    stored={
        "antecedent": StoredColumn(SET, "The left side: if a transaction holds these items…"),
        "consequent": StoredColumn(SET, "The right side: …it tends to hold these too."),
        "count": COUNT_COLUMN,
        "antecedent_count": StoredColumn(COUNT, "The transactions that hold the left side."),
        "consequent_count": StoredColumn(COUNT, "The transactions that hold the right side."),
        "expected": StoredColumn(NUMBER, "The transactions that chance gives.", _OF_FINDINGS),
        "excess": StoredColumn(NUMBER, "The transactions beyond what chance gives.", _OF_FINDINGS),
        "customers": StoredColumn(
            COUNT,
            "The customers who bought all the items together.",
            "they are findings, and the data set has a customer_column",
        ),
        "excess_value": StoredColumn(
            NUMBER,
            "The money that chance does not explain: `value` times `excess` over `count`.",
            "they are findings, and the data set has money",
        ),
        # Stored by a job that made a test of its own. It then replaces the computed measure.
        "p_value": StoredColumn(
            NUMBER, "Fisher's exact test.", "it is among the measures asked for", Share
        ),
        "weight": StoredColumn(
            NUMBER, "What the rule adds to its consequent's score.", "they are a recommender's"
        ),
        "value": VALUE_COLUMN,
        "consequent_value": StoredColumn(
            NUMBER, "The right side's part of `value`.", VALUE_COLUMN.only_if
        ),
    },
    computed={
        "support": measure_column("support", SUPPORT_COLUMN.description),
        "confidence": measure_column("confidence", "`count` as a share of `antecedent_count`."),
        "lift": measure_column(
            "lift", "How many times as often the sides meet as they would by chance."
        ),
        **{name: measure_column(name) for name in EXTRA_MEASURES},
    },
    query=TwoSidedQuery,
    formats=("csv", "jsonl", "parquet", "xlsx", "pmml"),
)
