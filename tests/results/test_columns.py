"""Labels, money and segments, in every page and download."""

import csv
import io
import random

import pytest

from tests.results.readers import DOWNLOADS, assert_download_holds, problem, read_pages

LABELS = {"A1": "Tea, green", "B2": 'Jam "extra" <&>', "C3": "Crème", "D4": "Crème", "E5": ""}
STORES = ["Lyon", "=1+1", 'Köln, "Süd"', "-5"]


@pytest.fixture(scope="module")
def job(service):
    rng, file = random.Random(3), io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["order", "sku", "name", "paid", "store"])
    for order in range(120):
        store = rng.choice(STORES)
        on_sale = [*LABELS][: 4 if store == "Lyon" else 5]
        for sku in rng.sample(on_sale, rng.randint(1, 4)):
            writer.writerow([order, sku, LABELS[sku], rng.randint(1, 999) / 100, store])
    columns = {"item_column": "sku", "label_column": "name", "value_column": "paid"}
    return service.mine(
        file.getvalue(), transaction_column="order", **columns, min_count=3, min_confidence=0.2
    )


@pytest.fixture(scope="module")
def by_store(service, job):
    address = f"/v1/jobs/{job['id']}/comparisons?wait=60"
    comparison = service.client.post(address, json={"segment_by": "store"}).json()
    assert comparison["status"] == "succeeded", comparison
    return comparison


def test_labels_follow_the_items_and_a_blank_one_is_the_name(service, job):
    for table, columns in (
        ("itemsets", {"items": "labels"}),
        ("rules", {"antecedent": "antecedent_labels", "consequent": "consequent_labels"}),
    ):
        rows = read_pages(service, job, table, limit=7)
        assert rows == service.rows(job, table) != []
        for sets, labels in columns.items():
            assert all(row[labels] == [LABELS[i] or i for i in row[sets]] for row in rows)


def test_further_columns_come_after_the_usual_ones(service, job):
    headers = [service.download(job, f"{t}.csv").partition(b"\n")[0] for t in ("itemsets", "rules")]
    assert headers == [
        b"items,count,support,value,labels",
        b"antecedent,consequent,count,antecedent_count,consequent_count,support,confidence,lift,"
        b"value,consequent_value,antecedent_labels,consequent_labels",
    ]


@pytest.mark.parametrize("name", DOWNLOADS)
def test_every_download_has_labels_and_money_and_is_sorted_and_filtered_by_it(service, job, name):
    rows = service.rows(job, name.partition(".")[0])
    values = sorted({row["value"] for row in rows})
    least, most = values[2], values[-3]
    kept = [row for row in rows if least <= row["value"] <= most]
    expected = sorted(kept, key=lambda row: -row["value"])
    query = {"min_value": least, "max_value": most, "sort": "-value"}
    assert_download_holds(service, job, name, expected, **query)
    assert_download_holds(service, job, name, [], min_value=values[-1] + 0.01)


def test_each_segment_has_measures_of_its_own_transactions(service, by_store):
    rows = service.rows(by_store, "rules")
    assert {row["segment"] for row in rows} == set(STORES)
    assert len({row["other_transactions"] for row in rows}) > 1
    assert all(
        row["other_support"] == row["other_count"] / row["other_transactions"] for row in rows
    )


def test_rows_are_filtered_by_segment_and_by_flag(service, by_store):
    rows = service.rows(by_store, "rules")
    pages = read_pages(service, by_store, "rules", segment=["lyon", "=1+1"])
    assert pages == [row for row in rows if row["segment"] in STORES[:2]]
    for flag in (True, False):
        expected = [row for row in rows if row["other_lacks_item"] is flag]
        assert service.rows(by_store, "rules", other_lacks_item=flag) == expected != []
    assert "Did you mean 'Lyon'?" in problem(service, by_store, "rules", segment="Lyons")["detail"]


@pytest.mark.parametrize("name", DOWNLOADS[5:])
def test_every_download_has_the_segment_as_text(service, by_store, name):
    query = {"sort": "segment,-other_count", "measures": "p_value"}
    expected = service.rows(by_store, "rules", **query)
    for row in expected:
        if name == "rules.csv" and row["segment"] == "=1+1":
            row["segment"] = "'=1+1"
    assert_download_holds(service, by_store, name, expected, **query)


def test_names_in_filters_are_matched_as_the_data_set_was_read(service):
    baskets = [["Green Tea", "jam"], ["Green Tea"], ["jam", "Saffron"]]
    folded, exact = (service.mine(baskets, min_count=2, names=way) for way in ("folded", "exact"))
    tea = [{"items": ["Green Tea"], "count": 2, "support": 2 / 3}]
    assert service.rows(folded, contains=["green  tea", "GREEN TEA"]) == tea
    assert service.rows(folded, excludes=["JAM", "saffron"]) == tea
    assert service.rows(exact, contains="Green Tea") == tea
    assert problem(service, exact, "itemsets", contains="green tea")["nearest"] == ["Green Tea"]


def test_a_label_in_place_of_an_item_is_answered_with_the_item(service, job):
    assert problem(service, job, "rules", contains="tea, green")["nearest"][0] == "A1"
