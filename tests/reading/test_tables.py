"""A table that is held by column reads as the same rows of text do."""

import io
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from basketry.building.reshaping import per_line
from basketry.data.read_options import ReadOptions
from basketry.reading import read_lines
from basketry.reading.formats import parquet
from basketry.reading.tables import distinct, table
from basketry.reading.tables.distinct import encode_texts, encode_values
from tests.reading.reader import LIMITS

LONG = ReadOptions(transaction_column="order", item_column="item", quantity_column="qty")


def summary(content, rows_above=0):
    source = read_lines(io.BytesIO(content), LONG, LIMITS)
    lines = source.lines
    return {
        "offsets": lines.offsets.tolist(),
        "items": lines.names.take(lines.items).to_pylist(),
        "first_rows": (lines.row_numbers - rows_above).tolist(),
        "columns": {
            name: (column.per, column.texts.take(per_line(lines, column)).to_pylist())
            for name, column in lines.columns.items()
        },
        "dropped": {
            reason: (dropped.count, [row - rows_above for row in dropped.rows])
            for reason, dropped in source.profile.dropped.items()
        },
        "dropped_keys": source.dropped_keys and source.dropped_keys.to_pylist(),
    }


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("least_quantity", [0, 1])
def test_parquet_in_many_batches_reads_as_csv_does(monkeypatch, is_sorted, least_quantity):
    monkeypatch.setattr(parquet, "CELLS_PER_BATCH", 200)
    monkeypatch.setattr(table, "BLOCK_LINES", 64)
    dice = Random(1)
    orders = [dice.randrange(300) for _ in range(900)]
    rows = [
        {
            "order": order,
            "item": f"item {dice.randrange(12)}",
            "qty": dice.randint(least_quantity, 3),
            "customer": order % 200 if order % 7 else None,
            "price": dice.randrange(400) + 0.5,
        }
        for order in (sorted(orders) if is_sorted else orders)
    ]
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), row_group_size=250)
    text = "".join(
        ",".join("" if cell is None else str(cell) for cell in cells) + "\n"
        for cells in [rows[0], *(row.values() for row in rows)]
    )
    read = summary(file.getvalue())
    assert read == summary(text.encode(), rows_above=1)
    kept = [(number, row) for number, row in enumerate(rows, 1) if row["qty"]]
    firsts = {(row["order"], row["item"]): number for number, row in reversed(kept)}
    count, listed = read["dropped"]["repeated_items"]
    repeats = {number for number, _ in kept} - set(firsts.values())
    assert count == len(repeats)
    assert set(listed) <= repeats


@pytest.mark.parametrize("kind", [pa.int8(), pa.float32(), pa.int64(), pa.bool_(), pa.string()])
@pytest.mark.parametrize("count", [0, 100, 150_000])
def test_values_are_numbered_as_arrow_numbers_them(kind, count):
    dice = np.random.default_rng(count)
    numbers = pa.array(dice.integers(10**6, size=count + 3), mask=dice.random(count + 3) < 0.05)
    values = numbers.cast(kind, safe=False)[3:]
    codes, expected = np.empty(count, np.int32), pc.dictionary_encode(values)
    assert encode_values(values, codes) == expected.dictionary
    assert np.array_equal(codes - 1, expected.indices.fill_null(-1))


def test_texts_that_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(distinct, "text_hashes", lambda texts: np.zeros(len(texts), np.uint64))
    texts, codes = encode_texts(pa.array(["tea", "jam", "tea"], pa.large_string()))
    assert (texts.to_pylist(), codes.tolist()) == (["tea", "jam"], [0, 1, 0])
