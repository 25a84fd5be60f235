"""Findings: against their definitions, on noise, and on public data."""

import json
import random
import re
from dataclasses import replace
from itertools import combinations
from string import ascii_lowercase

import pytest

from basketry.errors import LimitExceededError
from tests import oracle
from tests.mining.support import RUN, independent_baskets, mine, some, sometimes


def structured_baskets(seed):
    """Items that follow or shun hidden causes, with copies so that scores tie."""
    rng = random.Random(seed)
    names = rng.sample(ascii_lowercase, rng.randint(3, 8))
    habits = [
        (int(rng.random() < 0.3), *rng.sample([0, 0.05, 0.3, 0.8, 0.95, 1], 2)) for _ in names
    ]
    if seed % 5 == 1:
        habits = [(0, 0.1, rng.choice([0.6, 0.8])) for _ in names]
    baskets = []
    for _ in range(rng.choice([12, 65, 200, 600])):
        causes = rng.random() < 0.4, rng.random() < 0.2
        basket = {
            name
            for name, (cause, *chances) in zip(names, habits, strict=True)
            if rng.random() < chances[causes[cause]]
        }
        if seed % 3 == 0:
            basket = basket - {names[0]} | ({names[0]} if names[1] in basket else set())
        baskets.append(sorted(basket))
    return [*baskets, names[:1]]


def narrowing(rng, baskets):
    return sometimes(
        rng,
        min_count=rng.choice([1, 20]),
        max_p_value=rng.choice(["1e-6", "1"]),
        consequent_items=some(rng, baskets, 3),
        **rng.choice([{"max_length": rng.randint(1, 3)}, {"min_length": 3}]),
        **{rng.choice(["must_contain", "exclude_items"]): some(rng, baskets, 2)},
        **{rng.choice(["across", "within"]): "category"},
        **rng.choice([{"min_confidence": "0.8"}, {"min_lift": "1.5"}]),
    )


def rows(mined):
    return [(left, right, count, excess) for left, right, count, _, _, _, excess, *_ in mined.rules]


@pytest.mark.parametrize("direction", ["positive", "negative"])
def test_findings_against_independent_items_are_those_of_the_definition(direction, monkeypatch):
    monkeypatch.setattr("basketry.rules.findings._PILOT_ITEMS", 3)
    lengths = set()
    for seed in range(100):
        rng, baskets = random.Random(seed), structured_baskets(seed)
        groups = {item: rng.randrange(2) for item in ascii_lowercase if rng.random() < 0.9}
        request = {"top_rules": rng.choice([1, 3, 10, 100]), "direction": direction}
        request |= {"chance": "independent"} | (narrowing(rng, baskets) if seed % 4 else {})
        expected = oracle.findings(baskets, groups=groups, **request)
        mined = mine(baskets, replace(RUN, threads=1 + seed % 3), groups, **request)
        assert rows(mined) == [(*rule[:3], float(rule[3])) for rule in expected], (seed, request)
        lengths |= {len(rule[0]) + 1 for rule in expected}
    assert lengths >= ({2, 3, 4} if direction == "positive" else {2})


def test_pairs_that_never_meet_have_the_lower_tails_p_value():
    [rule] = mine(
        30 * ["a"] + 50 * ["b"] + 20 * [""], direction="negative", chance="independent"
    ).rules
    assert rule[:7] == (("a",), ("b",), 0, 30, 50, 15, -15)
    assert rule[7] == pytest.approx(float(1 - oracle.fisher_p_value(1, 30, 50, 100)), rel=1e-9)


@pytest.mark.parametrize("direction", ["positive", "negative"])
def test_independent_items_seldom_give_a_finding(direction):
    sets = (independent_baskets(seed, 300, 15, 0.2) for seed in range(120))
    assert sum(len(mine(baskets, direction=direction).rules) > 0 for baskets in sets) <= 6


