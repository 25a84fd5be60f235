import math
import random

import pytest

from basketry.kernels.constants import CHUNK_ROWS
from tests.api.common import problem
from tests.recommending.common import ask, suggested
from tests.results.conftest import random_baskets
from tests.store.snapshot import restore
from tests.store.test_format import SNAPSHOTS


@pytest.fixture(scope="module")
def small_job(service):
    return service.mine(random_baskets(1), min_count=3, min_confidence=0.3)


def brute_force(rules, basket, measure, limit):
    best = {}
    for rule in sorted(rules, key=lambda r: -math.inf if r[measure] is None else -r[measure]):
        if set(rule["antecedent"]) <= set(basket):
            for item in rule["consequent"]:
                if item not in basket:
                    best.setdefault(item, {"item": item, "score": rule[measure], "rule": rule})
    return list(best.values())[:limit]


@pytest.mark.parametrize(
    ("count", "measure"),
    [(1, "confidence"), (9, "lift"), (33, "leverage"), (64, "conviction"), (130, "support")],
)
def test_recommendations_match_brute_force(service, count, measure):
    rng = random.Random(count)
    job = service.mine(random_baskets(count), min_count=2, min_confidence=rng.choice([0.2, 0.5]))
    rules = service.rows(job, "rules", measures=measure)
    baskets = [
        ["a", "b"],
        *(rng.choices("abcdefgxy", k=rng.randint(0, 6)) for _ in range(1, count)),
    ]
    for limit in (1, 2, 10):
        expected = [brute_force(rules, basket, measure, limit) for basket in baskets]
        assert any(expected)
        answer = ask(service, job, baskets=baskets, limit=limit, measure=measure)
        assert answer.json() == {"results": expected}


def test_the_best_rule_may_be_in_any_chunk(either):
    service, items = either, "abcdefghijk"
    job = service.mine([items, *random_baskets(2, 400, items)], min_count=1, min_confidence=0)
    assert job["result"]["rules"] > 2 * CHUNK_ROWS
    baskets = [list("abcdefgh"), list("ak"), list("bcdefghij")]
    # A longer consequent never has the higher confidence, and comes later in a tie.
    rules = service.rows(job, "rules", max_consequent_length=1)
    expected = [brute_force(rules, basket, "confidence", 2) for basket in baskets]
    assert ask(service, job, baskets=baskets, limit=2).json() == {"results": expected}


def test_an_item_comes_once_and_never_from_the_basket(service):
    job = service.mine(["abz"] * 2, min_count=1, min_confidence=0.5)
    results = ask(service, job, baskets=[["a", " b "], ["unknown"], []]).json()["results"]
    assert [[(r["item"], r["score"]) for r in found] for found in results] == [[("z", 1)], [], []]


def test_json_is_understood_as_curl_d_sends_it(service, small_job):
    response = service.client.post(
        f"/v1/jobs/{small_job['id']}/recommendations",
        content='{"baskets": [["a"]]}',
        headers={"Content-Type": "application/x-www-form-urlencoded"},
    )
    assert response.json() == ask(service, small_job, baskets=[["a"]]).json()


def test_rules_kept_in_memory_go_with_their_job(service):
    job = service.mine(["ab"] * 2, min_count=1, min_confidence=0.5)
    assert ask(service, job, baskets=[["a"]]).json()["results"][0][0]["item"] == "b"
    service.client.delete(f"/v1/jobs/{job['id']}")
    assert ask(service, job, baskets=[["a"]]).status_code == 404


def test_no_rules_or_no_baskets_give_no_recommendations(service, small_job):
    no_rules = service.mine(["a", "b"], min_count=2, min_confidence=0.5)
    assert ask(service, no_rules, baskets=[["a"]]).json() == {"results": [[]]}
    assert ask(service, small_job, baskets=[]).json() == {"results": []}
    assert ask(service, service.mine(["ab"], min_count=1), baskets=[["a"]]).status_code == 409


