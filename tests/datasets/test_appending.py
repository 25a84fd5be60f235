"""Files that are added to earlier ones, and that cancel, repeat or do not belong with them."""

import gzip
import io
import json
import zipfile

import pytest

from harness.service import EXAMPLES
from tests.datasets.common import baskets, page, ready, refused

HEADER = "order,day,status,item,qty,price\n"
ORDERS = HEADER + (
    "1,2024-01-05,paid,tea,1,2\n1,2024-01-05,paid,jam,1,3\n"
    "2,2024-01-06,paid,tea,2,2\n2,2024-01-06,paid,oat,1,5\n"
)
NEW_ORDER = "3,2024-01-07,paid,jam,1,3\n"
CANCELLED = f"{HEADER}2,2024-01-06,cancelled,tea,2,2\n{NEW_ORDER}"
READING = {"transaction_column": "order", "item_column": "item", "price_column": "price"}
WITHOUT_SECOND = [("1", ["jam", "tea"]), ("3", ["jam"])]


@pytest.fixture(scope="module")
def example(service):
    return ready(service, EXAMPLES / "baskets.csv")


def items(service, dataset):
    return {row["item"]: row["count"] for row in page(service, dataset, "items")["results"]}


@pytest.mark.parametrize(
    "again",
    ["2,2024-01-06,cancelled,tea,2,2", "2,2024-01-06,paid,tea,0,2", "2,2024-01-06,paid,,1,2"],
)
def test_an_order_that_comes_again_without_lines_is_removed(service, again):
    later, options = f"{HEADER}{again}\n{NEW_ORDER}", READING | {"where": "status!=cancelled"}
    base = ready(service, ORDERS, **options)
    appended = ready(service, later, base=base, overlap="replace")
    together = ready(service, ORDERS, later, overlap="replace", **options)
    for dataset in appended, together:
        assert baskets(service, dataset) == WITHOUT_SECOND
        money = {row["item"]: row["value"] for row in page(service, dataset, "items")["results"]}
        assert money == {"jam": 6, "tea": 2}
    assert "'2' is in both" in refused(service, "overlapping_keys", later, base=base)
    assert ready(service, later, base=base, overlap="merge")["transactions"] == 3


def test_a_filter_that_is_sent_with_the_file_cancels_only_what_has_changed(service):
    base = ready(service, ORDERS, **READING)
    appended = ready(service, CANCELLED, base=base, overlap="replace", where="status!=cancelled")
    assert baskets(service, appended) == WITHOUT_SECOND
    for overlap in "refuse", "replace":
        window = {"where": "day>=2024-01-07", "overlap": overlap}
        assert ready(service, ORDERS + NEW_ORDER, base=base, **window)["transactions"] == 3


def test_an_order_can_be_cancelled_and_placed_again(service):
    options = READING | {"where": "status!=cancelled", "overlap": "replace"}
    placed = f"{HEADER}2,2024-01-08,paid,oat,1,5\n"
    dataset = ready(service, ORDERS, CANCELLED, placed, **options)
    assert baskets(service, dataset) == [*WITHOUT_SECOND, ("2", ["oat"])]


def test_a_filter_on_the_catalogue_cancels_too(service):
    catalog = "item,kind\ntea,food\njam,food\noat,food\nfee,charge\n"
    base = ready(service, ORDERS, catalog=catalog, where="kind=food", **READING)
    later = f"{HEADER}2,2024-01-06,paid,fee,1,1\n{NEW_ORDER}"
    assert baskets(service, ready(service, later, base=base, overlap="replace")) == WITHOUT_SECOND


@pytest.mark.parametrize(
    "file",
    [
        EXAMPLES / "invoices-april.csv",
        "Error: export timed out\n",
        "Internal Server Error\n",
        "".join(f"{n} {n + 1} {n + 7}\n" for n in range(40)),
    ],
)
def test_what_is_not_baskets_is_not_added_to_baskets(service, example, file):
    assert "new items" in refused(service, "mismatched_files", file, base=example)


def test_a_new_range_of_items_can_be_added_on_purpose(service, example):
    file = "".join(f"toy {n},toy {n + 1}\n" for n in range(20))
    assert ready(service, file, base=example, layout="baskets")["items"] == example["items"] + 21


@pytest.mark.parametrize(
    ("base", "file", "added"),
    [
        ("tea,jam\noat,milk\n", "oat milk\n", [["oat milk"]]),
        ("tea,jam\noat,milk\n", "oat milk\nsoy milk\ntea\n", [["oat milk"], ["soy milk"], ["tea"]]),
        ("tea,jam\noat,milk\n", "tea;kale\n", [["kale", "tea"]]),
        ("tea,jam\noat,milk\n", "tea jam\njam oat\n", [["jam", "tea"], ["jam", "oat"]]),
        ("tea;salt, fine\ntea;jam\njam;tea\n", "salt, fine\n", [["salt, fine"]]),
        ("1,2\n2,3\n", "1 3 4\n", [["1", "3", "4"]]),
    ],
)
def test_a_further_file_is_cut_as_its_items_show(service, base, file, added):
    earlier = ready(service, base, header=False)
    listed = baskets(service, ready(service, file, base=earlier))
    assert [basket for _, basket in listed[earlier["transactions"] :]] == added


@pytest.mark.parametrize("line", ["Error: export timed out", "order,day,sta", NEW_ORDER])
def test_a_single_line_must_be_the_header(service, line):
    base = ready(service, ORDERS, **READING)
    assert "single line" in refused(service, "mismatched_files", line, base=base)
    assert ready(service, "PRICE;Order;day;status;item;qty", base=base)["transactions"] == 2


def test_a_zip_goes_by_the_numbers_in_its_names(service):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, item in ("day10.csv", "oat"), ("Day2.csv", "jam"), ("day09.csv", "tea"):
            zipped.writestr(name, f"{HEADER}1,2024-01-05,paid,{item},1,2\n")
    dataset = ready(service, archive.getvalue(), overlap="replace", **READING)
    assert baskets(service, dataset) == [("1", ["oat"])]


def test_a_file_without_keys_is_not_counted_twice(service, example):
    day = "milk,bread\nmilk,butter\nbread\n"
    longer = ready(service, day, base=example)
    as_json = json.dumps([line.split(",") for line in day.split()])
    for again in day, gzip.compress(day.encode()), as_json, EXAMPLES / "baskets.csv":
        assert "All the baskets" in refused(service, "overlapping_keys", again, base=longer)
    refused(service, "overlapping_keys", day, day, header=False)
    replaced = ready(service, day, base=longer, overlap="replace")
    assert items(service, replaced) == items(service, longer)
    assert ready(service, day, base=longer, overlap="merge")["transactions"] == 1006


def test_an_export_that_grows_adds_only_its_new_baskets(service, example):
    grown, dataset = (EXAMPLES / "baskets.csv").read_text(), example
    for day in 1, 2:
        grown += "milk,bread\n"
        assert "The first 1,00" in refused(service, "overlapping_keys", grown, base=dataset)
        dataset = ready(service, grown, base=dataset, overlap="replace")
        assert dataset["transactions"] == 1000 + day


def test_the_same_baskets_on_another_day_are_new(service):
    monday = 'day,items\n2024-01-01,"tea,jam"\n2024-01-01,"tea,oat"\n'
    tuesday = monday.replace("01-01", "01-02")
    assert ready(service, monday, tuesday, items_column="items")["transactions"] == 4
