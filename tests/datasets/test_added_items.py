"""`add_items`, against a brute force and on data with nothing to find."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.parametrize("target", ["closed", "maximal"])
def test_closed_and_maximal_sets_are_so_among_the_allowed_ones(target):
    frame = shop(4, receipts=60)
    dataset, (counts, _) = read(frame), brute_force(frame, longest=3)
    frequent = {key: count for key, count in counts.items() if count >= 2}
    absorbed = {
        key - {item}
        for key, count in frequent.items()
        for item in key
        if target == "maximal" or count == counts[key - {item}]
    }
    expected = {key: n for key, n in frequent.items() if len(key) <= 2 and key not in absorbed}
    asked = {"add_items": ADDED, "max_length": 2, "target": target}

    def found(**parameters):
        rows = all_rows(job("mining", dataset, **asked, **parameters).table("itemsets"))
        return {frozenset(row["items"]): row["count"] for row in rows}

    for how in ({}, {"algorithm": "dhp"}, {"shards": 3}):
        assert found(min_count=2, **how) == expected
    with_a0 = {key: count for key, count in expected.items() if "aisle=a0" in key}
    assert found(min_count=2, must_contain=["aisle=a0"]) == with_a0
    if target == "closed":
        assert list(found(top_k=20).values()) == sorted(expected.values(), reverse=True)[:20]


def test_a_ladder_counts_the_allowed_sets():
    frame = shop(5, receipts=60)
    counts, _ = brute_force(frame)
    ladder = job("ladder", read(frame), add_items=ADDED, max_length=3, seconds=300)
    rungs = ladder.description.result.rungs
    assert rungs[-1].min_count == 1
    for rung in rungs:
        assert rung.itemsets == sum(count >= rung.min_count for count in counts.values())


def test_a_product_leads_to_other_categories_than_its_own():
    frame = shop(6)
    found = job("sequences", read(frame), add_items=["aisle", "store"], min_count=1)
    counts = {
        (*row["antecedent"], *row["consequent"]): row["count"]
        for row in all_rows(found.table("sequences"))
    }
    frame = frame[frame.who != ""].assign(day=pd.to_datetime(frame.when).dt.floor("D"))
    pairs = frame.merge(frame, on="who", suffixes=("", "_later"))
    pairs = pairs[(pairs.day_later - pairs.day).dt.days.between(1, 30)]
    expected = pairs[pairs.aisle != pairs.aisle_later].groupby(["product", "aisle_later"]).who
    assert {
        (first, later.removeprefix("aisle=")): count
        for (first, later), count in counts.items()
        if "=" not in first and later.startswith("aisle=")
    } == expected.nunique().to_dict()
    assert not [pair for pair in counts if all(item.startswith("store=") for item in pair)]


def test_added_items_do_not_avoid_each_other_by_their_nature():
    found = [findings(dealt(seed), direction="negative") for seed in range(10)]
    assert np.count_nonzero([each.description.result.rules for each in found]) <= 1


def test_a_recommender_learns_from_a_store_and_offers_only_products():
    dataset = dealt(0, planted=True)
    learnt = job("recommender", dataset, add_items=["store", "type"])
    rules = all_rows(learnt.table("rules"))
    assert not [rule for rule in rules if "=" in rule["consequent"][0]]
    assert not [rule for rule in rules if rule["antecedent"][0].startswith("type=")]
    assert next(rule for rule in rules if rule["antecedent"] == ["store=1"])["consequent"] == ["20"]
    assert [hint.code for hint in learnt.description.result.hints] == ["added_items_unused"]

    plain = job("recommender", dataset)
    with_categories = job("recommender", dataset, add_items=["type"])
    accuracy = [
        job("evaluation", source=source, hold_out=0.3).description.result
        for source in (plain, with_categories, learnt)
    ]
    assert len({each.baskets for each in accuracy}) == 1
    assert accuracy[0].popular == accuracy[2].popular
    assert accuracy[0].hit_rate == accuracy[1].hit_rate
