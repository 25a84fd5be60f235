"""A random export, cut into files of random formats that are added in turn, is one upload."""

import gzip
import io
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from basketry.errors import BasketryError
from tests.datasets import common
from tests.datasets.in_memory import baskets, item_rows, ready, transaction_rows

ITEMS = ["tea", "oat milk", "soy milk", "milk", "salt, fine", "crème", "007", "rye-bread"]
READING = {
    "transaction_column": "order",
    "item_column": "item",
    "quantity_column": "qty",
    "price_column": "price",
    "where": "status!=cancelled",
}
SELECTIONS = [[], ["price>1.5"], ["price<=1000"], ["qty>=2"], ["sold>=2024-03-05"]]
QUESTIONS = {"ambiguous_file", "mismatched_files"}


def export(dice):
    """Prices such as 1.125 and 1659, and days up to 12, can be misread."""
    rows, sold = [], datetime(2024, 2, 1, 9)
    for order in range(101, dice.randint(108, 130)):
        sold += timedelta(hours=dice.randint(1, 100))
        status = dice.choice(["paid"] * 6 + ["cancelled"])
        for item in dice.sample(ITEMS, dice.randint(1, 3)):
            price = dice.choice([2.5, 0.8, 1.125, 1.659, 3, 1659, 1234.5])
            rows.append((order, sold, status, item, dice.choice([1, 1, 2, 3, -1]), price))
    return pd.DataFrame(rows, columns=["order", "sold", "status", "item", "qty", "price"])


def plain_csv(frame):
    return frame.to_csv(index=False, float_format="%.4f").encode()


def continental_csv(frame):
    options = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M", "float_format": "%g"}
    return frame.to_csv(index=False, **options).encode("utf-8-sig")


def american_csv(frame):
    prices = [f"{price:,.3f}".rstrip("0").rstrip(".") for price in frame["price"]]
    text = frame.assign(price=prices).to_csv(index=False, date_format="%m/%d/%Y %I:%M %p")
    return gzip.compress(text.encode())


def json_lines(frame):
    return frame.astype({"sold": str}).to_json(orient="records", lines=True).encode()


def parquet_of_doubles(frame):
    return frame.astype({"order": float, "qty": float}).to_parquet(index=False)


def parquet_of_decimals(frame):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for name, kind in ("order", pa.decimal128(38, 9)), ("price", pa.decimal128(10, 3)):
        decimals = pa.array([Decimal(str(number)) for number in frame[name]], kind)
        table = table.set_column(table.column_names.index(name), name, decimals)
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def workbook(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


FORMATS = [
    *(plain_csv, continental_csv, american_csv, json_lines),
    *(parquet_of_doubles, parquet_of_decimals, workbook),
]


def pieces(dice, rows):
    cuts = sorted(dice.sample(range(6, len(rows)), dice.randint(1, 3)))
    return [rows[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]


def appended_in_turn(files, first_options, later_options):
    """The last data set, or None if a file was refused with a question."""
    dataset = None
    for file in files:
        try:
            dataset = ready(file, base=dataset, **later_options if dataset else first_options)
        except BasketryError as error:
            if error.code in QUESTIONS:
                return None
            raise
    return dataset


def receipts(dataset, where):
    """None if the filter cannot be judged."""
    try:
        rows = transaction_rows(dataset, where=where)
    except BasketryError as error:
        if "date_order" in error.detail or "decimal_mark" in error.detail:
            return None
        raise
    return {row["id"]: (row["items"], row["value"]) for row in rows}


@pytest.mark.parametrize("first_seed", [0, 20])
def test_invoice_lines(first_seed):
    compared = 0
    for seed in range(first_seed, first_seed + 20):
        dice = random.Random(seed)
        frame = export(dice)
        files = [dice.choice(FORMATS)(piece) for piece in pieces(dice, frame)]
        if dataset := appended_in_turn(files, READING, {"overlap": "merge"}):
            whole = ready(plain_csv(frame), **READING)
            for where in SELECTIONS:
                if (found := receipts(dataset, where)) is not None:
                    assert found == receipts(whole, where), (seed, where)
                    compared += 1
    assert compared > 10 * len(SELECTIONS)


def test_invoice_lines_through_the_service(service):
    frame, dataset = export(random.Random(1)), None
    for at, write in enumerate([plain_csv, parquet_of_decimals, json_lines, workbook]):
        piece = frame[at * len(frame) // 4 : (at + 1) * len(frame) // 4]
        dataset = common.ready(service, write(piece), base=dataset, overlap="merge", **READING)
    whole = ready(plain_csv(frame), **READING)
    for where in SELECTIONS:
        rows = common.page(service, dataset, "transactions", where=where)["results"]
        assert {row["id"]: (row["items"], row["value"]) for row in rows} == receipts(whole, where)


def as_text(rows, delimiter):
    quoted = ([f'"{item}"' if delimiter in item else item for item in row] for row in rows)
    return "".join(delimiter.join(row) + "\n" for row in quoted)


def test_baskets():
    compared = 0
    for seed in range(20):
        dice = random.Random(seed)
        rows = [
            ITEMS,
            ITEMS[:4],
            *(dice.sample(ITEMS, dice.choice([1, 1, 2, 4])) for _ in range(9)),
        ]
        first, *later = pieces(dice, rows)
        files = [as_text(first, ",")]
        for piece in later:
            as_json = pd.Series(piece).to_json(orient="values")
            files.append(dice.choice([as_json, *(as_text(piece, mark) for mark in ",;\t|")]))
        if dataset := appended_in_turn(files, {"header": False}, {"overlap": "merge"}):
            found = [items for _, items in baskets(dataset)]
            assert found == list(map(sorted, rows)), seed
            assert len(item_rows(dataset)) == len(ITEMS)
            compared += 1
    assert compared > 10
