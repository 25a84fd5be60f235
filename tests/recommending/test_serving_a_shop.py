"""Filters on what is offered, customers' own purchases, and rules that are safe to show."""

import io
import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from basketry.data.read_options import ReadOptions
from basketry.jobs.in_memory import read_dataset, run_job
from basketry.jobs.kinds import kinds
from basketry.recommending.answers import RecommendationAnswer
from basketry.recommending.recommender import Recommender
from basketry.recommending.request import RecommendationRequest
from harness.recommending import puzzles
from tests.datasets.common import ready
from tests.recommending.common import ask, build, evaluate, suggested
from tests.results.in_memory import LIMITS, RUN, all_rows

OPTIONS = {
    "transaction_column": "order",
    "item_column": "item",
    "label_column": "name",
    "price_column": "price",
    "customer_column": "who",
    "date_column": "day",
}


def shop():
    """Sixty customers with four favourites each among forty items. One order in ten is nobody's."""
    rng, lines = np.random.default_rng(1), []
    favourites = [rng.choice(40, 4, replace=False) for _ in range(60)]
    for order in range(900):
        who = rng.integers(60)
        day = f"2024-{1 + order // 300:02}-{1 + order % 300 // 11:02}"
        for n in {*rng.choice(favourites[who], 2), rng.integers(40)}:
            customer, price = f"c{who}" if order % 10 else "", n + (rng.random() < 0.1) * 50
            lines.append((order, customer, day, f"i{n:02}", f"Item {n}", "abcd"[n % 4], price))
    return pd.DataFrame(lines, columns=["order", "who", "day", "item", "name", "aisle", "price"])


SHOP = shop()
EARLY = ["day<2024-03-01"]


@pytest.fixture(scope="module")
def dataset(service):
    return ready(service, SHOP.to_csv(index=False), **OPTIONS)


@pytest.fixture(scope="module")
def orphan(service):
    """A personal recommender whose data set has gone."""
    dataset = ready(service, SHOP.to_csv(index=False), **OPTIONS)
    job = build(service, dataset, personal=True, per_item=40)
    service.client.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
    return job


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({"only": ["i03", "i17", "unknown"]}, {3, 17}),
        ({"only": []}, set()),
        ({"where": ["Aisle=b"]}, set(range(1, 40, 4))),
        ({"where": "name~*3"}, {3, 13, 23, 33}),
        ({"where": ["aisle=b", "price<12"], "exclude": ["i05"]}, {1, 9}),
        ({"where": ["aisle=z"]}, set()),
    ],
)
@pytest.mark.parametrize("others", [{}, {"customer": "c7"}, {"measure": "lift"}])
def test_a_filter_keeps_the_order_of_what_passes(service, orphan, filters, numbers, others):
    baskets, request = [["i00", "i02"], []], {"fallback": "popular", "limit": 40, **others}
    for every, some in zip(
        ask(service, orphan, baskets=baskets, **request).json()["results"],
        ask(service, orphan, baskets=baskets, **request, **filters).json()["results"],
        strict=True,
    ):
        assert some == [each for each in every if int(each["item"][1:]) in numbers]
        assert {each["label"] for each in some} == {f"Item {number}" for number in numbers}


def test_items_are_found_by_label_once_the_data_set_has_gone(service, orphan):
    def page(**query):
        query = {"search": "ITEM 3", "columns": "Aisle", "limit": 9, **query}
        return service.client.get(orphan["links"]["kept_items"], params=query).json()

    first = page()
    second = page(cursor=first["next_cursor"])
    lines = SHOP[SHOP.name.str.contains("3")]
    expected = [
        {"item": item, "label": label, "count": count, "columns": {"aisle": aisle}}
        for (item, label, aisle), count in lines.value_counts(["item", "name", "aisle"]).items()
    ]
    assert first["results"] + second["results"] == sorted(
        expected, key=lambda row: (-row["count"], row["item"])
    )
    assert (first["total"], second["next_cursor"]) == (13, None)
    assert page(search="no such label")["results"] == []
    assert "aisle" in page(columns="who")["detail"]


def test_rules_keep_their_categories_once_the_data_set_has_gone(service, dataset, orphan):
    with_data = build(service, dataset, per_item=40)
    kept, read = (service.rows(job, "rules", columns="Aisle") for job in (orphan, with_data))
    assert kept == read
    assert {rule["consequent_aisle"][0] for rule in kept} == set("abcd")


def test_a_level_has_the_columns_of_its_items(service, dataset):
    job = build(service, dataset, level="name")
    found = suggested(service, job, [], where=["aisle=a"], fallback="popular", limit=99)
    assert set(found[0]) == {f"Item {number}" for number in range(0, 40, 4)}


