"""The filter `only`, which names single rules."""

import json
import random

import pytest


def sides(rule):
    return json.dumps([rule["antecedent"], rule["consequent"]])


@pytest.mark.parametrize("seed", range(3))
def test_only_the_named_rules_are_kept(service, small_job, seed):
    rules = service.rows(small_job, "rules", sort="-lift")
    chosen = random.Random(seed).sample(rules, 8)
    # Neither the order of a side, nor its case, nor a repeat matters.
    named = [sides(r | {"antecedent": r["antecedent"][::-1] * 2}).upper() for r in chosen]
    kept = service.rows(small_job, "rules", sort="-lift", only=named)
    assert kept == [rule for rule in rules if rule in chosen]


def test_a_rule_that_the_job_lacks_is_passed_over(service):
    job = service.mine(["ab", "ab", "c"], min_count=2, min_confidence=1)
    named = ['[["c"],["a"]]', '[["a","b"],[]]', '[["b"],["a"]]']
    assert list(map(sides, service.rows(job, "rules", only=named))) == ['[["b"], ["a"]]']


@pytest.mark.parametrize(
    ("only", "code"),
    [
        ("a", "invalid_parameter"),
        ('[["a"]]', "invalid_parameter"),
        ('[["a"],["?"]]', "unknown_item"),
    ],
)
def test_what_is_no_rule_is_refused(service, small_job, only, code):
    response = service.client.get(small_job["links"]["rules"], params={"only": only})
    assert (response.status_code, response.json()["code"]) == (422, code)
