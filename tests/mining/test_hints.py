"""Hints name values that work, and numbers are read as people write them."""

import random
import re

import pytest

from tests.mining.support import mine, random_baskets, some, sometimes, sparse_baskets


def followed(request, hint):
    """The request with the hint's change, whose values its sentence names too."""
    sent = {name: value for name, value in hint.change.items() if value is not None}
    named = re.findall(r"(\w+)=([\d.]*\d)", hint.sentence)
    assert {name: float(value) for name, value in named} == sent
    return request | hint.change


def test_the_values_in_hints_give_rules():
    named = set()
    for seed in range(150):
        rng = random.Random(seed)
        baskets = sparse_baskets(seed, 60) if seed % 2 else random_baskets(seed, 6)
        thresholds = [{"top_k": 2}, {"min_count": len(baskets) // 3 + 1}, {"min_support": "0.97"}]
        request = rng.choice(thresholds) | {"min_confidence": rng.choice(["0", "0.9", "1"])}
        request |= sometimes(
            rng,
            target=rng.choice(["closed", "generators"] + ["maximal"] * ("top_k" not in request)),
            min_lift=50,
            min_length=3,
            max_p_value=0.001,
            consequent_items=some(rng, baskets, 2),
        )
        summary = mine(baskets, **request).summary
        if not summary.itemsets and summary.hints[0].change:
            request = followed(request, summary.hints[0])
            summary = mine(baskets, **request).summary
            assert summary.itemsets, (seed, request)
        if summary.itemsets and not summary.rules and summary.hints[0].change:
            better = followed(request, summary.hints[0])
            assert mine(baskets, **better).rules, (seed, request, summary.hints)
            named |= {name for name in better if better[name] != request.get(name)}
    assert named >= {"top_k", "min_count", "min_support", "min_confidence", "min_lift"}


def test_single_items_are_not_blamed_on_the_confidence():
    baskets = [[f"i{item}"] for item in 3 * list(range(30))] + [["i0", "i1"]]
    [hint] = mine(baskets, top_k=20, min_confidence=0).summary.hints
    assert "all single items" in hint.sentence
    assert hint.change == {"top_k": 31}


def test_a_threshold_that_lets_in_too_much_comes_with_a_length():
    baskets = 2 * [[f"i{item}" for item in range(40)]] + 5 * [["x"]]
    for request in ({"min_count": 5}, {"top_k": 20}):
        request |= {"min_confidence": 1}
        assert mine(baskets, **followed(request, mine(baskets, **request).summary.hints[0])).rules


def test_an_excluded_item_that_the_data_lacks_is_a_hint(service):
    job = service.mine([["whole milk", "tea"]], min_count=1, exclude_items=["whole mlik", "TEA"])
    assert service.itemsets(job) == {frozenset(["whole milk"]): 1}
    [hint] = job["result"]["hints"]
    assert "'whole mlik'" in hint
    assert "'whole milk'" in hint


def test_a_required_item_outside_the_selection_gives_nothing(service):
    job = service.mine(["ab", "abc"], max_basket_size=2, must_contain="c")
    assert (job["result"]["itemsets"], job["result"]["rules"]) == (0, 0)
    assert "must_contain names 'c', which the selection lacks." in job["result"]["hints"]


@pytest.mark.parametrize("support", ["7%", "0,07", "7,0 %"])
def test_numbers_as_people_write_them(service, support):
    job = service.mine(7 * ["ab"] + 93 * ["c"], min_support=support, min_confidence="100%")
    assert (job["result"]["min_count"], job["result"]["rules"]) == (7, 2)


@pytest.mark.parametrize(
    ("written", "example"), [("1,500", "1500 or 1.500"), ("two", "0.02"), ("inf", "0.02")]
)
def test_unclear_numbers_are_refused_with_an_example(service, written, example):
    response = service.submit(["ab"], min_confidence=0, min_lift=written)
    assert response.status_code == 422
    assert example in response.json()["detail"]
