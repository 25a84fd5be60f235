"""Findings against matched chance: the definition, data with nothing to find, and public data."""

import random
from dataclasses import replace
from math import log

import numpy as np
import pytest
from scipy.stats import hypergeom

from basketry.chance.mantel_haenszel import expected_count, is_significant_in_groups
from basketry.kernels.compiling import kernel
from harness.data import JOURNEY_OPTIONS, JOURNEY_WHERE
from tests import oracle
from tests.mining.support import RUN, mine, sometimes
from tests.mining.test_findings import narrowing, rows, structured_baskets

# The most by which these tests let the bound on a matched tail overstate it.
LOOSENESS = 3


def with_fillers(rng, baskets):
    """Adds up to five items that are then excluded, so that sizes vary more."""
    fillers = list("12345")
    return [basket + rng.sample(fillers, rng.choice([0, 1, 2, 5])) for basket in baskets], fillers


def random_case(seed, direction):
    rng, baskets = random.Random(seed), structured_baskets(seed)
    request = {"top_rules": rng.choice([1, 3, 100]), "direction": direction}
    request |= narrowing(rng, baskets) if seed % 2 else {}
    request["groups"] = {item: rng.randrange(2) for basket in baskets for item in basket}
    if seed % 4 == 0 and len(baskets) < 300:
        baskets, request["exclude_items"] = with_fillers(rng, 2 * baskets)
    request |= sometimes(
        rng,
        given=[rng.randrange(3) for _ in baskets],
        customers=[rng.randrange(len(baskets) // 2) for _ in baskets],
    )
    if direction == "positive" and seed % 3 == 2:
        prices = [-2, 0, 0.25, 1, 3, 40]
        price = {item: rng.choice(prices) for basket in baskets for item in basket}
        request["money"] = [{i: price[i] * rng.randint(1, 2) for i in each} for each in baskets]
        request |= {"rank_by": "excess_value"}
        if "given" not in request:
            request |= sometimes(rng, chance="independent")
    return baskets, request


@pytest.mark.parametrize("direction", ["positive", "negative"])
def test_findings_are_those_of_the_definition(direction, monkeypatch):
    monkeypatch.setattr("basketry.rules.findings._PILOT_ITEMS", 3)
    compared, lengths = 0, set()
    for seed in range(100):
        baskets, request = random_case(seed, direction)
        expected = oracle.findings(baskets, **request)
        mined = mine(baskets, replace(RUN, threads=1 + seed % 3), **request)
        found = rows(mined)
        if [row[:3] for row in found] != [rule[:3] for rule in expected]:
            # Only a set that is close to its critical value may be missed.
            every = request | {"top_rules": 1000}
            clear = oracle.findings(baskets, tail_factor=LOOSENESS, **every)
            kept = {rule[:2] for rule in clear + found}
            expected = [rule for rule in oracle.findings(baskets, **every) if rule[:2] in kept]
            expected = expected[: request["top_rules"]]
        assert found == [(*rule[:3], pytest.approx(rule[3])) for rule in expected], seed
        assert [row[5] for row in mined.rules] == pytest.approx([r[2] - r[3] for r in expected])
        compared += len(found)
        lengths |= {len(rule[0]) + 1 for rule in expected}
    assert compared > 50
    assert lengths >= ({2, 3} if direction == "positive" else {2})


@kernel
def passes(count, tables, log_level):
    return is_significant_in_groups(count, count - expected_count(tables), tables, log_level)


def test_items_without_a_bitmap_give_the_same_findings(monkeypatch):
    rng = random.Random(0)
    baskets = [[f"a{n}", f"b{n}"][: rng.randint(1, 2)] for n in 20 * list(range(150))]
    baskets += [[f"c{n % 7}", f"d{n % 5}"] for n in range(1000)]
    with_bitmaps = mine(baskets, top_rules=150).rules
    monkeypatch.setattr("basketry.counting.holders._BITMAP_WORDS", 0)
    assert mine(baskets, top_rules=150).rules == with_bitmaps
    assert len(with_bitmaps) > 100


def test_the_tail_is_never_understated_and_seldom_far_overstated():
    dice = np.random.default_rng(0)
    for _ in range(60):
        totals = dice.integers(2, dice.choice([6, 60, 900]), dice.integers(1, 12))
        tables = np.column_stack((dice.integers(1, totals), dice.integers(1, totals), totals))
        chances = [1.0]
        for left, right, total in tables:
            own = hypergeom.pmf(range(min(left, right) + 1), total, left, right)
            chances = np.convolve(chances, own)
        tails = np.cumsum(chances[::-1])[::-1]
        for count in np.flatnonzero((tails < 1e-3) & (tails > 1e-200)).tolist():
            assert not passes(count, tables, log(tails[count] * 0.999))
            assert passes(count, tables, log(tails[count] * LOOSENESS))


def dealt_again(rng, baskets, rounds=12):
    """Keeps each basket's size and each item's count, by Strona's curveball trades."""
    baskets = [set(basket) for basket in baskets]
    for _ in range(rounds):
        rng.shuffle(baskets)
        for first, second in zip(baskets[::2], baskets[1::2], strict=False):
            shared, traded = first & second, sorted(first ^ second)
            rng.shuffle(traded)
            cut = len(first) - len(shared)
            first ^= (first - shared) ^ set(traded[:cut])
            second ^= (second - shared) ^ set(traded[cut:])
    return [sorted(basket) for basket in baskets]


def uneven_baskets(rng, size=1500):
    names, weights = [f"i{n:02}" for n in range(40)], [1 / (n + 4) for n in range(40)]
    sizes = (int(rng.lognormvariate(1, 0.9)) + 1 for _ in range(size))
    return [set(rng.choices(names, weights, k=k)) for k in sizes]


def private_habits(rng):
    """Each customer has favourites, and no two items go together in the population."""
    names, baskets, customers = [f"i{n:03}" for n in range(200)], [], []
    for customer in range(150):
        favourites = rng.sample(names, 4)
        for _ in range(rng.choice([1, 3, 10, 40])):
            usual = {item for item in favourites if rng.random() < 0.6}
            baskets.append(sorted(usual | set(rng.sample(names, rng.choice([1, 2, 6])))))
            customers.append(customer)
    return baskets, customers


def planted(rng, baskets, share):
    """Some baskets get x and y together, and as many others get one of them."""
    choices, weights = [["x", "y"], ["x"], ["y"], []], [share, share / 2, share / 2, 1 - 2 * share]
    return [basket + rng.choices(choices, weights)[0] for basket in baskets]


def sets_found(baskets, **request):
    return [{*rule[0], *rule[1]} for rule in mine(baskets, max_length=3, **request).rules]


@pytest.mark.parametrize("direction", ["positive", "negative"])
def test_baskets_that_were_dealt_again_seldom_give_a_finding(direction):
    rng = random.Random(0)
    baskets, runs_with_findings = dealt_again(rng, uneven_baskets(rng)), 0
    for _ in range(40):
        baskets = dealt_again(rng, baskets, rounds=5)
        runs_with_findings += bool(sets_found(baskets, direction=direction))
    assert runs_with_findings <= 2
    assert len(sets_found(baskets, chance="independent")) > 20
    assert sets_found(planted(rng, baskets, 0.03)) == [{"x", "y"}]


def test_private_habits_seldom_give_a_finding():
    rng, runs_with_findings = random.Random(0), 0
    for _ in range(20):
        baskets, customers = private_habits(rng)
        runs_with_findings += bool(sets_found(baskets, customers=customers))
    assert runs_with_findings <= 1
    assert len(sets_found(baskets)) > 20
    assert sets_found(planted(rng, baskets, 0.04), customers=customers) == [{"x", "y"}]


def two_stores(rng):
    """Each store sells more of its own two items."""
    stores = [n % 2 for n in range(2000)]
    shares = [dict(zip("abcdefgh", [0.6, 0.6, 0.1, 0.1, *4 * [0.3]], strict=True))]
    shares.append(shares[0] | {"a": 0.1, "b": 0.1, "c": 0.6, "d": 0.6})
    return [[i for i in "abcdefgh" if rng.random() < shares[store][i]] for store in stores], stores


def cases_without_findings():
    rng = random.Random(1)
    habits, customers = private_habits(rng)
    baskets, stores = two_stores(rng)
    return {
        "findings_explained_by_size": (dealt_again(rng, uneven_baskets(rng)), {}),
        "findings_explained_by_customers": (habits, {"customers": customers}),
        "findings_explained_by_given": (baskets, {"given": stores}),
        "findings_below_thresholds": (baskets, {"top_rules": 5, "min_lift": 9}),
    }


def test_the_hint_says_why_there_are_no_findings_and_its_change_gives_some():
    for code, (baskets, request) in cases_without_findings().items():
        mined = mine(baskets, max_length=3, **request)
        [hint] = mined.summary.hints
        assert (mined.rules, hint.code) == ([], code)
        assert sets_found(baskets, **request | hint.change)


def test_baskets_of_one_size_keep_the_findings_against_independent_items():
    baskets = 40 * ["ab"] + 10 * ["ac"] + 10 * ["bd"] + 40 * ["cd"]
    assert len(mine(baskets).rules) == 2
    assert mine(baskets).rules == mine(baskets, chance="independent").rules


def test_a_table_of_attributes_is_not_matched_by_its_missing_values(service):
    table = "colour,shape,size\n" + 40 * "red,round,\n" + 60 * ",,big\n" + 5 * "red,,big\n"
    matched, independent = (
        service.rows(service.mine(table.encode(), layout="attributes", chance=chance), "rules")
        for chance in ("matched", "independent")
    )
    assert matched == independent != []


def test_given_customers_and_money_through_http(service):
    baskets, stores = two_stores(random.Random(0))
    baskets = planted(random.Random(1), baskets, 0.05)
    lines = [
        f"{number},{item},s{stores[number]},c{number // 2},2.5"
        for number, basket in enumerate(baskets)
        for item in basket
    ]
    columns = {"transaction": "bill", "item": "what", "customer": "who", "value": "paid"}
    dataset = service.upload(
        "\n".join(["bill,what,store,who,paid", *lines]).encode(),
        **{f"{role}_column": name for role, name in columns.items()},
    )
    assert service.mine(dataset)["result"]["rules"] > 1
    [rule] = service.rows(service.mine(dataset, given="store", rank_by="excess_value"), "rules")
    holders = [number for number, basket in enumerate(baskets) if {"x", "y"} <= set(basket)]
    assert rule["count"] == len(holders) == pytest.approx(rule["expected"] + rule["excess"])
    assert rule["customers"] == len({number // 2 for number in holders})
    assert rule["excess_value"] == pytest.approx(5 * rule["excess"])
    assert "given needs a column" in service.failure(dataset, given="what")["detail"]
    assert "value_column" in service.failure(["ab"], rank_by="excess_value")["detail"]


def by_items(service, job):
    rules = service.rows(job, "rules")
    return {tuple(sorted(rule["antecedent"] + rule["consequent"])): rule for rule in rules}


def figures(rule, *names):
    return [round(rule[name], 2) for name in names]


def test_groceries(service, shared_data):
    job = service.mine(shared_data / "real/groceries.csv")
    found = by_items(service, job)
    assert next(iter(found)) == ("other vegetables", "root vegetables")
    assert figures(found["other vegetables", "root vegetables"], "count", "expected") == [
        466,
        342.27,
    ]
    assert figures(found["flour", "sugar"], "count", "expected") == [49, 13.23]
    assert ("other vegetables", "whole milk") not in found
    assert job["result"]["searched_length"] is None


def test_complete_journey(service, shared_data):
    folder = shared_data / "real/complete_journey"
    files = {"file": "transactions.parquet", "catalog": "products.parquet"}
    files = {field: (name, (folder / name).read_bytes()) for field, name in files.items()}
    dataset = service.client.post("/v1/datasets?wait=60", files=files, data=JOURNEY_OPTIONS).json()
    types = {"where": JOURNEY_WHERE, "level": "product_type", "top_rules": 100}
    paper, cake = ("PAPER TOWELS & HOLDERS", "TOILET TISSUE"), ("FROSTING", "LAYER CAKE MIX")
    found = by_items(service, service.mine(dataset, **types))
    assert next(iter(found)) == paper
    columns = "count", "expected", "customers", "excess_value"
    assert figures(found[paper], *columns) == [2068, 724.41, 750, 10164.60]
    assert figures(found[cake], "count", "expected") == [1187, 67.21]
    assert ("FLUID MILK WHITE ONLY", "SOFT DRINKS 12/18&15PK CAN CAR") not in found

    found = by_items(service, service.mine(dataset, given="transaction_timestamp:month", **types))
    assert [round(found[pair]["expected"], 2) for pair in (paper, cake)] == [766.04, 103.35]

    one_store = service.mine(dataset, where=[*JOURNEY_WHERE, "store_id=367"], max_length=3)
    assert all(rule["customers"] > 1 for rule in service.rows(one_store, "rules"))
