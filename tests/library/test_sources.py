"""Data in each form that a caller may hold it in, against counts by brute force."""

import io
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import basketry

_dice = random.Random(7)
NUMBERS = [_dice.sample(range(5, 17), _dice.randint(1, 5)) for _ in range(120)]
WORDS = [[f"item, {number}" for number in basket] for basket in NUMBERS]


def long(baskets):
    rows = [(1000 + order, item) for order, basket in enumerate(baskets) for item in basket]
    return pd.DataFrame(rows, columns=["order_id", "product"])


def one_hot(baskets):
    items = sorted({item for basket in baskets for item in basket})
    return pd.DataFrame([[item in basket for item in items] for basket in baskets], columns=items)


FORMS = {
    "lists": lambda baskets: baskets,
    "frozen sets": lambda baskets: map(frozenset, baskets),
    "arrays": lambda baskets: [np.array(basket) for basket in baskets],
    "pandas series": lambda baskets: long(baskets).groupby("order_id")["product"].apply(list),
    "pandas long": long,
    "pandas long, shuffled": lambda baskets: long(baskets).sample(frac=1, random_state=1),
    "pandas long, by index": lambda baskets: long(baskets).set_index("order_id"),
    "pandas categories": lambda baskets: long(baskets).astype("category"),
    "pandas one-hot": one_hot,
    "pandas sparse": lambda baskets: one_hot(baskets).astype(pd.SparseDtype(bool, False)),
    "pandas lists": lambda baskets: pd.DataFrame({"items": baskets}),
    "Polars long": lambda baskets: pl.from_pandas(long(baskets)),
    "Polars lazy": lambda baskets: pl.from_pandas(long(baskets)).lazy(),
    "Polars lists": lambda baskets: pl.DataFrame({"items": baskets}),
    "Polars series": pl.Series,
    "Arrow long": lambda baskets: pa.Table.from_pandas(long(baskets)),
    "Arrow lists": pa.array,
    "Parquet": lambda baskets: io.BytesIO(long(baskets).to_parquet()),
}


def brute_force(baskets, min_count):
    counts = Counter(
        frozenset(subset)
        for basket in baskets
        for length in range(1, len(basket) + 1)
        for subset in combinations(basket, length)
    )
    return {items: count for items, count in counts.items() if count >= min_count}


def counts_in(job):
    return {frozenset(row["items"]): row["count"] for row in job.itemsets()}


@pytest.mark.parametrize("baskets", [NUMBERS, WORDS], ids=["integers", "words"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_itemsets(place, form, baskets):
    job = place.mine(FORMS[form](baskets), min_count=3)
    assert job.result["transactions"] == len(baskets)
    assert counts_in(job) == brute_force(baskets, 3)


@pytest.mark.parametrize(
    "baskets",
    [
        [["order", "item"], ["1", "tea"], ["1", "jam"], ["2", "tea"]],
        [["tea", "NA", "NA"], ["jam", "tea", "NA"], ["Total", "7.0", "null"]],
        [["tea, green"], ["tea, black"], ["tea, green"]],
        [[], ["tea"], []],
        [[-1, 0, 2**62], [0, -1]],
    ],
)
def test_nothing_is_guessed_about_a_list_of_baskets(place, baskets):
    job = place.mine(baskets, min_count=1)
    assert job.result["transactions"] == len(baskets)
    assert counts_in(job) == brute_force([set(basket) for basket in baskets], 1)


def test_missing_values_are_no_items_and_mixed_types_are_text(place):
    job = place.mine([["tea", None, 7], [float("nan"), "tea"]], min_count=1, max_length=1)
    assert counts_in(job) == {frozenset(["tea"]): 2, frozenset(["7"]): 1}
    job = place.mine([["tea", float("nan")], ["tea", pd.NA]], min_count=1)
    assert counts_in(job) == {frozenset(["tea"]): 2}


@pytest.mark.parametrize(
    "source", [7, {"a": ["tea"]}, np.eye(3), [["tea"], "jam"], [[True, False]], [[["tea"]]], [{}]]
)
def test_what_is_not_baskets_is_refused(place, source):
    with pytest.raises(basketry.BasketryError):
        place.read(source)


def test_a_text_file_is_read(place):
    job = place.mine(io.StringIO("thé,jam\nthé\nthé,jam,bun\n"), min_count=3)
    assert counts_in(job) == {frozenset(["thé"]): 3}


def test_integers_come_out_everywhere(place):
    catalog = pd.DataFrame({"product": range(5, 17), "shelf": [1, 2] * 6, "brand": ["7", "8"] * 6})
    data = place.read(long(NUMBERS), catalog=catalog)
    job = data.mine(min_count=2, min_confidence=0.1)
    rules = job.rules(antecedent_contains=5).to_pandas()
    rules.loc[0, "lift"] = 0
    assert rules.groupby("antecedent").size()[(5,)] > 0
    assert job.rules().to_polars().schema["consequent"] == pl.List(pl.Int64)
    assert job.recommend([[5]])[0][0]["rule"]["antecedent"] == [5]
    assert {row["item"] for row in data.items()} == set(range(5, 17))
    assert next(iter(data.transactions()))["items"] == tuple(sorted(NUMBERS[0]))
    assert {row["item"] for row in data.items(level="shelf")} == {1, 2}
    assert {row["item"] for row in data.items(level="brand")} == {"7", "8"}


def test_large_sources_are_read_whole_by_several_threads(monkeypatch):
    monkeypatch.setenv("BASKETRY_THREADS", "3")
    expected = {items: 700 * count for items, count in brute_force(WORDS, 3).items()}
    for source in WORDS * 700, long(WORDS * 700):
        assert counts_in(basketry.mine(source, min_count=2100)) == expected


def test_a_long_table_of_transactions_comes_whole(place):
    transactions = place.read([[number % 7] for number in range(12_345)]).transactions()
    assert transactions.to_pandas()["items"].tolist() == [(n % 7,) for n in range(12_345)]
