"""`max_p_value`: corrected for every rule that the search could have made."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

from basketry.errors import LimitExceededError
from tests import oracle
from tests.mining.support import RUN, independent_baskets, mine, some, sometimes, sparse_baskets

CORRECTIONS = ["holm", "bonferroni", "fdr"]


def linked_baskets(seed):
    rng = random.Random(seed)
    chances = {item: (rng.uniform(0.1, 0.4), rng.uniform(0.3, 0.9)) for item in "abcdef"}
    causes = (rng.random() < 0.5 for _ in range(rng.choice([60, 150])))
    return [[item for item in chances if rng.random() < chances[item][cause]] for cause in causes]


def significant(p_values, weights, method, level):
    """The textbook procedures, for tests with weights that add up to at most 1."""
    if method == "none":
        return {rule for rule in p_values if p_values[rule] <= level}
    ordered = sorted(p_values, key=lambda rule: p_values[rule] / weights[rule])
    passed, unspent = 0, 1
    for rank, rule in enumerate(ordered, 1):
        relief = {"bonferroni": 1, "holm": 1 / Fraction(unspent), "fdr": rank}[method]
        if p_values[rule] <= level * min(1, weights[rule] * relief):
            passed, unspent = rank, unspent - weights[rule]
        elif method != "fdr":
            break
    return set(ordered[:passed])


@pytest.mark.parametrize("method", [*CORRECTIONS, "none"])
def test_significant_rules_are_those_of_the_definition(method):
    kept = 0
    for seed in range(25):
        rng, baskets = random.Random(seed), linked_baskets(seed)
        limits = sometimes(
            rng,
            max_length=rng.randint(2, 4),
            max_consequent_length=1,
            **{rng.choice(["must_contain", "exclude_items"]): some(rng, baskets, 1)},
            **{rng.choice(["antecedent_items", "consequent_items"]): some(rng, baskets, 4)},
        )
        if "must_contain" in limits:
            limits = {name: value for name, value in limits.items() if not name.endswith("items")}
        # Every rule that could be made is one of a basket that holds everything.
        everything = oracle.itemsets(["abcdef"], **limits)
        family = oracle.rules(["abcdef"], everything, min_confidence=0, **limits)
        layers = Counter(len(left | right) for left, right in family)
        shares = {length: Fraction(1, 2**length) for length in layers}
        request = limits | {"min_count": 4, "min_confidence": "0.5"}

        every = mine(baskets, **request).rules
        p_values = {rule: oracle.fisher_p_value(*rule[2:], len(baskets)) for rule in every}
        lengths = {rule: len(rule[0] + rule[1]) for rule in every}
        weights = {r: shares[n] / sum(shares.values()) / layers[n] for r, n in lengths.items()}
        expected = significant(p_values, weights, method, Fraction(1, 20))
        mined = mine(baskets, **request, max_p_value=0.05, p_adjust=method)
        assert mined.rules == [rule for rule in every if rule in expected], (seed, limits)
        if method != "none":
            shown = mined.summary.critical_values
            assert mined.summary.family_size == sum(layers[length] for length in shown)
        kept += len(expected)
    assert kept > 50


@pytest.mark.parametrize("method", CORRECTIONS)
def test_noise_seldom_passes_and_a_planted_pair_does(method):
    requests = [
        {"min_support": "0.005", "min_confidence": "0.3"},
        {"top_k": 300, "min_confidence": 0, "min_lift": 2},
        {"min_count": 3, "min_confidence": "0.15", "max_length": 2},
        {"min_count": 3, "min_confidence": "0.1", "must_contain": ["i000"]},
    ]
    false = 0
    for seed in range(40):
        baskets = independent_baskets(seed, 1000, 100, 0.06)
        request = requests[seed % 4] | {"max_p_value": 0.05, "p_adjust": method}
        false += bool(mine(baskets, **request).rules)
        if seed < 4:
            planted = mine(baskets + 30 * [["i000", "i001"]], **request).rules
            assert (("i000",), ("i001",)) in [rule[:2] for rule in planted]
    assert false <= 2


@pytest.mark.parametrize("method", CORRECTIONS)
def test_the_rule_limit_counts_the_significant(method):
    baskets = sparse_baskets(2) + 20 * [["x", "y", "z"]]
    request = {"min_count": 1, "min_confidence": 0, "max_p_value": 0.05, "p_adjust": method}
    needed = mine(baskets, **request).summary.rules
    assert len(mine(baskets, replace(RUN, max_rules=needed), **request).rules) == needed
    with pytest.raises(LimitExceededError, match="BASKETRY_MAX_RULES"):
        mine(baskets, replace(RUN, max_rules=needed - 1), **request)


def test_billions_of_rules_are_not_made_to_be_found_insignificant():
    baskets = 2 * [[f"i{item}" for item in range(40)]] + 5 * [[]]
    request = {"target": "closed", "min_count": 2, "min_confidence": 1, "max_p_value": 0.05}
    assert mine(baskets, **request).rules == []
