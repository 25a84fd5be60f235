"""Every target, constraint and mode, alone and combined."""

import random
from dataclasses import replace

import pytest

from basketry.jobs.kinds import ladder as ladders
from basketry.jobs.kinds.ladder import LadderParameters
from basketry.jobs.kinds.mining import steps
from basketry.kernels.masks import MASK_ITEMS
from basketry.mining import ordering
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from tests import oracle
from tests.mining.support import (
    MODES,
    RUN,
    as_counts,
    decoded,
    encode,
    independent_baskets,
    itemset_rows,
    mine,
    random_baskets,
    some,
    sometimes,
    sparse_baskets,
)

TARGETS = ["frequent", "closed", "maximal", "generators"]


def random_limits(rng, baskets):
    shortest = rng.randint(1, 4)
    limits = sometimes(
        rng,
        min_length=shortest,
        max_length=shortest + rng.randint(0, 2),
        must_contain=some(rng, baskets, 2),
        exclude_items=some(rng, baskets, 2),
    )
    if set(limits.get("must_contain", ())) & set(limits.get("exclude_items", ())):
        del limits["exclude_items"]
    return limits


def random_count(rng, baskets):
    return max(1, round(len(baskets) * rng.choice([0, 0.02, 0.1, 0.3, 0.6, 1])))


def in_result_order(rows):
    keys = [(-count, len(items)) for items, count in rows]
    return keys == sorted(keys) and all(list(items) == sorted(items) for items, _ in rows)


@pytest.mark.parametrize("target", TARGETS)
def test_itemsets(target, monkeypatch):
    for seed in range(90):
        # So few items are always ordered as masks, unless the limit is lowered.
        monkeypatch.setattr(ordering, "MASK_ITEMS", MASK_ITEMS if seed % 5 < 3 else 0)
        rng, baskets = random.Random(seed), random_baskets(seed)
        request = {"target": target, "min_count": random_count(rng, baskets)}
        request |= random_limits(rng, baskets)
        rows, *others = (itemset_rows(baskets, **request, **mode) for mode in MODES)
        assert as_counts(rows) == oracle.itemsets(baskets, **request), (seed, request)
        assert in_result_order(rows)
        assert all(other == rows for other in others), (seed, request)


@pytest.mark.parametrize("target", TARGETS)
def test_itemsets_of_many_items(target):
    for seed in range(6):
        baskets, request = sparse_baskets(seed), {"target": target, "min_count": seed % 3 + 1}
        rows, *others = (itemset_rows(baskets, **request, **mode) for mode in MODES[:3])
        assert as_counts(rows) == oracle.itemsets(baskets, **request), seed
        assert all(other == rows for other in others), seed


@pytest.mark.parametrize("target", ["frequent", "closed", "generators"])
def test_top_k_is_the_start_of_the_whole_result(target):
    for seed in range(40):
        rng, baskets = random.Random(seed), random_baskets(seed)
        request = {"target": target} | random_limits(rng, baskets)
        whole = itemset_rows(baskets, min_count=1, **request)
        assert as_counts(whole) == oracle.itemsets(baskets, **request)
        k = rng.choice([1, 2, 7, 30, 1000])
        for mode in MODES:
            assert itemset_rows(baskets, top_k=k, **request, **mode) == whole[:k], (seed, mode)


@pytest.mark.parametrize("target", TARGETS)
def test_rules(target, monkeypatch):
    monkeypatch.setattr("basketry.rules.making._BLOCK_ITEMSETS", 16)
    for seed in range(70):
        rng = random.Random(seed)
        baskets = (
            sparse_baskets(seed, 100) if seed % 20 == 0 else random_baskets(seed, 1 + seed % 8)
        )
        request = {"target": target} | random_limits(rng, baskets) | rng.choice(MODES[:3])
        if target != "maximal" and seed % 5 == 0:
            request["top_k"] = 40
        else:
            request["min_count"] = random_count(rng, baskets)
        criteria = {"min_confidence": rng.choice(["0", "0.25", "0.5", "0.8", "1"])} | sometimes(
            rng,
            min_lift=rng.choice(["1", "1.25"]),
            max_antecedent_length=rng.randint(1, 2),
            max_consequent_length=rng.randint(1, 2),
            antecedent_items=some(rng, baskets, 6),
            consequent_items=some(rng, baskets, 4),
            drop_redundant=True,
            **{rng.choice(["across", "within"]): "category"},
        )
        groups = {item: rng.randrange(3) for item in some(rng, baskets, 100)}
        mined = mine(baskets, RUN, groups, **request, **criteria)
        found = as_counts(mined.itemsets)
        rows = mined.rules
        made = {(frozenset(left), frozenset(right)): tuple(counts) for left, right, *counts in rows}
        assert len(made) == len(rows) == mined.summary.rules
        assert made == oracle.rules(baskets, found, groups, **criteria), (seed, request, criteria)


