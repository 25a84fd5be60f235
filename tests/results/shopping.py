"""Random sales with customers, dates, money and weights, as a frame and as a data set."""

import numpy as np
import pandas as pd

from tests.datasets.in_memory import ready

OPTIONS = {
    "transaction_column": "order",
    "item_column": "item",
    "value_column": "money",
    "weight_column": "times",
    "customer_column": "customer",
    "date_column": "day",
}


def random_sales(seed, orders=150, items=12):
    """Some customers and dates are blank. With an odd seed, the orders have weights."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60 * 24, orders), "h")
    receipts = pd.DataFrame(
        {
            "order": [f"o{number}" for number in range(orders)],
            "customer": [f"c{each}" if each else None for each in rng.integers(0, 12, orders)],
            "day": days.where(rng.random(orders) > 0.05),
            "times": rng.integers(1, 5, orders) if seed % 2 else 1,
        }
    )
    lines = receipts.loc[receipts.index.repeat(rng.integers(1, 6, orders))].reset_index(drop=True)
    codes = (items * rng.random(len(lines)) ** 2).astype(int)
    return lines.assign(
        item=[f"item {code:02}" for code in codes],
        aisle=[f"aisle {code % 5}" for code in codes],
        floor=[f"floor {code % 5 % 2}" for code in codes],
        money=rng.integers(1, 40, len(lines)) / 4,
    )


def dataset_of(sales, **options):
    return ready(sales.to_csv(index=False), **OPTIONS | options)


def purchases(sales, item="item"):
    """Each known customer's distinct days of buying each item."""
    known = sales.dropna(subset=["customer", "day"])
    bought = pd.DataFrame(
        {"customer": known.customer, "item": known[item], "day": known.day.dt.normalize()}
    )
    return bought.drop_duplicates().sort_values("day")
