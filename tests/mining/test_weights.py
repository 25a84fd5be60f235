"""A weighted basket gives what its copies give, at a cost that does not depend on the weight."""

import random
import tracemalloc
from collections import Counter
from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from basketry.counting import CountingData
from basketry.counting.money import with_values
from basketry.data.parameters import Selection
from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.jobs.kinds import ladder as ladders
from basketry.jobs.kinds.ladder import LadderParameters
from basketry.jobs.kinds.mining import steps
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from basketry.reading import read_lines
from basketry.recommending.learning import Learner
from basketry.rules.comparison import compare
from tests.mining.support import (
    MODES,
    RUN,
    decoded,
    encode,
    random_baskets,
    some,
    sometimes,
    sparse_baskets,
)
from tests.mining.test_findings import structured_baskets
from tests.reading.reader import LIMITS

MOST_TRANSACTIONS = 2**31 - 1
TARGETS = ["frequent", "closed", "maximal", "generators"]


def random_weights(rng, baskets):
    return [rng.choice([1, 1, 1, 2, 3, 7, 64, 101]) for _ in baskets]


def copies(rows, weights):
    return [row for row, weight in zip(rows, weights, strict=True) for _ in range(weight)]


def weighted(baskets, weights):
    encoded = encode(baskets)
    counts = [
        sum(weight for basket, weight in zip(baskets, weights, strict=True) if name in basket)
        for name in encoded.names.to_pylist()
    ]
    return replace(encoded, item_counts=np.array(counts), weights=np.array(weights))


def both_forms(baskets, weights):
    return weighted(baskets, weights), encode(copies(baskets, weights))


def outcome(baskets, **request):
    """The summary, itemsets and rules, without what measures the run itself."""
    parameters = MiningParameters(**request)
    if steps.can_split(parameters):
        shards = steps.split(baskets, parameters, RUN)
        found = [search_shard(shard, RUN) for shard in shards]
        mined = decoded(steps.merge(baskets, parameters, found, RUN), baskets)
    else:
        mined = decoded(steps.mine(baskets, parameters, RUN), baskets)
    return mined._replace(summary=mined.summary.model_dump(exclude={"seconds", "compression"}))


def random_request(rng, baskets, transactions, target):
    least = max(1, int(transactions * rng.choice([0, 0.02, 0.1, 0.5, 1])))
    thresholds = [{"min_count": least}, {"min_support": "0.05"}, {"top_k": rng.randint(1, 40)}]
    # Maximal sets cannot be asked for by top_k.
    threshold = rng.choice(thresholds[:2] if target == "maximal" else thresholds)
    return {"target": target, **threshold} | sometimes(
        rng,
        shards=3,
        min_confidence=rng.choice(["0.3", "1"]),
        **rng.choice([{"max_length": rng.randint(1, 3)}, {"min_length": 2}]),
        **{rng.choice(["must_contain", "exclude_items"]): some(rng, baskets, 2)},
    )


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("mode", MODES, ids=str)
def test_itemsets_rules_and_hints_are_those_of_the_copies(mode, target):
    for seed in range(12):
        rng = random.Random(seed)
        is_sparse = seed % 5 == 0 and not mode["as_published"]
        baskets = sparse_baskets(seed, size=150) if is_sparse else random_baskets(seed)
        weights = random_weights(rng, baskets)
        request = random_request(rng, baskets, sum(weights), target) | mode
        if "min_confidence" in request:
            request |= sometimes(rng, min_lift="1.1", max_p_value="0.01", drop_redundant=True)
        counted, copied = both_forms(baskets, weights)
        assert outcome(counted, **request) == outcome(copied, **request), (seed, request)


@pytest.mark.parametrize("direction", ["positive", "negative"])
def test_findings_are_those_of_the_copies(direction):
    findings = 0
    for seed in range(30):
        rng, baskets = random.Random(seed), structured_baskets(seed)
        request = {"top_rules": rng.choice([3, 100]), "direction": direction}
        request |= sometimes(rng, must_contain=some(rng, baskets, 2), min_support="0.05")
        counted, copied = both_forms(baskets, random_weights(rng, baskets))
        found = outcome(counted, **request)
        assert found == outcome(copied, **request), (seed, request)
        findings += len(found.rules)
    assert findings > 20


@pytest.mark.parametrize("seed", range(6))
def test_the_ladder_is_that_of_the_copies(seed):
    baskets = random_baskets(seed) if seed else sparse_baskets(seed)
    counted, copied = (
        ladders.ladder(form, LadderParameters(seconds=300), RUN).model_dump(exclude={"seconds"})
        for form in both_forms(baskets, random_weights(random.Random(seed), baskets))
    )
    assert counted == copied


def mined_chunks(baskets):
    """The chunks of itemsets and of rules, and the item behind each code."""
    parameters = MiningParameters(min_count=1, min_confidence=0, max_length=4)
    mined = steps.mine(baskets, parameters, RUN)
    return list(mined.itemsets), list(mined.rules), mined.items


