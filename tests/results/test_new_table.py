"""A new table needs only its own file."""

import sys

import pyarrow as pa
import pytest
from pydantic import ValidationError

from basketry.errors import InvalidParameterError, UnfitFormatError
from basketry.results import tables
from basketry.results.models import row_model
from basketry.results.storage import MemoryResult
from basketry.results.stored_table import StoredTable, put_names, put_table
from tests.results.in_memory import all_rows, download, mine, paged_rows
from tests.results.readers import READERS

DECLARATION = """
from basketry.results.columns import (
    COUNT, COUNT_COLUMN, NUMBER, SET, SUPPORT_COLUMN, ComputedColumn, StoredColumn
)
from basketry.results.parameters import TwoSidedQuery
from basketry.results.tables import TableDeclaration

def forward_share(batch, totals):
    count = batch["count"].to_numpy()
    return count / (count + batch["reverse_count"].to_numpy())

TABLE = TableDeclaration(
    route="rules",
    title="follow-ups",
    stored={
        "antecedent": StoredColumn(SET, "Bought first."),
        "consequent": StoredColumn(SET, "Bought later."),
        "count": COUNT_COLUMN,
        "median_days": StoredColumn(NUMBER, "The time between the two."),
        "reverse_count": StoredColumn(COUNT, "The count in the other order."),
    },
    computed={
        "support": SUPPORT_COLUMN,
        "forward_share": ComputedColumn(("count", "reverse_count"), forward_share, "A share."),
    },
    query=TwoSidedQuery,
    formats=("csv", "jsonl", "parquet", "xlsx"),
)
"""
HEADER = "antecedent,consequent,count,support,median_days,reverse_count,forward_share"
ROWS = [
    dict(zip(HEADER.split(","), values, strict=True))
    for values in [
        (["cot"], ["pram"], 6, 0.3, 14.0, 2, 0.75),
        (["cot", "pram"], ["toy"], 4, 0.2, 90.5, 0, 1.0),
        (["pram"], ["toy"], 5, 0.25, 30.0, 5, 0.5),
    ]
]


@pytest.fixture
def table(tmp_path, monkeypatch):
    (tmp_path / "follow_ups.py").write_text(DECLARATION)
    monkeypatch.setattr(tables, "__path__", [*tables.__path__, str(tmp_path)])
    monkeypatch.setitem(tables.TABLES, "follow_ups", tables.find_tables()["follow_ups"])
    del sys.modules["basketry.results.tables.follow_ups"]

    names, result = ["cot", "pram", "toy"], MemoryResult()
    put_names(result, pa.array(names, pa.large_string()), pa.array([], pa.large_string()))
    columns = {name: [row[name] for row in ROWS] for name in tables.TABLES["follow_ups"].stored}
    for side in ("antecedent", "consequent"):
        codes = [[names.index(name) for name in items] for items in columns[side]]
        columns[side] = pa.array(codes, pa.list_(pa.int32()))
    batch = pa.record_batch(columns)
    chunk_rows = put_table(result, "follow_ups", [batch[:2], batch[2:]], transactions=20)
    return StoredTable(result, "job", "follow_ups", chunk_rows)


def test_it_is_paged_filtered_and_sorted_by_its_own_columns(table):
    assert paged_rows(table, limit=2) == ROWS
    assert paged_rows(table, limit=1, sort="-median_days") == [ROWS[1], ROWS[2], ROWS[0]]
    assert paged_rows(table, sort="forward_share", min_reverse_count=1) == [ROWS[2], ROWS[0]]
    assert paged_rows(table, min_forward_share=0.75, consequent_contains="toy") == [ROWS[1]]
    assert paged_rows(table, max_antecedent_length=1, max_median_days=20) == [ROWS[0]]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
def test_it_is_downloaded_in_its_formats(table, extension):
    rows = READERS[extension](download(table, extension, sort="count", max_support=0.25))
    assert rows == ROWS[1:]
    assert ",".join(rows[0]) == HEADER


def test_what_only_other_tables_on_its_route_have_is_refused(table):
    with pytest.raises(UnfitFormatError, match="csv, jsonl, parquet, xlsx"):
        download(table, "pmml")
    for query in ({"min_lift": 2}, {"sort": "p_value"}, {"measures": "cosine"}):
        with pytest.raises(InvalidParameterError, match="which these rows do not have"):
            all_rows(table, **query)
    job = mine(["ab", "ab"], min_count=1, min_confidence=1)
    with pytest.raises(InvalidParameterError, match="min_median_days"):
        all_rows(job.table("rules"), min_median_days=1)
    with pytest.raises(ValidationError, match="min_median_days"):
        all_rows(job.table("itemsets"), min_median_days=1)


def test_the_route_documents_its_columns(table):
    schema = row_model(tables.tables_behind("rules")).model_json_schema()
    assert schema["required"] == ["antecedent", "consequent", "count", "support"]
    assert {"median_days", "forward_share", "lift"} <= schema["properties"].keys()
