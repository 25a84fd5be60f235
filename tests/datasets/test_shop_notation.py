"""Money, dates and sheets as shops write them."""

import csv
import io

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter

from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.data.values import column_kind, parse_datetimes, parse_numbers
from tests.datasets.in_memory import (
    baskets,
    item_rows,
    profile,
    ready,
    refusal,
    transaction_rows,
)

KEYS = {"transaction_column": "order", "item_column": "item"}


def table(first_order=1, **columns):
    """A line, with an order and an item of its own, for each cell."""
    rows = [
        [first_order + n, f"item {n}", *row]
        for n, row in enumerate(zip(*columns.values(), strict=True))
    ]
    csv.writer(text := io.StringIO()).writerows([["order", "item", *columns], *rows])
    return text.getvalue()


def money(*files, **options):
    dataset = ready(*files, **KEYS, value_column="paid", **options)
    return [row["value"] for row in transaction_rows(dataset)]


def texts(*cells):
    return pa.array(cells, pa.large_string())


@pytest.mark.parametrize(
    "amounts",
    [
        {"4,-": 4, "1,50": 1.5, "1.200,-": 1200, "-3,-": -3},
        {"CHF 4.\u2013": 4, "CHF 1'250.--": 1250},
        {"49:-": 49, "1 299:-": 1299},
        {"Rs.500/-": 500, "Rs. 1,20,000": 120_000},
        {"Rp 3.000": 3000, "Rp800": 800, "Rp. 15.500": 15_500, "IDR 2.000": 2000},
        {"Rp 3,000": 3000, "RP12,500": 12_500},
        {"R$ 1.234,56": 1234.56, "-R$ 5,00": -5, "R$ -": 0},
        {"12,50 zł": 12.5, "1\xa0200,00 zł": 1200, "3 PLN": 3},
        {"1,200円": 1200, "600円": 600, "¥80": 80},
        {"12.5元": 12.5, "3元": 3},
        {"15.000 ₫": 15_000, "7.500đ": 7500},
        {"R12.50": 12.5, "R7": 7},
        {"RM12": 12, "RM 3.90": 3.9},
        {"1 234,5 руб.": 1234.5, "99 руб": 99},  # noqa: RUF001
        {"($4.00)": -4, "$.50": 0.5, "$12,990.": 12_990, "USD 2": 2, "$3.10-": -3.1},
    ],
    ids=lambda amounts: ascii(next(iter(amounts))),
)
def test_money_is_read_as_shops_write_it(amounts):
    assert money(table(paid=amounts)) == list(amounts.values())


@pytest.mark.parametrize("text", ["5K", "2 L", "12 boxes", "3-4", "$5 or $6", "12€50"])
def test_other_words_beside_a_number_are_refused(text):
    error = refusal("unreadable_file", table(paid=["1", text]), **KEYS, value_column="paid")
    assert "not a number" in error.detail


@pytest.mark.parametrize("amounts", [["$3.459", "$1.200"], ["KD 1.250", "KD 3.500"], ["¥12.500"]])
def test_three_digits_are_asked_about_where_the_currency_has_cents(amounts):
    refusal("ambiguous_file", table(paid=amounts), **KEYS, value_column="paid")


def test_codes_are_not_amounts():
    codes = ["R100", "K100", "100", "RM7", "Db2"]
    assert np.isnan(parse_numbers(texts(*codes))[0]).tolist() == [True, True, False, True, True]
    assert column_kind(texts("RM7", "RM8")) == "text"
    assert len(baskets(ready(table(sku=codes), **KEYS, where=["sku=100"]))) == 1


def test_money_is_filtered_by_size():
    assert money(table(paid=["Rp800", "Rp3.500"]), where=["paid>1000"]) == [3500]


@pytest.mark.parametrize("amounts", [["$4.00", "¥600"], ["4,50 €", "12 Kč"], ["$4", "$5 CAD"]])
def test_several_currencies_are_not_added_up(amounts):
    error = refusal("unreadable_file", table(paid=amounts), **KEYS, value_column="paid")
    assert "several currencies" in error.detail


def test_currencies_are_told_apart_across_files():
    files = table(paid=["$1,200", "$2.50"]), table(3, paid=["1.200 €", "2,50 €"])
    error = refusal("unreadable_file", *files, **KEYS, value_column="paid")
    assert "several currencies" in error.detail
    assert money(*files, where=["paid~*€*"]) == [1200, 2.5]


