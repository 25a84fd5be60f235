"""A selection's items and transactions: measures against pandas, paging and downloads."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from basketry.data import selection
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidCursorError, InvalidParameterError, UnfitFormatError
from basketry.results import item_measures
from basketry.results.exports import writer_for
from basketry.results.items import ItemDownloadQuery, ItemPageQuery, item_view
from basketry.results.transactions import (
    TransactionDownloadQuery,
    TransactionPageQuery,
    transaction_view,
)
from tests.datasets.in_memory import item_page, ready, transaction_page
from tests.results.shopping import dataset_of, purchases, random_sales

PAGES = {
    "items": (ItemPageQuery, item_page),
    "transactions": (TransactionPageQuery, transaction_page),
}
DOWNLOADS = {
    "items": (ItemDownloadQuery, item_view),
    "transactions": (TransactionDownloadQuery, transaction_view),
}
LONG = {"transaction_column": "order", "item_column": "item"}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that small data has several chunks, and several ranges of items."""
    monkeypatch.setattr(selection, "_BLOCK_LINES", 100)
    monkeypatch.setattr(item_measures, "_MIN_ENTRIES_PER_RANGE", 70)


def page(dataset, rows, **fields):
    model, read = PAGES[rows]
    query = model(**fields)
    return read(SelectedLines(dataset.built.lines, query), query)