@pytest.mark.parametrize("seed", range(8))
def test_money_and_comparisons_are_those_of_the_copies(seed):
    rng, baskets = random.Random(seed), [*random_baskets(seed, items=8), ["a", "b"]]
    weights = random_weights(rng, baskets)
    prices = [[rng.choice([0.1, 2.5, 1 / 3, -4, 19_999.99]) for _ in each] for each in baskets]
    segments = [position % 3 for position in range(len(baskets))]
    counted, copied = both_forms(baskets, weights)
    itemsets, rules, items = mined_chunks(copied)

    def tables(form, prices, segments):
        money = np.concatenate(prices)
        other = CountingData(form, items, money, np.array(segments, np.int32), max(segments) + 1)
        shared = other._replace(segment_of=np.where(other.segment_of, -1, 0).astype(np.int32))
        made = [
            with_values(itemsets, form, money, items, threads=2),
            with_values(rules, form, money, items, threads=2),
            compare(pa.Table.from_batches(rules), other, shared, "holm", RUN),
        ]
        # As text, so that NaN equals itself.
        return [repr(chunk.to_pydict()) for chunks in made for chunk in chunks]

    expected = tables(copied, copies(prices, weights), copies(segments, weights))
    assert tables(counted, prices, segments) == expected


@pytest.mark.parametrize("seed", range(6))
def test_the_recommender_learns_what_it_would_from_the_copies(seed):
    baskets = sparse_baskets(seed, items=30)

    def rules(form):
        learner = Learner(form, None, np.empty(0, np.int32))
        partners = learner.learn(per_item=30, threads=2, report=lambda _: None)
        antecedents = np.repeat(np.arange(len(form.names)), np.diff(partners.offsets))
        rows = zip(antecedents, partners.items, partners.counts, partners.weights, strict=True)
        return {(left, right, count): weight for left, right, count, weight in rows if weight}

    counted, copied = both_forms(baskets, random_weights(random.Random(seed), baskets))
    assert rules(counted) == pytest.approx(rules(copied), rel=1e-10)


def selected(baskets, weights, **selection):
    rows = zip(baskets, weights, strict=True)
    text = "order,item,times\n" + "".join(
        f"{order},{item},{weight}\n"
        for order, (basket, weight) in enumerate(rows)
        for item in basket
    )
    options = ReadOptions(
        layout="long", transaction_column="order", item_column="item", weight_column="times"
    )
    return SelectedLines(
        read_lines(BytesIO(text.encode()), options, LIMITS)[0], Selection(**selection)
    )


@pytest.mark.parametrize("selection", [{}, {"max_basket_size": 20}, {"where": ["item!=b"]}])
def test_a_selection_holds_each_transaction_once_and_counts_its_weight(selection):
    baskets = [["a", "b"], [f"i{number}" for number in range(60)], ["b"], ["a", "c"]]
    weights = [90, 2, 5, 30]
    counted = selected(baskets, weights, **selection)
    copied = selected(copies(baskets, weights), [1] * sum(weights), **selection)
    assert len(counted.baskets) == 4 - len(selection)
    assert counted.baskets.weights.tolist() == [weights[at] for at in counted.transactions]
    assert counted.baskets.transactions == len(copied.baskets)
    assert counted.baskets.item_counts.tolist() == copied.baskets.item_counts.tolist()
    assert counted.hints == copied.hints != []


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("mode", MODES, ids=str)
def test_weights_up_to_the_limit_multiply_the_counts_in_little_memory(mode, target):
    for seed in range(10):
        rng, baskets = random.Random(seed), random_baskets(seed)
        factor = MOST_TRANSACTIONS // len(baskets)
        request = random_request(rng, baskets, len(baskets), target) | mode
        if request.pop("min_support", None):
            request["min_count"] = 1
        plain = outcome(encode(baskets), **request)
        if "min_count" in request:
            request["min_count"] *= factor
        tracemalloc.start()
        try:
            heavy = outcome(weighted(baskets, [factor] * len(baskets)), **request)
            assert tracemalloc.get_traced_memory()[1] < 20_000_000
        finally:
            tracemalloc.stop()
        assert heavy.itemsets == [(items, count * factor) for items, count in plain.itemsets]
        assert heavy.rules == [
            (left, right, *(count * factor for count in counts))
            for left, right, *counts in plain.rules
        ]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_uneven_weights_that_add_up_to_the_limit_are_counted_exactly(mode):
    for seed in range(10):
        rng, baskets = random.Random(seed), random_baskets(seed)
        weights = [rng.randint(1, MOST_TRANSACTIONS // len(baskets)) for _ in baskets]
        weights[0] += MOST_TRANSACTIONS - sum(weights)
        counts = Counter()
        for basket, weight in zip(baskets, weights, strict=True):
            for length in range(1, len(basket) + 1):
                counts.update(dict.fromkeys(combinations(basket, length), weight))
        found = outcome(weighted(baskets, weights), min_count=1, **mode).itemsets
        assert dict(found) == counts
        assert [count for _, count in found] == sorted(counts.values(), reverse=True)


def test_findings_and_money_at_the_limit_of_the_total_weight():
    both, only_a, only_b = 2**30, 3, 2**28
    weights = [both, only_a, only_b, MOST_TRANSACTIONS - both - only_a - only_b]
    baskets = weighted([["a", "b"], ["a"], ["b"], ["c"]], weights)
    [finding] = outcome(baskets, top_rules=5, chance="independent").rules
    excess = both - (both + only_a) * (both + only_b) / MOST_TRANSACTIONS
    assert finding[:5] == (("a",), ("b",), both, both + only_a, both + only_b)
    assert finding[5:] == pytest.approx((both - excess, excess))
    [matched] = outcome(baskets, top_rules=5).rules
    assert matched[5] == pytest.approx(both * (both + only_b) / (MOST_TRANSACTIONS - only_a))

    pair = pa.record_batch({"items": pa.array([[0, 1]], pa.list_(pa.uint8()))})
    [valued] = with_values([pair], baskets, np.full(5, 999.75), np.arange(3), threads=1)
    assert valued["value"].to_pylist() == [2 * 999.75 * both]
