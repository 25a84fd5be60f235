"""A page is bounded by its bytes, and one that is cut short loses no row."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from basketry.data.lines import Lines
from basketry.data.selection import SelectedLines
from basketry.results.exports.lines import csv
from basketry.results.transactions import TransactionQuery, transaction_view
from tests.api.common import problem
from tests.recommending.common import ask

MOST_BYTES = 6 * 2**20
LONG = "x" * 20_000


def pages(service, path, **query):
    cursor = {}
    while True:
        response = service.client.get(path, params={"limit": 10_000, **query, **cursor})
        assert response.is_success, response.text
        assert len(response.content) < MOST_BYTES
        yield (page := response.json())
        if not page["next_cursor"]:
            return
        cursor = {"cursor": page["next_cursor"]}


def all_rows(service, path, **query):
    every = list(pages(service, path, **query))
    rows = [row for page in every for row in page["results"]]
    assert len(every) > 1
    assert {page["total"] for page in every} == {len(rows)}
    return rows


def upload_table(service, header, rows, **options):
    content = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    dataset = service.upload(content, transaction_column="order", item_column="item", **options)
    assert dataset["status"] == "ready", dataset
    return dataset


def test_a_large_basket_with_a_large_weight_is_paged(service):
    large = [("A", f"item number {item:04}", 500) for item in range(1000)]
    rows = [*large, ("B", "tea", 2), ("C", "jam", 1)]
    dataset = upload_table(service, "order,item,times", rows, weight_column="times")
    found = all_rows(service, dataset["links"]["transactions"])
    expected = [("A", 1000)] * 500 + [("B", 1), ("B", 1), ("C", 1)]
    assert [(row["id"], len(row["items"])) for row in found] == expected


@pytest.mark.parametrize(
    ("options", "query"), [({"label_column": "text"}, {}), ({}, {"columns": "text"})]
)
def test_transactions_with_a_long_label_or_cell_are_paged(service, options, query):
    rows = [("A", "tea", LONG, 400), ("B", "jam", "short", 1)]
    dataset = upload_table(service, "order,item,text,times", rows, weight_column="times", **options)
    found = all_rows(service, dataset["links"]["transactions"], **query)
    assert [row["id"] for row in found] == ["A"] * 400 + ["B"]


def test_items_with_a_long_cell_are_paged(service):
    rows = [(item // 2, f"item {item:03}", LONG) for item in range(400)]
    dataset = upload_table(service, "order,item,aisle", rows)
    found = all_rows(service, dataset["links"]["items"], columns="aisle")
    assert [row["item"] for row in found] == [item for _, item, _ in rows]
    assert {row["columns"]["aisle"] for row in found} == {LONG}


@pytest.fixture(scope="module")
def long_labels(service):
    rows = [(order, item, item + LONG) for order in (1, 2) for item in "abcdefg"]
    dataset = upload_table(service, "order,item,text", rows, label_column="text")
    return service.mine(dataset, min_count=1, min_confidence=0, max_length=4)


@pytest.mark.parametrize("query", [{}, {"sort": "-length"}])
def test_rules_with_long_labels_are_paged(service, long_labels, query):
    found = all_rows(service, long_labels["links"]["rules"], **query)
    assert found == service.rows(long_labels, "rules", **query)


def test_itemsets_with_long_labels_are_paged(service, long_labels):
    job = service.mine({"id": long_labels["dataset_id"]}, min_count=1)
    assert all_rows(service, job["links"]["itemsets"]) == service.rows(job)


def test_a_sample_is_thinned_and_still_spread(service, long_labels):
    [page] = pages(service, long_labels["links"]["rules"], sample=True)
    rules = service.rows(long_labels, "rules")
    assert page["total"] == len(rules)
    assert rules.index(page["results"][-1]) > 0.9 * len(rules)


def test_too_many_bytes_of_recommendations_are_refused(service, long_labels):
    assert ask(service, long_labels, baskets=[["a"]] * 10).is_success
    response = ask(service, long_labels, baskets=[["a"]] * 1000)
    assert response.status_code == 422
    assert "several requests" in problem(response, 422, "invalid_parameter")


def test_a_csv_of_transactions_holds_few_copies_of_a_basket_at_once():
    items, weight = 1000, 10_000
    lines = Lines(
        offsets=np.array([0, items]),
        items=np.arange(items, dtype=np.int32),
        names=pa.array([f"{item:04}" for item in range(items)], pa.large_string()),
        item_counts=np.ones(items, np.int64),
        row_numbers=np.array([1]),
        weights=np.array([weight]),
    )
    query = TransactionQuery()
    tracemalloc.start()
    try:
        parts = csv(transaction_view(SelectedLines(lines, query), query))
        rows = sum(bytes(part).count(b"\n") for part in parts)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert rows == 1 + weight
    assert peak < 100 * 2**20


def test_a_list_of_large_jobs_is_paged(service):
    unwanted = [f"{number:04} {'x' * 200}" for number in range(3)]
    baskets = [["a", "b"], unwanted]
    dataset = service.upload(baskets)
    jobs = [service.mine(dataset, exclude_items=unwanted * 1500, min_count=1) for _ in range(8)]
    found = all_rows(service, "/v1/jobs", limit=1000, dataset_id=dataset["id"])
    assert [job["id"] for job in found] == [job["id"] for job in reversed(jobs)]