def paged(dataset, rows, **fields):
    pages = [page(dataset, rows, **fields)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(page(dataset, rows, cursor=cursor, **fields))
    found = [row for each in pages for row in each["results"]]
    assert {each["total"] for each in pages} == {len(found)}
    return found


def download(dataset, rows, extension, **fields):
    model, make_view = DOWNLOADS[rows]
    query = model(**fields)
    view = make_view(SelectedLines(dataset.built.lines, query), query, query.limit)
    return b"".join(writer_for(view.table, extension, readable=query.readable)(view))


def sheet(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows())


def expected_items(sales, item):
    entries = sales.groupby(["order", item], as_index=False).agg(
        money=("money", "sum"), times=("times", "first"), customer=("customer", "first")
    )
    baskets = entries.groupby("order").money
    entries["value"] = entries.times * entries.money
    entries["basket_value"] = entries.times * baskets.transform("sum")
    entries["alone"] = entries.times * (baskets.transform("size") == 1)
    entries["customers"] = entries.times * entries.customer.isna()
    by_item = entries.rename(columns={"times": "count"}).groupby(item)
    items = by_item[["count", "value", "basket_value", "alone", "customers"]].sum()
    items["attached_value"] = items.basket_value - items.value
    items["customers"] += by_item.customer.nunique()
    bought = purchases(sales, item)
    repeats = bought.assign(gap=bought.groupby(["item", "customer"]).day.diff().dt.days).dropna()
    repeat_customers = repeats.groupby("item").customer.nunique()
    items["repeat_customers"] = repeat_customers.reindex(items.index, fill_value=0)
    items["repeat_days"] = repeats.groupby("item").gap.median()
    return items.sort_values("count", ascending=False, kind="stable")


@pytest.mark.parametrize("seed", range(6))
def test_item_measures_are_those_of_pandas(seed):
    sales = random_sales(seed, items=40)
    dataset, level = dataset_of(sales), "aisle" if seed % 3 == 2 else None
    asked = {"where": ["money>1"], "level": level, "limit": 7}
    expected = expected_items(sales[sales.money > 1], level or "item")
    found = pd.DataFrame(paged(dataset, "items", measures=["all"], **asked)).set_index("item")
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, check_names=False
    )

    rows = paged(dataset, "items", sort=["-repeat_days,alone"], min_customers=3, **asked)
    kept = expected[expected.customers >= 3]
    kept = kept.sort_values(["repeat_days", "alone"], ascending=[False, True], kind="stable")
    assert [row["item"] for row in rows] == list(kept.index)
    assert list(rows[0]) == ["item", "label", "count", "value"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sort", [[], ["-value"], ["length"]])
def test_transactions_are_those_of_pandas_as_often_as_they_count(seed, sort):
    sales = random_sales(seed)
    dataset = dataset_of(sales)
    expected = [
        {
            "id": order,
            "items": sorted(set(lines["item"])),
            "value": lines.money.sum(),
            "columns": {"aisle": lines.aisle.iloc[0]},
        }
        for order, lines in sales.groupby("order", sort=False)
        if "item 00" in set(lines["item"]) and lines.money.sum() <= 25
        for _ in range(lines.times.iloc[0])
    ]
    if sort:
        expected.sort(key=lambda row: len(row["items"]) if sort == ["length"] else -row["value"])
    asked = {"contains": ["Item 00"], "max_value": 25, "columns": ["aisle"], "sort": sort}
    assert paged(dataset, "transactions", limit=7, **asked) == expected
    for limit in (None, 10):
        lines = download(dataset, "transactions", "jsonl", limit=limit, **asked).splitlines()
        assert list(map(json.loads, lines)) == expected[:limit]
        table = pq.read_table(
            io.BytesIO(download(dataset, "transactions", "parquet", limit=limit, **asked))
        )
        assert table["id"].to_pylist() == [row["id"] for row in expected[:limit]]
        assert table.column_names == ["id", "items", "value", "aisle"]
    _, *rows = sheet(download(dataset, "transactions", "xlsx", limit=10, **asked))
    assert [row[0].value for row in rows] == [row["id"] for row in expected[:10]]


def test_a_sample_of_transactions_follows_their_weights():
    dataset = ready("order,item,times\nA,tea,900\nB,jam,100\n", weight_column="times", **LONG)
    sampled = page(dataset, "transactions", sample=True, limit=10)
    assert ([row["id"] for row in sampled["results"]], sampled["total"]) == ([*"AAAAAAAAAB"], 1000)


def test_without_items_a_transaction_is_its_id_and_columns():
    dataset = ready(
        "order,item,mail,money\n1,tea,a@x.org,2\n1,jam,a@x.org,3\n2,tea,b@x.org,1\n",
        value_column="money",
        **LONG,
    )
    asked = {"show_items": False, "excludes": ["jam"], "columns": ["mail"]}
    assert paged(dataset, "transactions", **asked) == [{"id": "2", "columns": {"mail": "b@x.org"}}]
    assert download(dataset, "transactions", "csv", **asked) == b'id,"mail"\n"2","b@x.org"\n'
    first, _ = paged(dataset, "transactions", show_items=False, measures=["length,value"])
    assert first == {"id": "1", "length": 2, "value": 5}


@pytest.mark.parametrize(
    ("asked", "option"),
    [
        ({"measures": ["basket_value"]}, "value_column"),
        ({"min_value": 1}, "value_column"),
        ({"sort": ["-customers"]}, "customer_column"),
        ({"max_repeat_days": 7}, "date_column"),
    ],
)
def test_a_measure_that_the_data_cannot_give_names_the_option(asked, option):
    dataset = ready("order,item\n1,tea\n1,jam\n2,tea\n", **LONG)
    with pytest.raises(InvalidParameterError, match=option):
        page(dataset, "items", **asked)
    [tea, _] = paged(dataset, "items", measures=["all"])
    assert tea == {"item": "tea", "label": None, "count": 2, "alone": 1}


def test_items_sort_by_name_but_not_by_other_text():
    dataset = ready("order,item\n1,tea\n1,jam\n2,tea\n", **LONG)
    assert [row["item"] for row in paged(dataset, "items", sort=["item"])] == ["jam", "tea"]
    with pytest.raises(InvalidParameterError, match="sort cannot take id"):
        page(dataset, "transactions", sort=["id"])
    cursor = page(dataset, "items", limit=1)["next_cursor"]
    with pytest.raises(InvalidCursorError):
        page(dataset, "items", cursor=cursor, where=["order=1"])


def test_names_of_items_and_columns_stay_text_in_every_download():
    dataset = ready('order,item,"=a ""b""",count\n1,=1+1,@x,many\n', **LONG)
    asked = {"columns": ['=a "b"', "count"]}
    text = download(dataset, "items", "csv", **asked).decode()
    assert list(csv.reader(text.splitlines())) == [
        ["item", "label", "count", '\'=a "b"', "columns.count"],
        ["'=1+1", "", "1", "'@x", "many"],
    ]
    header, row = sheet(download(dataset, "items", "xlsx", **asked))
    assert [(cell.value, cell.data_type) for cell in (header[3], row[0])] == [
        ('=a "b"', "s"),
        ("=1+1", "s"),
    ]
    [item] = paged(dataset, "items", **asked)
    assert item["columns"] == {'=a "b"': "@x", "count": "many"}
    assert json.loads(download(dataset, "items", "jsonl", **asked)) == item


def test_a_cell_that_excel_would_cut_is_refused():
    dataset = ready(f"order,item,note\n1,tea,{'x' * 40_000}\n", **LONG)
    with pytest.raises(UnfitFormatError, match="40,000 characters"):
        download(dataset, "transactions", "xlsx", columns=["note"])


@pytest.mark.parametrize("rows", ["items", "transactions"])
def test_an_empty_selection_has_only_a_header(rows):
    dataset, asked = dataset_of(random_sales(1)), {"where": ["money>99"], "measures": ["all"]}
    assert paged(dataset, rows, columns=["aisle"], **asked) == []
    assert download(dataset, rows, "csv", **asked).count(b"\n") == 1
    assert len(sheet(download(dataset, rows, "xlsx", **asked))) == 1
    assert not len(pq.read_table(io.BytesIO(download(dataset, rows, "parquet", **asked))))
