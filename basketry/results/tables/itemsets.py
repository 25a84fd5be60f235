"""Frequent itemsets: a row for each, with its count."""

from basketry.results.columns import COUNT_COLUMN, SET, SUPPORT_COLUMN, VALUE_COLUMN, StoredColumn
from basketry.results.parameters import RowQuery
from basketry.results.tables import TableDeclaration

TABLE = TableDeclaration(
    route="itemsets",
    title="mined itemsets",
    stored={
        "items": StoredColumn(SET, "By name, or by value where all names are integers."),
        "count": COUNT_COLUMN,
        "value": VALUE_COLUMN,
    },
    computed={"support": SUPPORT_COLUMN},
    query=RowQuery,
    formats=("csv", "jsonl", "parquet", "xlsx", "txt"),
)
