"""Which of a job's filters hold on the other side, and which columns can divide it."""

import pytest

from tests.datasets.common import LONG, page, ready
from tests.recommending.common import evaluate
from tests.results.comparing import compared

RULES = {"min_count": 2, "min_confidence": 0}


def sales(month, first=0):
    """In France tea goes with jam, and in Spain with oats. Fuel is sold in both."""
    baskets = [("France", "tea jam")] * 30 + [("Spain", "tea oats fuel")] * 30
    baskets += [("France", "fuel"), ("Spain", "fuel")] * 5
    return "".join(
        f"{order},2024-{month:02}-{order % 10 + 1:02},{country},{item},{item == 'fuel'},{till}\n"
        for order, (country, items) in enumerate(baskets, first)
        for till, item in enumerate(items.split())
    )


HEADER = "order,day,country,code,fuel,till\n"


@pytest.fixture(scope="module")
def dataset(service):
    return ready(service, HEADER + sales(1) + sales(2, 100), **LONG)


@pytest.fixture(scope="module")
def job(service, dataset):
    return service.mine(dataset, where=["country=France", "fuel=False", "day<2024-02-01"], **RULES)


@pytest.mark.parametrize(
    ("fields", "kept", "transactions"),
    [
        ({"where": ["day>=2024-02-01"]}, ["country=France", "fuel=False"], 30),
        ({"where": ["Country!=Italy"]}, ["fuel=False"], 120),
        ({"where": ["fuel!=x"]}, ["country=France", "fuel=False"], 60),
        ({}, ["fuel=False"], 120),
        ({"segment_by": "day:day"}, ["country=France", "fuel=False", "day<2024-02-01"], 30),
        ({"where": ["day>=2024-02-01"], "keep_where": False}, [], 70),
    ],
)
def test_the_other_side_is_the_job_s_but_for_the_request(service, job, fields, kept, transactions):
    comparison = compared(service, job, **fields)
    assert comparison["result"]["other_where"] == kept + fields.get("where", [])
    assert comparison["result"]["other_transactions"] == transactions
    assert service.client.get(comparison["links"]["transactions"]).json()["total"] == transactions


def test_a_later_period_is_counted_in_the_job_s_country(service, job):
    comparison = compared(service, job, where=["day>=2024-02-01"])
    rows = service.rows(comparison, "rules")
    assert {(row["confidence_change"], row["other_lift"]) for row in rows} == {(0, 1)}
    assert b"country is France and fuel is False and day is on or after" in service.download(
        comparison, "report"
    )
    tried = evaluate(service, job, where=["day>=2024-02-01"])
    assert (tried["baskets"], tried["other_where"]) == (30, comparison["result"]["other_where"])


def test_a_filter_that_was_sent_with_the_file_holds_too(service):
    job = service.mine(HEADER + sales(1), where="country=France", **LONG, **RULES)
    for where, kept in (([], ["country=France"]), (["country=Spain"], [])):
        later = ready(service, HEADER + sales(2, 100), where=where, **LONG)
        result = compared(service, job, dataset_id=later["id"])["result"]
        assert (result["other_where"], result["other_transactions"]) == (kept, 35)


def test_a_filter_on_a_column_that_is_lacking_is_dropped(service, job):
    later = ready(service, HEADER + sales(2, 100), discard_columns="country", **LONG)
    result = compared(service, job, dataset_id=later["id"])["result"]
    assert (result["other_where"], result["other_transactions"]) == (["fuel=False"], 60)
    assert any("no column 'country'" in hint for hint in result["hints"])


def test_an_empty_other_side_names_the_way_out(service, job):
    italy = ready(service, HEADER + sales(2, 100).replace("France", "Italy"), **LONG)
    error = compared(service, job, "failed", dataset_id=italy["id"])["error"]
    assert "keep_where=false" in error["detail"]


@pytest.mark.parametrize("column", ["till", "fuel", "code"])
def test_a_column_that_varies_within_baskets_makes_no_segments(service, column):
    mixed = "".join(
        f"{n},2024-01-01,France,{item},{item == 'fuel'},{till}\n"
        for n in range(10)
        for till, item in enumerate(["tea", "fuel"])
    )
    job = service.mine(HEADER + mixed, **LONG, **RULES)
    error = compared(service, job, "failed", segment_by=column)["error"]
    assert (error["code"], error["column"]) == ("invalid_parameter", column)


def test_a_rare_slip_goes_by_the_first_line(service):
    slip = "999,2024-01-01,Spain,tea,False,0\n999,2024-01-01,France,jam,False,1\n"
    dataset = ready(service, HEADER + sales(1) + slip, **LONG)
    assert page(service, dataset, "transactions")["total"] == 71
    comparison = compared(service, service.mine(dataset, **RULES), segment_by="country")
    sizes = {row["segment"]: row["other_transactions"] for row in service.rows(comparison, "rules")}
    assert sizes == {"France": 35, "Spain": 36}


def test_weights_count_on_both_sides(service):
    rows = "order,shop,code,times\n1,A,a,30\n1,A,b,30\n2,B,a,10\n3,B,a,5\n3,B,b,5\n"
    job = service.mine(ready(service, rows, weight_column="times", **LONG), **RULES)
    comparison = compared(service, job, where=["shop=B"])
    totals = ("transactions", "other_transactions", "shared_transactions")
    assert [comparison["result"][name] for name in totals] == [45, 15, 15]
    (row,) = service.rows(comparison, "rules", antecedent_contains="a")
    assert (row["other_count"], row["other_support"]) == (5, 5 / 15)