def test_a_column_of_several_currencies_gets_a_hint():
    content = table(paid=["4", "600"], Währung=["EUR", "JPY"], size=["S", "L"])
    (hint,) = profile(ready(content, **KEYS, value_column="paid")).hints
    assert (hint.code, hint.change) == ("several_currencies", {"where": ["Währung=EUR"]})


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("Mar 2, 2025 4:10:07 PM PST", "16:10:07"),
        ("March 2nd, 2025 at 4:10\u202fp.m.", "16:10:00"),
        ("Sun, 02 Mar 2025 16:10:07 GMT", "16:10:07"),
        ("Sun Mar 02 16:10:07 CET 2025", "16:10:07"),
        ("Sun Mar 02 2025 16:10:07 GMT-0800 (Pacific Standard Time)", "16:10:07"),
        ("2. März 2025 16:10 Uhr", "16:10:00"),
        ("domingo, 2 de março de 2025", "00:00:00"),
        ("2 Maret 2025 16:10 WIB", "16:10:00"),
        ("2 марта 2025 г.", "00:00:00"),  # noqa: RUF001
        ("2025年3月2日(日) 16:10", "16:10:00"),
        ("2025년 3월 2일", "00:00:00"),
        ("02MAR2025", "00:00:00"),
        ("45718", "00:00:00"),
        ("45718,673611111", "16:10:00"),
    ],
    ids=ascii,
)
def test_dates_are_read_as_shops_write_them(text, moment):
    assert [str(each[0]) for each in parse_datetimes(texts(text))] == [f"2025-03-02T{moment}"]


@pytest.mark.parametrize(
    "dates",
    [
        ["mar, 31 dic 2024", "15-ene-25"],
        ["31 grudnia 2024", "15 sty 2025"],
        ["45657.99", "45672"],
        ["45657", "15/01/2025"],
        ["20241231", "20250115"],
    ],
)
def test_dates_give_days_and_filters(dates):
    dataset = ready(table(Date=dates, total=["45657", "45672"]), **KEYS)
    days = SelectedLines(dataset.built.lines, Selection()).days
    assert days.astype(str).tolist() == ["2024-12-31", "2025-01-15"]
    assert [each.kind for each in profile(dataset).columns[2:]] == ["date", "number"]
    assert len(transaction_rows(dataset, where=["Date>=2025-01-01"])) == 1


@pytest.mark.parametrize(
    ("zone", "time_zone", "shown"),
    [
        ("PST", "America/New_York", "2025-03-03 01:10:00-05:00"),
        ("PST", "Asia/Manila", "2025-03-02 22:10:00+08:00"),
        ("JST", "UTC", "2025-03-02 13:10:00+00:00"),
        ("GMT+1", "UTC", "2025-03-02 21:10:00+00:00"),
    ],
)
def test_a_named_zone_makes_an_instant(zone, time_zone, shown):
    dataset = ready(table(at=[f"Mar 2, 2025 10:10 PM {zone}"]), **KEYS, time_zone=time_zone)
    assert dataset.built.lines.columns["at"].texts[1].as_py() == shown


@pytest.mark.parametrize("text", ["2 Mar 2025 ÖS 4:10", "2025/3/2 下午 4:10", "01-02-2024 abc"])
def test_words_that_may_matter_are_not_passed_over(text):
    assert np.isnat(parse_datetimes(texts(text))[0]).all()


def test_a_name_of_several_zones_is_refused():
    content = table(at=["Mar 2, 2025 10:10 PM IST"])
    assert "IST" in refusal("invalid_parameter", content, **KEYS, time_zone="UTC").detail


def workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