def test_what_a_job_cannot_serve_is_refused(service, dataset, orphan):
    plain, mined = build(service, dataset), service.mine(dataset, min_count=3, min_confidence=0)
    for job, request, cause in (
        (plain, {"where": ["who=c1"]}, "aisle"),
        (plain, {"where": ["aisle"]}, "not a filter"),
        (mined, {"where": ["aisle=a"]}, "recommender"),
        (plain, {"customer": "c1"}, "personal=true"),
        (orphan, {"customer": "c1", "measure": "lift"}, "measure"),
    ):
        response = ask(service, job, baskets=[["i00"]], **request)
        assert response.status_code == 422
        assert cause in response.json()["detail"]
    assert suggested(service, mined, ["i00"], only=["i39"], fallback="popular") == [["i39"]]
    error = build(service, [["a", "b"]], "failed", personal=True)["error"]
    assert "customer_column" in error["detail"]


def test_a_customer_alone_gets_their_recent_purchases(service, orphan):
    own = SHOP[SHOP.who == "c7"]
    ages = own.order.rank(method="dense", ascending=False) - 1
    expected = (0.5 ** (ages / 20)).groupby(own.item).sum().sort_values(ascending=False)
    [found] = ask(service, orphan, customer="c7", limit=4).json()["results"]
    assert [(each["item"], each["rule"]) for each in found] == [
        (item, None) for item in expected.index[:4]
    ]
    assert orphan["result"]["customers"] == 60


@pytest.mark.parametrize("customer", ["", "a", "c77", "z", 7])
def test_a_stranger_gets_what_anyone_would(service, orphan, customer):
    request = {"baskets": [["i00"], []]}
    answer = ask(service, orphan, customer=customer, **request)
    assert answer.json() == ask(service, orphan, **request).json()


def test_a_customer_whose_id_was_exported_as_a_float_is_found(service):
    lines = "order,who,item\n1,17850.0,tea\n2,17851,jam\n"
    options = {"transaction_column": "order", "item_column": "item", "customer_column": "who"}
    job = build(service, ready(service, lines, **options), personal=True)
    found = [suggested(service, job, [], customer=who) for who in (17850, "17851.0", "17850.5")]
    assert found == [[["tea"]], [["jam"]], [[]]]


def test_a_personal_evaluation_is_what_requests_would_get(service, dataset):
    job = build(service, dataset, personal=True, where=EARLY)
    plain, personal = evaluate(service, job), evaluate(service, job, personal=True)
    assert plain["own_items"] is None
    assert personal["hit_rate"] > 1.1 * plain["hit_rate"]

    early = SHOP[SHOP.day < "2024-03-01"]
    orders = SHOP.groupby("order").agg({"item": list, "who": "first"})
    customers = orders.who[(orders.index >= 600) & (orders.item.map(len) > 1)]
    popularity, hits, own_hits = Counter(early.item), 0, 0
    for (basket, hidden), who in zip(puzzles(orders.item, skipped=600), customers, strict=True):
        request = {"customer": who, "limit": 10, "fallback": "popular"}
        hits += hidden in suggested(service, job, basket, **request)[0]
        own = Counter(early.item[early.who == who] if who else [])
        ranked = sorted(popularity.keys() - basket, key=lambda i: (-own[i], -popularity[i], i))
        own_hits += hidden in ranked[:10]
    assert personal["hit_rate"] == hits / len(customers)
    assert personal["own_items"]["hit_rate"] == own_hits / len(customers)
    assert evaluate(service, job, personal=True, hold_out=0.2)["own_items"]["hit_rate"] > 0.5

    path = f"/v1/jobs/{build(service, dataset, where=EARLY)['id']}/evaluations"
    assert service.client.post(path, json={"personal": True}).status_code == 422


@pytest.mark.parametrize("measure", [None, "lift"])
@pytest.mark.parametrize("evidence", ["customers", "count"])
def test_answers_can_keep_to_the_rules_of_many_customers(measure, evidence):
    # One customer often buys something that nobody else does.
    secret = pd.DataFrame({"order": range(1000, 1004), "who": "c1", "item": "secret"})
    lines = pd.concat([SHOP[["order", "who", "item"]], secret, secret.assign(item="i00")])
    options = ReadOptions(
        transaction_column="order",
        item_column="item",
        **({"customer_column": "who"} if evidence == "customers" else {}),
    )
    file = io.BytesIO(lines.to_csv(index=False).encode())
    parameters = kinds()["recommender"].parameters(per_item=50)
    dataset = read_dataset([("shop.csv", file)], options, LIMITS)
    table = run_job("recommender", parameters, RUN, dataset).table("rules")
    rules = all_rows(table, antecedent_contains="i00")
    if evidence == "customers":
        buyers = lines.who.where(lines.who != "", lines.order).groupby(lines.order).first()
        orders = lines.groupby("item").order.agg(set)
        for rule in rules:
            both = list(orders["i00"] & orders[rule["consequent"][0]])
            assert rule["customers"] == buyers[both].nunique()

    def answer(**fields):
        request = RecommendationRequest(baskets=[["i00"]], limit=50, measure=measure, **fields)
        recommender = Recommender(table, measure, min_customers=5)
        return json.loads(RecommendationAnswer(recommender, request).json())["results"][0]

    safe = [rule for rule in rules if rule[evidence] >= 5]
    assert 0 < len(safe) < len(rules)
    assert sorted((each["rule"] for each in answer()), key=str) == sorted(safe, key=str)
    assert "secret" not in [each["item"] for each in answer(fallback="popular")]
