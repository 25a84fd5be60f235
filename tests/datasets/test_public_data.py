"""Figures that were computed with pandas and pyfim."""

import gzip

import pytest

from harness.retail import RETAIL_OPTIONS, RETAIL_RULES
from tests.datasets.common import page, ready, refused


@pytest.fixture(scope="module")
def export(shared_data):
    return shared_data / "real" / "OnlineRetail_full.csv.gz"


@pytest.fixture(scope="module")
def retail(service, export):
    return ready(service, export, **RETAIL_OPTIONS)


@pytest.fixture(scope="module")
def groceries(service, shared_data):
    folder = shared_data / "real"
    return ready(service, folder / "groceries.csv", catalog=folder / "groceries_catalog.csv")


def sizes(job):
    return [job["result"][name] for name in ("transactions", "itemsets", "rules")]


def test_the_bare_export_has_codes_with_labels_and_no_returns(service, export):
    dataset = ready(service, export)
    assert (dataset["transactions"], dataset["dropped"]["returns"]["count"]) == (20_728, 10_624)
    assert dataset["top_items"][0]["label"] == "WHITE HANGING HEART T-LIGHT HOLDER"


def test_items_and_receipts(service, retail):
    assert (retail["transactions"], retail["items"]) == (19_773, 3912)
    [bag] = page(service, retail, "items", search="22386")["results"]
    assert bag["label"] == "JUMBO BAG PINK POLKADOT"
    both = page(service, retail, "transactions", contains=["21934", "21935"])
    assert (both["total"], both["results"][0]["id"]) == (255, "536592")
    assert (
        page(service, retail, "transactions", contains="22386", excludes="85099B")["total"] == 393
    )
    for where, total in {"Country~France|Germany": 825, "InvoiceDate>=2011-10-01": 5572}.items():
        assert page(service, retail, "transactions", where=where)["total"] == total


def test_wholesale_invoices_make_two_thirds_of_the_rules(service, retail):
    whole = service.mine(retail, **RETAIL_RULES)
    assert sizes(whole) == [19_773, 2007, 882]
    [hint] = whole["result"]["hints"]
    assert "(3%), with 76% of all pairs" in hint
    assert "max_basket_size=100" in hint
    assert sizes(service.mine(retail, max_basket_size=100, **RETAIL_RULES)) == [19_147, 905, 296]


def test_a_day_is_added_without_sending_the_year(service, export, retail):
    header, *rows = gzip.decompress(export.read_bytes()).splitlines(keepends=True)
    year, day = (
        header + b"".join(row for row in rows if (b",2011-12-09 " in row) == is_last)
        for is_last in (False, True)
    )
    base = ready(service, year, **RETAIL_OPTIONS)
    whole = ready(service, day, base=base)
    assert (base["transactions"], whole["transactions"]) == (19_729, 19_773)
    added, at_once = (service.mine(each, **RETAIL_RULES) for each in (whole, retail))
    assert service.download(added, "rules.csv") == service.download(at_once, "rules.csv")
    refused(service, "overlapping_keys", day, base=whole)


def test_categories_as_items(service, groceries):
    assert page(service, groceries, "items", level="level2")["total"] == 55
    counts = service.itemsets(service.mine(groceries, level="level2", min_count=99)).values()
    assert (len(counts), sum(counts)) == (625, 165_120)


@pytest.mark.parametrize(
    ("asked", "rules"), [({}, 662), ({"across": "level1"}, 305), ({"within": "level1"}, 111)]
)
def test_rules_across_and_within_categories(service, groceries, asked, rules):
    job = service.mine(
        groceries, min_count=50, min_confidence=0.25, max_consequent_length=1, **asked
    )
    assert job["result"]["rules"] == rules
