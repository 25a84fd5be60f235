"""Files that are added to earlier ones, and that cancel, repeat or do not belong with them."""

import gzip
import io
import json
import zipfile

import pytest

from harness.service import EXAMPLES
from tests.datasets import common
from tests.datasets.in_memory import baskets, item_rows, profile, ready, refusal, refused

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
def example():
    return ready(EXAMPLES / "baskets.csv")


def items(dataset):
    return {row["item"]: row["count"] for row in item_rows(dataset)}


@pytest.mark.parametrize(
    "again",
    ["2,2024-01-06,cancelled,tea,2,2", "2,2024-01-06,paid,tea,0,2", "2,2024-01-06,paid,,1,2"],
)
def test_an_order_that_comes_again_without_lines_is_removed(again):
    later, options = f"{HEADER}{again}\n{NEW_ORDER}", READING | {"where": "status!=cancelled"}
    base = ready(ORDERS, **options)
    appended = ready(later, base=base, overlap="replace")
    together = ready(ORDERS, later, overlap="replace", **options)
    for dataset in appended, together:
        assert baskets(dataset) == WITHOUT_SECOND
        money = {row["item"]: row["value"] for row in item_rows(dataset)}
        assert money == {"jam": 6, "tea": 2}
    assert "'2' is in both" in refused("overlapping_keys", later, base=base)
    assert profile(ready(later, base=base, overlap="merge")).transactions == 3


def test_a_filter_that_is_sent_with_the_file_cancels_only_what_has_changed():
    base = ready(ORDERS, **READING)
    appended = ready(CANCELLED, base=base, overlap="replace", where="status!=cancelled")
    assert baskets(appended) == WITHOUT_SECOND
    for overlap in "refuse", "replace":
        window = {"where": "day>=2024-01-07", "overlap": overlap}
        assert profile(ready(ORDERS + NEW_ORDER, base=base, **window)).transactions == 3


def test_an_order_can_be_cancelled_and_placed_again():
    options = READING | {"where": "status!=cancelled", "overlap": "replace"}
    placed = f"{HEADER}2,2024-01-08,paid,oat,1,5\n"
    dataset = ready(ORDERS, CANCELLED, placed, **options)
    assert baskets(dataset) == [*WITHOUT_SECOND, ("2", ["oat"])]


def test_a_filter_on_the_catalogue_cancels_too():
    catalog = "item,kind\ntea,food\njam,food\noat,food\nfee,charge\n"
    base = ready(ORDERS, catalog=catalog, where="kind=food", **READING)
    later = f"{HEADER}2,2024-01-06,paid,fee,1,1\n{NEW_ORDER}"
    assert baskets(ready(later, base=base, overlap="replace")) == WITHOUT_SECOND


@pytest.mark.parametrize(
    "file",
    [
        EXAMPLES / "invoices-april.csv",
        "Error: export timed out\n",
        "Internal Server Error\n",
        "".join(f"{n} {n + 1} {n + 7}\n" for n in range(40)),
    ],
)
def test_what_is_not_baskets_is_not_added_to_baskets(example, file):
    assert "new items" in refused("mismatched_files", file, base=example)


def test_a_new_range_of_items_can_be_added_on_purpose(example):
    file = "".join(f"toy {n},toy {n + 1}\n" for n in range(20))
    assert profile(ready(file, base=example, layout="baskets")).items == profile(example).items + 21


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
def test_a_further_file_is_cut_as_its_items_show(base, file, added):
    earlier = ready(base, header=False)
    listed = baskets(ready(file, base=earlier))
    assert [basket for _, basket in listed[profile(earlier).transactions :]] == added


@pytest.mark.parametrize("line", ["Error: export timed out", "order,day,sta", NEW_ORDER])
def test_a_single_line_must_be_the_header(line):
    base = ready(ORDERS, **READING)
    assert "single line" in refused("mismatched_files", line, base=base)
    assert profile(ready("PRICE;Order;day;status;item;qty", base=base)).transactions == 2