@pytest.mark.parametrize(
    "request_body",
    [
        {"baskets": ["tea"]},
        {"baskets": [], "measure": "p_value"},
        {"baskets": [], "limit": 0},
        {"baskets": [], "exclude": "tea"},
        {"baskets": [], "fallback": "random"},
        {"basket": ["tea"]},
    ],
)
def test_a_bad_request_is_refused(service, small_job, request_body):
    refused = ask(service, small_job, **request_body)
    assert 'such as {"baskets": [[' in problem(refused, 422, "invalid_parameter")


def test_too_many_recommendations_at_once_are_refused(service):
    job = service.mine([[str(n)] for n in range(30)], min_count=1, min_confidence=0)
    response = ask(service, job, baskets=[[]] * 10_000, limit=30)
    assert response.status_code == 422
    assert "lower limit" in response.json()["detail"]


def test_items_may_be_sent_as_numbers(service):
    job = service.mine("1 2\n1 2\n3\n", min_count=2, min_confidence=1)
    [[offer]] = ask(service, job, baskets=[[1]]).json()["results"]
    assert offer["item"] == "2"


def test_a_missing_body_is_named(service):
    job = service.mine(["ab"], min_confidence=1)
    refused = service.client.post(f"/v1/jobs/{job['id']}/recommendations")
    assert "body is empty" in refused.json()["detail"]


def test_names_are_matched_as_the_data_set_was_read(service):
    baskets = [["Green Tea", "jam", "A1"]] * 2
    folded = service.mine(baskets, min_confidence=1)
    asked = ["green  tea", "GREEN TEA"], ["a1"]
    assert suggested(service, folded, *asked, exclude=["JAM"]) == [["A1"], []]
    exact = service.mine(baskets, min_confidence=1, names="exact")
    assert suggested(service, exact, ["green tea"], ["Green Tea"]) == [[], ["A1", "jam"]]


def test_others_take_the_places_of_excluded_items(service, small_job):
    [every] = suggested(service, small_job, ["a"], limit=7)
    out = [every[0], every[2], "a", "unknown"]
    assert suggested(service, small_job, ["a"], limit=2, exclude=out) == [[every[1], every[3]]]


def test_the_fallback_is_the_commonest_items_even_if_they_are_in_no_rule(service):
    baskets = [*["ab"] * 4, *["z"] * 9, *["y"] * 3, *["x"] * 2, *["w"] * 2, "v"]
    job = service.mine(baskets, min_count=4, min_confidence=0.5)
    [found] = ask(service, job, baskets=[["a"]], limit=3, fallback="popular").json()["results"]
    assert found[0]["rule"]["consequent"] == ["b"]
    assert found[1:] == [{"item": item, "score": 0, "rule": None} for item in "zy"]
    lists = suggested(service, job, [], ["y", "b"], limit=9, exclude=["z"], fallback="popular")
    assert lists == [list("abywxv"), list("awxv")]


def test_what_a_job_excluded_is_no_fallback(service):
    job = service.mine(["abz", "abz", "z"], min_confidence=0.5, exclude_items="z")
    assert suggested(service, job, [], fallback="popular") == [["a", "b"]]


def test_a_job_of_the_first_format_falls_back_on_the_items_in_its_rules(start_service):
    service = start_service(workers=0)
    restore(service.redis, SNAPSHOTS[0])
    mined = service.client.get("/v1/jobs").json()["results"][-1]
    assert suggested(service, mined, ["oat"], [], fallback="popular") == [["jam"], ["jam", "oat"]]


def test_a_long_answer_is_that_of_its_baskets_asked_in_small_requests(service, small_job):
    baskets = random_baskets(5, count=1500)
    request = {"limit": 4, "fallback": "popular"}
    parts = [
        ask(service, small_job, baskets=baskets[start : start + 25], **request).json()["results"]
        for start in range(0, len(baskets), 25)
    ]
    whole = ask(service, small_job, baskets=baskets, **request).json()["results"]
    assert whole == [found for part in parts for found in part]
