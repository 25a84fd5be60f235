"""A retail chain's till lines, generated a day at a time, as six columns of Parquet."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data import shopping

DAYS = 365
_ITEMS, _CUSTOMERS = 30_000, 500_000
_NEW_ITEMS = 20
_LINES_PER_BASKET = 10
_ROWS_PER_GROUP = 1 << 20
_OPENING = np.datetime64(datetime(2025, 1, 1, 8), "m")
_OPEN_MINUTES = 14 * 60


def day_of_sales(day, lines_a_year, seed):
    """A tenth of the lines are on offer, one invoice in 200 is a return, and some items are new."""
    dice = np.random.default_rng([seed, day])
    baskets = round(lines_a_year / DAYS / _LINES_PER_BASKET)
    owners, items = shopping(dice, baskets, items=_ITEMS, loose=5.5, patterns=1)
    order = np.argsort(owners, kind="stable")
    owners, items = owners[order], items[order]
    minutes = np.sort(dice.integers(_OPEN_MINUTES, size=baskets)) + day * 24 * 60
    signs = np.where(dice.random(baskets) < 0.005, -1, 1)
    usual_cents = np.random.default_rng(_ITEMS).integers(2, 200, _ITEMS + 1) * 10 - 1
    cents = usual_cents[items] * np.where(dice.random(len(items)) < 0.1, 0.8, 1)
    first_codes = np.where(items <= _NEW_ITEMS, 100_000 + day * _NEW_ITEMS, 500_000)
    return pa.table(
        {
            "invoice": 10_000_000 + day * baskets + owners,
            "date": (_OPENING + minutes).astype("datetime64[s]")[owners],
            "customer": (1 + _CUSTOMERS * dice.random(baskets) ** 2).astype(np.int64)[owners],
            "product": first_codes + items,
            "quantity": dice.geometric(0.7, len(items)) * signs[owners],
            "price": cents.round() / 100,
        }
    )


def write_days(path, days, lines_a_year, seed):
    waiting = day_of_sales(0, lines_a_year, seed)[:0]
    with pq.ParquetWriter(path, waiting.schema) as writer:
        for day in days:
            waiting = pa.concat_tables([waiting, day_of_sales(day, lines_a_year, seed)])
            if len(waiting) >= _ROWS_PER_GROUP:
                writer.write_table(waiting[:_ROWS_PER_GROUP])
                waiting = waiting[_ROWS_PER_GROUP:]
        writer.write_table(waiting)