MAY = [["order", "item"], [1, "tea"], [1, "jam"], [2, "tea"], [2, "oat"]]
JUNE = [["order", "item"], [3, "jam"], [3, "oat"], [4, "tea"]]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Notes": [["Made by the till"]], "May": MAY, "June": JUNE},
        {"May": [["Sales in May"], [], *MAY], "June": [["June"], *(row[::-1] for row in JUNE)]},
    ],
)
def test_one_table_over_several_sheets_is_offered_whole(sheets):
    content = workbook(**sheets)
    choice = refusal("ambiguous_file", content).extra["choices"][0]
    assert choice["sheet"] == ["May", "June"]
    dataset = ready(content, **choice)
    assert [sorted(items) for _, items in baskets(dataset)] == [
        ["jam", "tea"], ["oat", "tea"], ["jam", "oat"], ["tea"]
    ]  # fmt: skip
    assert profile(dataset).model_dump()["read_as"]["sheet"] == ["May", "June"]
    assert profile(ready(content, sheet=["June"], **KEYS)).read_as.sheet == "June"


def test_sheets_are_read_as_several_files_are():
    error = refusal("overlapping_keys", workbook(May=MAY, Copy=MAY), sheet=["May", "2"], **KEYS)
    assert "the sheet 'May'" in error.detail
    files = workbook(May=MAY, June=JUNE), "order,item\n5,tea\n"
    assert len(baskets(ready(*files, sheet=["May", "June"], **KEYS))) == 5


def test_labels_are_joined():
    content = table(brand=["Acme", "", ""], size=["1 l", "2 l", ""])
    dataset = ready(content, **KEYS, label_column=["BRAND", "size"])
    assert [row["label"] for row in item_rows(dataset)] == ["Acme 1 l", "2 l", "item 2"]
    longer = ready(table(4, brand=["Acme"], size=["1 l"]), base=dataset)
    assert profile(longer).read_as.label_column == ["brand", "size"]


@pytest.mark.parametrize(("item", "key"), [("101", "101.0"), ("101.0", "101"), ("101", "101.00")])
def test_a_catalogue_key_matches_with_or_without_zero_decimals(item, key):
    catalog = f"sku,name\n{key},tea\nA7,jam\n"
    content = f"order,item\n1,{item}\n1,A7\n2,{item}\n"
    dataset = ready(content, catalog=catalog, **KEYS, label_column="name")
    assert [row["label"] for row in item_rows(dataset)] == ["tea", "jam"]


# Whole exports, read with no options but the money's column.
@pytest.mark.parametrize(
    ("delimiter", "dates", "prices", "total"),
    [
        (";", ("14 oktober 2024", "3 mei 2025"), ("€ 12,-", "€ 0,75"), 25.5),
        (
            ";",
            ("14. okt. 2024 kl. 09:15", "3. mai 2025 kl. 18:00"),
            ("kr 1 299,-", "kr 49,90"),
            2697.8,
        ),
        (
            ",",
            ("14 Ekim 2024 Pazartesi", "3 Mayıs 2025 Cumartesi"),  # noqa: RUF001
            ("1.250,00 TL", "₺40,50"),
            2581,
        ),
        ("\t", ("2024. 10. 14.", "2025. 5. 3."), ("₩12,000", "4,500원"), 33_000),
        (
            ",",
            ("Oct 14, 2024 1:02:03 a.m. PDT", "May 3, 2025 11:59:00 p.m. PDT"),
            ("CA$4.50", "CA$1,020.00"),
            2049,
        ),
        (",", ("14-Oct-2024 09:15 AEDT", "03-May-2025 18:00 AEST"), ("A$ 3", "A$ 4.5"), 15),
        (";", ("14 octobre 2024 à 09:15", "3 mai 2025 à 18:00"), ("2 500 FCFA", "750 FCFA"), 6500),
        (",", ("45579.385", "45780.75"), ("S/ 12.50", "S/. 3.00"), 31),
        (";", ("45579,385", "45780"), ("1.990 Ft", "12.490 Ft"), 28_960),
        (",", ("14 de octubre de 2024 a las 9:15", "3 may 2025"), ("฿1,200.00", "฿45.00"), 2490),
    ],
    ids=range(10),
)
def test_an_export_needs_only_its_column_of_money(delimiter, dates, prices, total):
    rows = [
        [order, date, item, price]
        for order, date in enumerate(dates, 501)
        for item, price in zip(("rice", "tofu"), prices, strict=True)
    ]
    header = ["order id", "date", "product", "amount"]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([header, *rows])
    dataset = ready(text.getvalue(), value_column="amount")
    selected = SelectedLines(dataset.built.lines, Selection())
    assert selected.money.sum() == pytest.approx(total)
    assert selected.days.astype(str).tolist() == ["2024-10-14", "2025-05-03"]
