"""Sequences: what the customers who bought one item bought in the days after."""

import numpy as np
import pyarrow as pa

from basketry.arrays import offsets_of
from basketry.results.columns import COUNT, NUMBER, SET, SIDES, StoredColumn, flatten
from basketry.results.parameters import NonNegativeInt, TwoSidedQuery
from basketry.results.tables import TableDeclaration, rules


def _distinct_items(batch: pa.RecordBatch) -> list[pa.ListArray]:
    """Each side has one item. The right side of A → A is left empty."""
    first, later = (flatten(batch[side])[0] for side in SIDES)
    differs = np.not_equal(first, later)
    offsets = pa.array(offsets_of(differs), pa.int32())
    return [batch["antecedent"], pa.ListArray.from_arrays(offsets, later[differs])]


TABLE = TableDeclaration(
    route="rules",
    title="sequences",
    stored={
        "antecedent": StoredColumn(SET, "The item that was bought first."),
        "consequent": StoredColumn(SET, "The item that was bought later, which may be the same."),
        "count": StoredColumn(COUNT, "The customers who did so.", bound_type=NonNegativeInt),
        "antecedent_count": StoredColumn(COUNT, "The customers who bought the first item."),
        "consequent_count": StoredColumn(COUNT, "The customers who bought the later item."),
        "median_days": StoredColumn(NUMBER, "The median of each such customer's shortest gap."),
        "reverse_count": StoredColumn(COUNT, "The `count` of the same items in the other order."),
    },
    computed={name: rules.TABLE.computed[name] for name in ("support", "confidence")},
    query=TwoSidedQuery,
    formats=("csv", "jsonl", "parquet", "xlsx"),
    distinct_items=_distinct_items,
    headings={
        "antecedent": "Customers who bought",
        "consequent": "Went on to buy",
        "count": "Customers",
        "antecedent_count": "Customers of the first",
        "consequent_count": "Customers of the second",
        "support": "Share of customers",
        "reverse_count": "Customers in the other order",
    },
    only_describes=True,
)