@pytest.mark.parametrize("chance", ["matched", "independent"])
def test_past_its_budget_the_default_keeps_the_lengths_that_it_finished(chance, monkeypatch):
    monkeypatch.setattr("basketry.rules.findings._ATTEMPT_SECONDS", 0.05)
    noise = independent_baskets(0, 3000, 80, 0.7)
    baskets = [[*basket, "x", "y"] if n % 5 == 0 else basket for n, basket in enumerate(noise)]
    mined = mine(baskets, replace(RUN, max_itemsets=10**12), chance=chance)
    assert mined.summary.searched_length in (2, 3)
    assert [hint.code for hint in mined.summary.hints] == ["findings_given_up"]
    short = mine(baskets, chance=chance, top_rules=100, max_length=mined.summary.searched_length)
    assert short.summary.searched_length is None
    assert mined.rules == short.rules
    assert mined.rules[0][:3] == (("y",), ("x",), 600)


@pytest.mark.parametrize(
    ("limit", "baskets", "required"),
    [
        ("max_itemsets", independent_baskets(0, 3000, 80, 0.7), []),
        ("max_rules", 50 * ["abcd"] + 50 * ["e"], []),
        # Each of 2^25 splits passes.
        (
            "max_itemsets",
            [list(items) for size in (24, 25) for items in combinations(ascii_lowercase, size)]
            + 1000 * [ascii_lowercase, ""],
            list(ascii_lowercase),
        ),
    ],
    ids=["dense noise", "too many", "too long to test"],
)
def test_findings_that_were_asked_for_fail_at_a_limit(limit, baskets, required):
    run = replace(RUN, **{limit: 2000 if limit == "max_itemsets" else 5})
    with pytest.raises(LimitExceededError, match=f"BASKETRY_{limit.upper()}"):
        mine(baskets, run, top_rules=100, must_contain=required, chance="independent")


def test_a_file_alone_gives_findings(service):
    job = service.mine(40 * ["ab"] + 5 * ["a"] + 55 * ["c"])
    assert (job["parameters"]["top_rules"], job["parameters"]["top_k"]) == (100, 1000)
    [rule] = service.rows(job, "rules")
    assert (rule["antecedent"], rule["consequent"], rule["excess"]) == (["b"], ["a"], 22)
    assert (rule["expected"], job["result"]["searched_length"]) == (18, None)
    assert job["result"]["critical_values"] == {"2": pytest.approx(0.05 / 2 / 3)}


def test_a_file_too_small_for_findings_names_a_confidence(service):
    baskets = ["ab", "a", "a", "b", "b", "c"]
    job = service.mine(baskets)
    assert job["result"]["rules"] == 0
    [confidence] = re.findall(r"min_confidence=([\d.]+)", job["result"]["hints"][0])
    assert service.mine(baskets, min_confidence=confidence)["result"]["rules"] > 0


@pytest.mark.parametrize(
    "parameters",
    [
        {"chance": "independent", "min_count": 2},
        {"given": "store", "min_confidence": 0.5},
        {"rank_by": "excess_value", "top_k": 5},
        {"top_rules": 5, "p_adjust": "fdr"},
        {"top_rules": 5, "antecedent_items": "a"},
        {"drop_redundant": True},
        {"direction": "negative", "min_count": 2},
    ],
    ids=str,
)
def test_parameters_of_the_other_kind_of_rule_are_refused(service, parameters):
    response = service.submit(["ab"], **parameters)
    assert response.status_code == 422
    assert "top_rules" in response.json()["detail"]


def test_public_findings(service, shared_data):
    for expected in json.loads((shared_data / "expected-findings.json").read_text()):
        job = service.mine(
            shared_data / expected["file"], top_rules=expected["top_rules"], chance="independent"
        )
        found = service.rows(job, "rules")
        excesses = [rule["excess"] for rule in found]
        actual = {
            "transactions": job["result"]["transactions"],
            "top_rules": len(found),
            "first": sorted(found[0]["antecedent"] + found[0]["consequent"]),
            "first_count": found[0]["count"],
            "first_excess": round(excesses[0], 2),
            "last_excess": round(excesses[-1], 2),
            "sum_of_excess": round(sum(excesses), 2),
        }
        assert expected | {name: actual[name] for name in actual if name in expected} == expected


def test_public_pairs_that_avoid_each_other(service, shared_data):
    job = service.mine(
        shared_data / "real/groceries.csv",
        top_rules=100,
        direction="negative",
        chance="independent",
    )
    first, *others = service.rows(job, "rules")
    assert (first["antecedent"], first["consequent"]) == (["canned beer"], ["whole milk"])
    assert (first["count"], round(first["excess"], 2), len(others)) == (87, -108.21, 10)
