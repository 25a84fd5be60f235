from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest

from basketry.arrays import offsets_of
from basketry.data.baskets import Baskets
from basketry.recommending.learning import Learner
from harness import data
from tests.datasets.common import LONG, SALES, ready
from tests.recommending.common import ask, build, shopping, suggested
from tests.recommending.test_ordinary_rules import brute_force


def plain_weights(baskets):
    """The weight of every pair, as docs/recommending.md defines it."""
    baskets = [basket for basket in baskets if len(basket) > 1]
    weights, chances = Counter(pair for b in baskets for pair in permutations(b, 2)), {}
    for a, b in weights:
        holding = [basket for basket in baskets if a in basket]
        chances[a, b] = 20 + sum(1 / (len(basket) - 1) if b in basket else 1 for basket in holding)
        weights[a, b] /= chances[a, b]
    for _ in range(2):
        credits = Counter()
        for basket in baskets:
            for a, b in permutations(basket, 2):
                credits[a, b] += weights[a, b] / sum(weights[other, b] for other in basket)
        weights = Counter({pair: credits[pair] / chances[pair] for pair in credits})
    return weights


def score(first, second=0, *others):
    return first + second + sum(others) + 4 * (first * second) ** 0.5


def by_antecedent(rules):
    grouped = defaultdict(list)
    for rule in rules:
        [antecedent] = rule["antecedent"]
        grouped[antecedent].append(rule)
    return grouped


@pytest.mark.parametrize(("seed", "per_item"), [(1, 1), (2, 5), (3, 1000)])
def test_the_rules_are_each_items_heaviest_pairs_with_their_true_counts(service, seed, per_item):
    baskets = [*shopping(seed), ["alone"], ["rare", "item 03"]]
    job = build(service, baskets, per_item=per_item)
    weights, table = plain_weights(baskets), by_antecedent(service.rows(job, "rules"))
    counts = Counter(item for basket in baskets for item in basket)

    assert list(table) == sorted(counts.keys() - {"alone"})
    assert (job["result"]["items"], job["result"]["items_with_partners"]) == (
        len(counts),
        len(table),
    )
    for item, rules in table.items():
        own = sorted((weight for (a, _), weight in weights.items() if a == item), reverse=True)
        assert [rule["weight"] for rule in rules] == pytest.approx(own[:per_item])
        for rule in rules:
            [partner] = rule["consequent"]
            assert rule["weight"] == pytest.approx(weights[item, partner])
            both = sum(item in basket and partner in basket for basket in baskets)
            stored = rule["count"], rule["antecedent_count"], rule["consequent_count"]
            assert stored == (both, counts[item], counts[partner])


def test_a_score_adds_up_the_weights_and_cites_the_heaviest_rule(service):
    job, baskets = build(service, shopping(4), per_item=6), shopping(5, count=50)
    table = by_antecedent(service.rows(job, "rules"))
    for basket, found in zip(
        baskets, ask(service, job, baskets=baskets).json()["results"], strict=True
    ):
        offers = defaultdict(list)
        for rule in (rule for item in sorted(basket) for rule in table[item]):
            if rule["consequent"][0] not in basket:
                offers[rule["consequent"][0]].append(rule)
        expected = [
            {
                "item": item,
                "score": pytest.approx(score(*sorted((r["weight"] for r in rules), reverse=True))),
                "rule": max(rules, key=lambda rule: rule["weight"]),
            }
            for item, rules in offers.items()
        ]
        assert found == sorted(expected, key=lambda offer: -offer["score"].expected)[:5]


def test_a_measure_ranks_a_recommenders_rules_as_it_would_any(service):
    job, baskets = build(service, shopping(4), per_item=6), shopping(5, count=20)
    expected = [brute_force(service.rows(job, "rules"), basket, "lift", 5) for basket in baskets]
    assert ask(service, job, baskets=baskets, measure="lift").json() == {"results": expected}


def test_a_partner_earns_little_where_another_item_explains_it(service):
    # Crisps meet limes more often than they meet dip, but only beside gin, which brings limes.
    baskets = [["gin", "limes"]] * 200 + [["gin", "limes", "crisps"]] * 30
    baskets += [["crisps", "dip"]] * 25 + [["crisps", "cola"]] * 100
    assert suggested(service, build(service, baskets), ["crisps"], limit=2) == [["cola", "dip"]]


def test_suggestions_carry_labels_and_their_rules_money(service):
    dataset = ready(service, SALES, **LONG, label_column="name", price_column="price")
    job = build(service, dataset, where=["shop=Bath"])
    first, _ = service.rows(job, "rules")
    assert (first["consequent_labels"], first["value"], first["consequent_value"]) == (
        ["Jam"],
        6.5,
        2,
    )
    found = ask(service, job, baskets=[["A1"], ["C3"]], fallback="popular").json()["results"]
    assert found[0] == [{"item": "B2", "label": "Jam", "score": first["weight"], "rule": first}]
    assert [(each["label"], each["rule"]) for each in found[1]] == [("Tea", None), ("Jam", None)]


def test_an_excluded_item_is_as_if_it_had_never_been_sold(service):
    baskets = shopping(6, count=40)
    job = build(service, [[*b, "Postage"] for b in baskets], exclude_items=["postage", "postge"])
    assert service.rows(job, "rules") == service.rows(build(service, baskets), "rules")
    assert "Postage" not in suggested(service, job, [], fallback="popular", limit=99)[0]
    assert "nearest names are 'Postage'" in job["result"]["hints"][0]


def test_baskets_of_one_item_give_no_rules_and_say_why(service):
    job = build(service, ["a", "b", "b"])
    assert job["result"]["rules"] == 0
    assert "No basket holds two items" in job["result"]["hints"][0]
    assert suggested(service, job, ["c"], fallback="popular") == [["b", "a"]]


def test_too_many_rules_are_refused_with_a_per_item_that_fits(cramped):
    dataset = cramped.upload([range(500)])
    error = build(cramped, dataset, "failed", per_item=1000)["error"]
    assert error["limit"] == "BASKETRY_MAX_RULES"
    assert "per_item=400," in error["detail"]
    assert build(cramped, dataset, per_item=400)["result"]["rules"] == 200_000


def test_the_partners_do_not_depend_on_the_threads():
    owners, items = data.shopping(np.random.default_rng(1), 20_000, items=900, loose=4, patterns=1)
    pairs = np.unique(owners << 32 | items)
    names, codes, counts = np.unique(
        pairs.astype(np.int32), return_inverse=True, return_counts=True
    )
    offsets = offsets_of(np.bincount(pairs >> 32))
    baskets = Baskets(offsets, codes.astype(np.int32), counts, pa.array(names.astype(str)))
    learner = Learner(baskets, customers=None, groups=np.empty(0, np.int32))
    one, three = (learner.learn(8, threads, lambda _: None) for threads in (1, 3))
    assert one.weights.all()
    assert all(map(np.array_equal, one, three))