def test_rules_from_items_too_rare_for_vectors(monkeypatch):
    monkeypatch.setattr("basketry.mining.subset_counts._VECTOR_WORDS", 0)
    baskets = sparse_baskets(1)
    mined = mine(baskets, min_count=1, target="maximal", min_confidence="0.3")
    found = as_counts(mined.itemsets)
    rows = mined.rules
    made = {(frozenset(left), frozenset(right)): tuple(counts) for left, right, *counts in rows}
    assert made == oracle.rules(baskets, found, min_confidence="0.3")


def test_ladders():
    for seed in range(25):
        baskets, max_length = random_baskets(seed), [None, 1, 3][seed % 3]
        parameters = LadderParameters(seconds=60, max_length=max_length)
        ladder = ladders.ladder(encode(baskets), parameters, RUN)
        counts = oracle.itemsets(baskets, max_length=max_length).values()
        assert ladder.stopped_at_min_count is None
        assert ladder.rungs[-1].min_count == 1
        for rung in ladder.rungs:
            assert rung.itemsets == sum(count >= rung.min_count for count in counts), seed


@pytest.mark.parametrize("target", TARGETS)
def test_shards_give_the_same_rows(target):
    for seed in range(25):
        rng = random.Random(seed)
        baskets = random_baskets(seed) if seed % 5 else sparse_baskets(seed)
        request = {"target": target, "min_count": rng.randint(1, 4)} | random_limits(rng, baskets)
        parameters = MiningParameters(**request, shards=rng.choice([2, 5, 16]))
        shards = steps.split(encode(baskets), parameters, RUN)
        found = [search_shard(shard, RUN) for shard in shards]
        merged = steps.merge(encode(baskets), parameters, found, RUN)
        assert decoded(merged, encode(baskets)).itemsets == itemset_rows(baskets, **request), seed


@pytest.mark.parametrize("algorithm", ["vbm", "dhp"])
@pytest.mark.parametrize("target", TARGETS)
def test_threads_and_row_order_change_nothing(algorithm, target, monkeypatch):
    monkeypatch.setattr("basketry.kernels.threads._STEPS_PER_THREAD", 1)
    for baskets in (random_baskets(10, 9) + random_baskets(11, 9), sparse_baskets(4)):
        request = {"min_count": 2, "min_confidence": 0.5, "algorithm": algorithm, "target": target}
        results = []
        for threads in (1, 2, 7):
            mined = mine(baskets, replace(RUN, threads=threads), **request)
            results.append((mined.itemsets, mined.rules))
            random.Random(threads).shuffle(baskets)
        assert results[0][1]
        assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("reservation", ["_NODES", "_ARENA_WORDS", "_MEMBERS_PER_ITEM"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_search_that_outgrows_its_workspace_starts_again(reservation, target, monkeypatch):
    monkeypatch.setattr(f"basketry.mining.vbm.miner.{reservation}", 1)
    baskets, request = random_baskets(10, 9), {"min_count": 1, "target": target}
    for mode in MODES[:2]:
        rows = itemset_rows(baskets, **request, **mode)
        assert as_counts(rows) == oracle.itemsets(baskets, **request)


@pytest.mark.parametrize("target", ["closed", "maximal"])
def test_condensed_sets_over_long_vectors(target):
    rng = random.Random(7)
    shares = dict(zip("abcdefgh", [0.99, 0.9, 0.9, 0.7, 0.5, 0.5, 0.3, 0.1], strict=True))
    baskets = [[item for item in shares if rng.random() < shares[item]] for _ in range(6000)]
    baskets = [[*basket, "x"] if {"b", "e"} <= set(basket) else basket for basket in baskets]
    baskets = [basket if "h" in basket else [*basket, "y"] for basket in sorted(baskets)]
    request = {"target": target, "min_count": 40}
    rows = itemset_rows(baskets, **request, **MODES[1])
    assert as_counts(rows) == oracle.itemsets(baskets, **request)


@pytest.mark.parametrize("target", ["closed", "maximal"])
@pytest.mark.parametrize("min_count", [12, 70])
def test_condensed_sets_from_long_projections_down_to_single_words(target, min_count):
    baskets = independent_baskets(min_count, 3000, 13, 0.55)
    implications = {"x": {"i000", "i001"}, "y": {"i002", "i003", "i004"}, "i005": {"i006"}}
    for item, causes in implications.items():
        baskets = [sorted({*each, item}) if causes <= set(each) else each for each in baskets]
    request = {"target": target, "min_count": min_count}
    # DHP filters all the frequent itemsets, so it shares none of the pruning.
    rows, *others = (itemset_rows(baskets, **request, **mode) for mode in MODES[:3])
    assert len(rows) > 100
    assert all(other == rows for other in others)
