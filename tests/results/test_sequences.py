"""Sequences against pandas, their limit, and what can be done with them."""

from dataclasses import replace

import pytest

from basketry.errors import InvalidParameterError, LimitExceededError
from basketry.jobs.in_memory import run_job
from basketry.jobs.kinds.sequences import SequenceParameters
from basketry.sequences import search
from tests.api.common import problem
from tests.datasets import common
from tests.datasets.in_memory import ready
from tests.results.in_memory import RUN, all_rows, download, paged_rows
from tests.results.shopping import OPTIONS, dataset_of, purchases, random_sales

LONG = {"transaction_column": "order", "item_column": "item"}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(search, "_BATCH_ITEMS", 5)


def find(dataset, resources=RUN, **parameters):
    return run_job("sequences", SequenceParameters(**parameters), resources, dataset)


def expected_rows(sales, days, min_count, item="item"):
    bought = purchases(sales, item)
    pairs = bought.merge(bought, on="customer")
    pairs["gap"] = (pairs.day_y - pairs.day_x).dt.days
    shortest = pairs[pairs.gap.between(1, days)].groupby(["item_x", "item_y", "customer"]).gap.min()
    gaps = shortest.groupby(["item_x", "item_y"])
    counts, medians, buyers = gaps.size(), gaps.median(), bought.groupby("item").customer.nunique()
    return [
        {
            "antecedent": [first],
            "consequent": [later],
            "count": count,
            "antecedent_count": buyers[first],
            "consequent_count": buyers[later],
            "support": count / bought.customer.nunique(),
            "confidence": count / buyers[first],
            "median_days": medians[first, later],
            "reverse_count": counts.get((later, first), 0),
        }
        for (first, later), count in counts.sort_values(ascending=False, kind="stable").items()
        if count >= min_count
    ]


def items_of(row):
    return {*row["antecedent"], *row["consequent"]}


@pytest.mark.parametrize("seed", range(8))
def test_sequences_are_those_of_pandas(seed):
    sales = random_sales(seed, items=25)
    days, min_count, level = [1, 4, 15, 90][seed % 4], 1 + seed % 3, "aisle" if seed > 5 else None
    resources = replace(RUN, threads=1 + seed % 3)
    job = find(dataset_of(sales), resources, days=days, min_count=min_count, level=level)
    expected = expected_rows(sales, days, min_count, level or "item")
    assert expected
    assert paged_rows(job.table("sequences"), limit=50) == expected
    summary = job.description.result
    assert (summary.rules, summary.customers) == (
        len(expected),
        purchases(sales).customer.nunique(),
    )
    assert "not_in_sequences" in [hint.code for hint in summary.hints]


@pytest.mark.parametrize("items", [["item 01"], ["item 00", "item 03"]])
def test_an_item_on_both_sides_counts_once(items):
    sales = random_sales(1)
    dataset, every = dataset_of(sales), expected_rows(sales, 30, 2)
    expected = [row for row in every if items_of(row) >= set(items)]
    table = find(dataset, min_count=2).table("sequences")
    assert all_rows(find(dataset, min_count=2, must_contain=items).table("sequences")) == expected
    assert all_rows(table, contains=items) == expected
    assert all_rows(table, excludes=items) == [r for r in every if items_of(r).isdisjoint(items)]

    kept = []
    for row in every:
        if all(sum(item in items_of(each) for each in kept) < 2 for item in items_of(row)):
            kept.append(row)
    assert all_rows(table, max_per_item=2) == kept


@pytest.mark.parametrize("max_rules", [1, 30, 200])
def test_too_many_are_refused_with_the_least_count_that_fits(max_rules):
    sales = random_sales(2, items=25)
    with pytest.raises(LimitExceededError, match="BASKETRY_MAX_RULES") as caught:
        find(dataset_of(sales), replace(RUN, max_rules=max_rules), min_count=1)
    assert caught.value.change == {"min_count": expected_rows(sales, 30, 1)[max_rules]["count"] + 1}


def test_what_is_missing_is_named():
    with pytest.raises(InvalidParameterError, match="Send customer_column and date_column"):
        find(ready("order,item\n1,tea\n1,jam\n", **LONG))
    with pytest.raises(InvalidParameterError, match="Send date_column"):
        find(ready("order,item,who\n1,tea,a\n1,jam,a\n", customer_column="who", **LONG))


def test_an_empty_result_says_why():
    def hints(sales, **parameters):
        job = find(dataset_of(sales), **parameters)
        assert all_rows(job.table("sequences")) == []
        return [hint.code for hint in job.description.result.hints]

    sales = random_sales(4)
    assert "no_sequences" in hints(sales, min_count=50)
    assert "no_returning_customers" in hints(sales.assign(customer=sales.order))
    assert "item_not_selected" in hints(
        sales, min_count=1, where=["item!=item 00"], must_contain=["item 00"]
    )


def test_they_count_customers_and_have_no_lift():
    table = find(dataset_of(random_sales(1)), min_count=2).table("sequences")
    assert download(table, "csv", readable=True).startswith(b"Customers who bought,Went on to buy,")
    for query in ({"min_lift": 1}, {"sort": "p_value"}, {"measures": "leverage"}):
        with pytest.raises(InvalidParameterError, match=r"do not have\..* The choices"):
            all_rows(table, **query)


def test_they_are_served_but_not_used_as_rules(service):
    sales = random_sales(1)
    dataset = common.ready(service, sales.to_csv(index=False), **OPTIONS)
    response = service.client.post(f"{dataset['links']['self']}/sequences?wait=60")
    job = response.json()
    assert (job["kind"], job["status"]) == ("sequences", "succeeded"), job
    assert service.rows(job, "rules") == expected_rows(sales, 30, 10) != []
    path = job["links"]["self"]
    for route, body in {
        "comparisons": {},
        "evaluations": {},
        "recommendations": {"baskets": [["item 00"]]},
    }.items():
        response = service.client.post(f"{path}/{route}", json=body)
        assert "only describe" in problem(response, 409, "result_not_available")
    problem(service.client.get(f"{path}/rules.pmml"), 422, "unfit_format")
    assert service.client.put("/v1/names/next-purchases", json={"id": job["id"]}).is_success
    service.client.delete("/v1/names/next-purchases").raise_for_status()
