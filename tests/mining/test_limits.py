"""Searches that would explode: refused with advice that works, or answered without exploding."""

from dataclasses import replace
from math import comb

import pytest

from basketry.errors import LimitExceededError
from basketry.jobs.kinds import ladder as ladders
from basketry.jobs.kinds.ladder import LadderParameters
from basketry.jobs.kinds.mining import steps
from basketry.kernels.memory import thread_empty
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from tests.mining.support import RUN, encode, itemset_rows, mine, sparse_baskets


def twice(items):
    return 2 * [[f"i{item:04}" for item in range(items)]]


@pytest.mark.parametrize("algorithm", ["vbm", "dhp"])
def test_the_itemset_limit_is_exact_and_its_advice_fits(algorithm):
    baskets, request = sparse_baskets(5), {"algorithm": algorithm}
    needed = mine(baskets, min_count=1, **request).summary.itemsets
    assert mine(baskets, replace(RUN, max_itemsets=needed), min_count=1, **request)
    for limit in (needed - 1, 50):
        run = replace(RUN, max_itemsets=limit)
        with pytest.raises(LimitExceededError, match="BASKETRY_MAX_ITEMSETS") as refusal:
            mine(baskets, run, min_count=1, **request)
        fits = refusal.value.extra["min_count_that_fits"]
        assert mine(baskets, run, min_count=fits, **request).summary.itemsets <= limit
        assert mine(baskets, min_count=fits - 1, **request).summary.itemsets > limit


def test_the_rule_limit_is_exact_and_its_advice_fits():
    baskets, request = sparse_baskets(5), {"min_confidence": 0}
    needed = mine(baskets, min_count=1, **request).summary.rules
    assert mine(baskets, replace(RUN, max_rules=needed), min_count=1, **request)
    run = replace(RUN, max_rules=needed - 1)
    with pytest.raises(LimitExceededError, match="BASKETRY_MAX_RULES") as refusal:
        mine(baskets, run, min_count=1, **request)
    assert mine(baskets, run, min_count=refusal.value.extra["min_count_that_fits"], **request)


def test_shards_share_one_limit():
    baskets, parameters = encode(twice(10)), MiningParameters(min_count=2, shards=2)
    for limit in (100, 1000):
        run = replace(RUN, max_itemsets=limit)
        shards = steps.split(baskets, parameters, run)
        found = [search_shard(shard, run) for shard in shards]
        with pytest.raises(LimitExceededError, match="BASKETRY_MAX_ITEMSETS"):
            steps.merge(baskets, parameters, found, run)


@pytest.mark.parametrize("items", [40, 3000])
@pytest.mark.parametrize("target", ["closed", "maximal"])
def test_equal_baskets_are_one_condensed_set(target, items):
    baskets = twice(items)
    assert itemset_rows(baskets, min_count=2, target=target) == [(tuple(baskets[0]), 2)]


def test_constraints_prune_inside_the_search():
    baskets = twice(40)
    assert mine(baskets, min_count=2, min_length=38).summary.itemsets == comb(40, 38) + 40 + 1
    assert mine(baskets, min_count=2, must_contain=baskets[0][:35]).summary.itemsets == 2**5
    assert mine([*baskets, []], min_count=2, target="generators").summary.itemsets == 40
    for side in ("max_antecedent_length", "max_consequent_length"):
        mined = mine(baskets, min_count=2, target="closed", min_confidence=1, **{side: 1})
        assert mined.summary.rules == 40


def test_top_k_of_long_ties():
    rows = itemset_rows(twice(40), top_k=5, min_length=20)
    assert [(len(items), count) for items, count in rows] == 5 * [(20, 2)]


def test_dhp_gives_up_on_too_many_pairs_part_by_part(monkeypatch):
    monkeypatch.setattr("basketry.mining.dhp.single_scan._PART_SLOTS", 1000)
    run = replace(RUN, max_itemsets=2000)
    with pytest.raises(LimitExceededError, match="BASKETRY_MAX_ITEMSETS"):
        mine(twice(500), run, min_count=2, algorithm="dhp", min_length=3)
    assert len(itemset_rows(twice(500), run, top_k=100, algorithm="dhp")) == 100


def test_a_ladder_counts_perfect_extensions_by_arithmetic():
    ladder = ladders.ladder(encode(twice(100)), LadderParameters(), RUN)
    assert [rung.itemsets for rung in ladder.rungs] == 2 * [2**100 - 1]


def test_a_ladder_says_where_it_stopped():
    items = range(60)
    baskets = [[f"i{item}" for item in items if item != missing] for missing in items]
    ladder = ladders.ladder(encode(baskets), LadderParameters(seconds=0.3), RUN)
    assert ladder.stopped_at_min_count is not None
    assert all(rung.min_count > ladder.stopped_at_min_count for rung in ladder.rungs)


@pytest.mark.parametrize(
    ("target", "expected"), [("closed", 4), ("maximal", 1), ("generators", 30_000)]
)
def test_one_very_long_basket(target, expected):
    basket = [f"i{item:05}" for item in range(30_000)]
    rows = itemset_rows([basket, basket[:2], basket[1:3]], min_count=1, target=target)
    assert len(rows) == expected
    assert target == "generators" or rows[-1] == (tuple(basket), 1)


@pytest.mark.parametrize(
    ("limit", "rules"), [({"drop_redundant": True}, 40), ({"across": "category"}, 2)]
)
def test_rules_that_cannot_pass_are_not_grown(limit, rules):
    baskets = twice(40)
    groups = {item: number % 2 for number, item in enumerate(baskets[0])}
    request = {"min_count": 2, "target": "closed", "min_confidence": 1} | limit
    assert len(mine(baskets, RUN, groups, **request).rules) == rules


def test_a_refused_allocation_is_a_lack_of_memory():
    with pytest.raises(MemoryError):
        thread_empty(2**60, "uint8")
