"""`add_items`, against a brute force and on data with nothing to find."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from basketry.errors import InvalidParameterError
from basketry.kernels.sets import Sets
from basketry.recommending.recommender import Recommender
from tests.datasets.in_memory import ready, transaction_rows
from tests.datasets.test_regrouping import items, job, read, shop
from tests.results.in_memory import all_rows

ADDED = ["store", "type", "aisle", "when:month", "when:quarter"]


def brute_force(frame, longest=3):
    """Each allowed set's count and money."""
    counts, values, related = Counter(), Counter(), set()
    baskets = []
    for _, lines in frame.groupby("receipt"):
        money = Counter()
        for line in lines.itertuples():
            own = [line.product, f"aisle={line.aisle}", *([f"type={line.type}"] * bool(line.type))]
            related |= set(map(frozenset, combinations(own, 2)))
            money.update(dict.fromkeys(own, line.paid))
        periods = f"when:month={line.when[:7]}", "when:quarter=2024-Q1"
        related.add(frozenset(periods))
        related.add(frozenset([f"store={line.store}", periods[1]]))
        baskets.append({**money, **dict.fromkeys([f"store={line.store}", *periods], 0)})
    for basket in baskets:
        for length in range(1, longest + 1):
            for chosen in combinations(basket, length):
                if related.isdisjoint(map(frozenset, combinations(chosen, 2))):
                    counts[frozenset(chosen)] += 1
                    values[frozenset(chosen)] += sum(map(basket.get, chosen))
    return counts, values


@pytest.mark.parametrize("seed", range(2))
def test_itemsets_are_those_of_a_brute_force(seed):
    frame = shop(seed, receipts=120)
    dataset, (counts, values) = read(frame), brute_force(frame)
    expected = {key: (n, pytest.approx(values[key])) for key, n in counts.items() if n >= 4}
    for how in ({}, {"algorithm": "dhp"}, {"shards": 3}):
        asked = {"add_items": ADDED, "max_length": 3, **how}
        mined = job("mining", dataset, min_count=4, min_confidence=0.5, **asked)
        rows = all_rows(mined.table("itemsets"))
        assert {frozenset(row["items"]): (row["count"], row["value"]) for row in rows} == expected
        for rule in all_rows(mined.table("rules")):
            assert rule["count"] == counts[frozenset(rule["antecedent"] + rule["consequent"])]
            assert rule["confidence"] == pytest.approx(
                rule["count"] / counts[frozenset(rule["antecedent"])], abs=1e-4
            )
        top = all_rows(job("mining", dataset, top_k=60, **asked).table("itemsets"))
        assert [row["count"] for row in top] == sorted(counts.values(), reverse=True)[:60]


def test_added_items_change_no_basket_and_no_product():
    dataset = read(shop(2))
    asked = {"measures": ["all"], "max_basket_size": 4, "limit": 1000}
    plain, added = items(dataset, **asked), items(dataset, add_items=ADDED, **asked)
    assert [row for row in added if "=" not in row["item"]] == plain
    assert {row["value"] for row in added if row["item"].startswith("store=")} == {0}
    for by in ([], ["who", "store", "when:month"]):
        before, after = (
            [row["value"] for row in transaction_rows(dataset, basket_by=by, add_items=columns)]
            for columns in ([], ADDED)
        )
        assert before == pytest.approx(after)


def dealt(seed, planted=False):
    """Baskets are larger in one store, which is in one region. Products fall at random."""
    random, receipts = np.random.default_rng(seed), 6000
    store = random.integers(0, 3, receipts)
    receipt = np.repeat(np.arange(receipts), 1 + random.poisson(1 + 3 * (store == 0)))
    shares = 1 / np.arange(3, 43)
    product = random.choice(40, len(receipt), p=shares / shares.sum())
    if planted:
        product[(store[receipt] == 1) & (random.random(len(receipt)) < 0.1)] = 20
    frame = pd.DataFrame({"receipt": receipt, "product": product, "store": store[receipt]})
    frame = frame.assign(region=frame.store // 2, type=product % 10, brand=product // 14)
    return ready(frame.to_csv(index=False), transaction_column="receipt", item_column="product")


def findings(dataset, **parameters):
    return job("mining", dataset, add_items=["store", "region", "type", "brand"], **parameters)


def test_nothing_is_found_in_data_dealt_at_random():
    found = [findings(dealt(seed)).description.result.rules for seed in range(20)]
    assert np.count_nonzero(found) <= 1


def test_a_planted_finding_is_found_and_only_its_product_is_recommended():
    dataset = dealt(0, planted=True)
    mined = findings(dataset)
    rules = all_rows(mined.table("rules"))
    assert {"20", "store=1"} in [{*rule["antecedent"], *rule["consequent"]} for rule in rules]
    assert all_rows(findings(dataset, top_rules=2).table("rules")) == rules[:2]
    compared = all_rows(job("comparison", source=mined, where=["region=0"]).table("comparison"))
    assert len(compared) == len(rules)

    every = findings(dataset, min_count=50, min_confidence=0, max_length=2)
    recommender = Recommender(every.table("rules"), "confidence")
    basket = Sets(np.array([0, 1]), np.array(recommender.items.codes(["store=1"]), np.int32))
    [offered] = recommender.suggest(basket, 100, fill=True).items
    names = recommender.items.names[offered[offered >= 0]]
    assert sorted(names) == sorted(map(str, range(40)))


def test_what_cannot_be_done_rightly_is_refused():
    dataset = read(shop(3))
    for kind in ("recommender", "sequences", "ladder"):
        with pytest.raises(InvalidParameterError, match="add_items does not apply"):
            job(kind, dataset, add_items=["type"])
    with pytest.raises(InvalidParameterError, match="add_items does not apply"):
        job("evaluation", source=job("mining", dataset, add_items=["type"]), hold_out=0.2)
    for asked in ({"target": "closed"}, {"direction": "negative"}):
        with pytest.raises(ValueError, match="add_items"):
            job("mining", dataset, add_items=["type"], **asked)
