import random
import subprocess
import sys

import pandas as pd
import pytest

import basketry

SALES = b"order,item,customer,store\n1,tea,c1,N\n1,jam,c1,N\n2,tea,c2,S\n2,egg,c2,S\n3,jam,c3,S\n"
LATER = b"order,item,customer,store\n4,tea,c4,N\n4,egg,c4,N\n5,jam,c2,N\n"
PEOPLE = b"customer,income,phone\nc1,high,555-1\nc2,low,555-2\nc4,high,555-4\n"
STORES = b"store,region\nN,north\nS,south\n"
LONG = {"transaction_column": "order", "item_column": "item"}


def ids(data, *where):
    return [row["id"] for row in data.transactions(where=where)]


def names(data):
    return [column["name"] for column in data.profile["columns"]]


@pytest.mark.parametrize("seed", range(3))
def test_lookups_join_as_pandas_merges(seed):
    dice = random.Random(seed)

    def table(key, count, column):
        keys = dice.sample(range(count), count * 3 // 4)
        return pd.DataFrame({key: keys, column: [dice.choice("abc") for _ in keys]})

    lines = pd.DataFrame(
        {
            "order": order,
            "item": f"p{item}",
            "who": who,
            "brand": item % 8,
            "offer": dice.randrange(8),
        }
        for order in range(80)
        for who in [dice.randrange(20)]
        for item in dice.sample(range(24), dice.randint(1, 5))
    )
    # They are joined on a column of transactions, one of items, and one of lines.
    tables = [table("who", 20, "band"), table("brand", 8, "maker"), table("offer", 8, "kind")]
    merged = lines
    for each in tables:
        merged = merged.merge(each, how="left")
    base = basketry.read(lines[lines.order < 10], lookup=tables[:2], **LONG)
    appended = basketry.read(lines[lines.order >= 10], base=base, lookup=tables[2])
    for column in "band", "maker", "kind":
        where = f"{column}={merged[column].mode()[0]}"
        kept = merged[merged[column] == merged[column].mode()[0]]
        expected = {str(order): set(items) for order, items in kept.groupby("order")["item"]}
        filtered = basketry.read(lines, lookup=tables, where=where, **LONG)
        for rows in appended.transactions(where=where), filtered.transactions():
            assert {row["id"]: set(row["items"]) for row in rows} == expected
    missing = [
        lines[each.columns[0]].nunique() - lines.merge(each)[each.columns[0]].nunique()
        for each in tables
    ]
    assert [use["missing_keys"] for use in appended.profile["lookups"]] == missing


@pytest.mark.parametrize("is_remote", [False, pytest.param(True, marks=pytest.mark.service)])
def test_lookups_are_kept_whole_added_and_replaced(is_remote, request):
    read = (
        basketry.Client(request.getfixturevalue("service").url).read if is_remote else basketry.read
    )
    catalog = b"item,aisle\ntea,drinks\njam,pantry\negg,dairy\n"
    data = read(SALES, lookup=[PEOPLE, STORES], catalog=catalog, discard_columns="phone", **LONG)
    assert data.profile["read_as"]["lookup_key"] == ["customer", "store"]
    assert data.profile["catalog"]["columns"] == ["aisle"]
    assert [use["columns"] for use in data.profile["lookups"]] == [["income"], ["region"]]
    [hint] = [each for each in data.profile["hint_details"] if each["code"] == "lookup_lacks_keys"]
    assert hint["values"]["examples"] == ["c3"]
    data = read(LATER, base=data)
    assert ids(data, "income=high", "region=north") == ["1", "4"]
    data = read(base=data, lookup=[b"customer,income\nc3,high\n", b"aisle,floor\ndairy,ground\n"])
    assert names(data)[-4:] == ["aisle", "income", "region", "floor"]
    assert ids(data, "income=high") == ["3"]
    assert ids(data, "floor=ground") == ["2", "4"]
    assert "region" not in names(read(base=data, discard_columns="region"))


def test_a_filter_on_a_lookup_holds_for_later_files():
    data = basketry.read(SALES, lookup=PEOPLE, where="income=high", **LONG)
    assert ids(basketry.read(LATER, base=data)) == ["1", "4"]


def test_two_shared_columns_are_a_question():
    people = b"customer,store\nc1,S\nc2,N\n"
    with pytest.raises(basketry.BasketryError) as question:
        basketry.read(SALES, lookup=[STORES, people], **LONG)
    choices = question.value.choices
    assert [each["lookup_key"] for each in choices] == [["store", "customer"], ["store", "store"]]
    data = basketry.read(SALES, lookup=[STORES, people], **choices[0])
    assert ids(data, "lookup2.store=S") == ["1"]


@pytest.mark.parametrize("key", ["id", "customer=id"])
def test_a_key_may_have_another_name(key):
    data = basketry.read(SALES, lookup=PEOPLE.replace(b"customer", b"id"), lookup_key=key, **LONG)
    assert data.profile["read_as"]["lookup_key"] == "customer=id"
    assert ids(data, "income=low") == ["2"]


def test_a_lookup_may_be_about_the_items():
    data = basketry.read(SALES, lookup=b"item,origin\negg,farm\ntea,India\n", **LONG)
    assert ids(data, "origin=farm") == ["2"]


def test_days_match_however_they_are_written():
    sales = b"order,item,day\n1,tea,2026-03-30\n1,jam,2026-03-30\n2,tea,2026-03-31\n"
    data = basketry.read(sales, lookup=b"day,sky\n30/03/2026,rain\n31/03/2026,sun\n", **LONG)
    assert ids(data, "sky=sun") == ["2"]


def test_a_stores_address_is_not_taken_for_the_customer():
    stores = b"store,email\nN,n@example.com\nS,s@example.com\n"
    data = basketry.read(SALES, lookup=stores, discard_columns="customer", **LONG)
    assert data.profile["read_as"]["customer_column"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lookup": PEOPLE + b"c1,low,555-1\n"}, "disagree about 'c1'"),
        ({"lookup": b"week,season\nw1,winter\nw2,winter\n"}, "share no column"),
        ({"lookup": b"store,region\nE,east\nW,west\n"}, "has none of the lines' values"),
        ({"lookup": STORES, "lookup_key": "shop"}, "no column of a lookup"),
        ({"lookup": STORES, "discard_columns": "store"}, "cannot be in discard_columns"),
        ({"lookup_key": "store"}, "goes with a lookup"),
    ],
)
def test_a_lookup_that_cannot_be_joined_is_refused(options, message):
    with pytest.raises(basketry.BasketryError, match=message):
        basketry.read(SALES, **options, **LONG)


def test_journeys_households_with_three_children(shared_data):
    folder = shared_data / "real" / "complete_journey"
    data = basketry.read(
        folder / "transactions.parquet",
        catalog=folder / "products.parquet",
        lookup=folder / "demographics.parquet",
        transaction_column="basket_id",
        item_column="product_id",
        where=["product_category!=COUPON/MISC ITEMS", "department!~FUEL|COUPON", "kids_count=3+"],
    )
    assert data.transactions(show_items=False).to_arrow().num_rows == 5812


def test_the_command_takes_a_lookup_and_does_not_replace_it(tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES)
    (tmp_path / "stores.csv").write_bytes(STORES)
    command = [sys.executable, "-m", "basketry", "mine", tmp_path / "sales.csv", "--min-count", "1"]
    command += ["--transaction-column", "order", "--item-column", "item"]
    command += ["--lookup", tmp_path / "stores.csv", "--level", "region"]
    assert b"south" in subprocess.check_output(command)
    refused = subprocess.run([*command, "-o", tmp_path / "stores.csv"], capture_output=True)
    assert b"would replace the input" in refused.stderr
