import math
import random

import pytest

from tests.results.conftest import random_baskets


def ask(service, job, **request):
    return service.client.post(f"/v1/jobs/{job['id']}/recommendations", json=request)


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


def test_the_best_rule_may_be_in_any_chunk(service, large_job):
    basket = list("abcdefghi")
    # A longer consequent never has the higher confidence, and comes later in a tie.
    rules = service.rows(large_job, "rules", max_consequent_length=1)
    answer = ask(service, large_job, baskets=[basket], limit=2)
    assert answer.json() == {"results": [brute_force(rules, basket, "confidence", 2)]}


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
    assert ask(service, service.mine(["ab"]), baskets=[["a"]]).status_code == 409


@pytest.mark.parametrize(
    "request_body",
    [{"baskets": ["tea"]}, {"baskets": [], "measure": "p_value"}, {"baskets": [], "limit": 0}],
)
def test_a_bad_request_is_refused(service, small_job, request_body):
    assert ask(service, small_job, **request_body).status_code == 422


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