def test_a_zip_goes_by_the_numbers_in_its_names():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, item in ("day10.csv", "oat"), ("Day2.csv", "jam"), ("day09.csv", "tea"):
            zipped.writestr(name, f"{HEADER}1,2024-01-05,paid,{item},1,2\n")
    dataset = ready(archive.getvalue(), overlap="replace", **READING)
    assert baskets(dataset) == [("1", ["oat"])]


def test_a_file_without_keys_is_not_counted_twice(example):
    day = "milk,bread\nmilk,butter\nbread\n"
    longer = ready(day, base=example)
    as_json = json.dumps([line.split(",") for line in day.split()])
    for again in day, gzip.compress(day.encode()), as_json, EXAMPLES / "baskets.csv":
        assert "All the baskets" in refused("overlapping_keys", again, base=longer)
    refused("overlapping_keys", day, day, header=False)
    replaced = ready(day, base=longer, overlap="replace")
    assert items(replaced) == items(longer)
    assert profile(ready(day, base=longer, overlap="merge")).transactions == 1006


def test_an_export_that_grows_adds_only_its_new_baskets(example):
    grown, dataset = (EXAMPLES / "baskets.csv").read_text(), example
    for day in 1, 2:
        grown += "milk,bread\n"
        assert "The first 1,00" in refused("overlapping_keys", grown, base=dataset)
        dataset = ready(grown, base=dataset, overlap="replace")
        assert profile(dataset).transactions == 1000 + day


def test_the_same_baskets_on_another_day_are_new():
    monday = 'day,items\n2024-01-01,"tea,jam"\n2024-01-01,"tea,oat"\n'
    tuesday = monday.replace("01-01", "01-02")
    assert profile(ready(monday, tuesday, items_column="items")).transactions == 4


def test_the_service_stores_what_a_later_file_needs(service):
    base = common.ready(service, ORDERS, where="status!=cancelled", **READING)
    error = common.send(service, CANCELLED, base=base)["error"]
    assert error["hint_details"][0]["change"] == {"overlap": "replace"}
    appended = common.ready(service, CANCELLED, base=base, overlap="replace")
    assert common.baskets(service, appended) == WITHOUT_SECOND

    day = "milk,bread\nmilk,butter\nbread\n"
    longer = common.ready(service, day, base=common.ready(service, EXAMPLES / "baskets.csv"))
    assert "All the baskets" in common.refused(service, "overlapping_keys", day, base=longer)
    assert "new items" in common.refused(service, "mismatched_files", "Error: no\n", base=longer)


@pytest.mark.parametrize(
    ("code", "files", "options", "change"),
    [
        ("overlapping_keys", [ORDERS, ORDERS + NEW_ORDER], READING, {"overlap": "replace"}),
        (
            "overlapping_keys",
            [ORDERS, f"{HEADER}2,2024-01-06,paid,jam,1,3"],
            READING,
            {"overlap": "merge"},
        ),
        ("overlapping_keys", ["a,b\nb\n"] * 2, {"header": False}, {"overlap": "replace"}),
        (
            "mismatched_files",
            [ORDERS, f"till,{HEADER}7,{NEW_ORDER}"],
            READING,
            {"discard_columns": ["till"]},
        ),
        ("mismatched_files", [EXAMPLES / "baskets.csv", "Error: no\n"], {}, {"layout": "baskets"}),
        (
            "unreadable_file",
            [f"{HEADER}1,2024-01-05,paid,tea,-1,2"],
            READING | {"quantity_column": "qty"},
            {"keep_returns": True},
        ),
    ],
)
def test_a_refusal_names_the_option_that_gets_past_it(code, files, options, change):
    assert refusal(code, *files, **options).change == change
    assert baskets(ready(*files, **options | change))


def test_no_way_out_is_chosen_for_an_order_that_comes_again_in_part():
    later = f"{HEADER}2,2024-01-06,paid,tea,2,2\n"
    assert refusal("overlapping_keys", ORDERS, later, **READING).change is None
