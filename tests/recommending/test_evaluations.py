import json
from collections import Counter
from functools import partial

import pytest
from scipy import stats

from basketry.recommending.evaluating import mcnemar_p_value
from harness.recommending import puzzles
from tests.api.common import problem
from tests.datasets.common import ready
from tests.recommending.common import build, evaluate, shopping, suggested


def accuracy(lists, hidden, items):
    places = [found.index(it) + 1 for found, it in zip(lists, hidden, strict=True) if it in found]
    return {
        "baskets": len(hidden),
        "hit_rate": len(places) / len(hidden),
        "mrr": sum(1 / place for place in places) / len(hidden),
        "coverage": len({item for found in lists for item in found}) / len(items),
    }


def as_lines(baskets, first=0):
    """A long table, with a hundred baskets a day."""
    rows = [(number, item) for number, basket in enumerate(baskets, first) for item in basket]
    return "order,day,item\n" + "".join(f"{n},{n // 100},{item}\n" for n, item in rows)


@pytest.mark.parametrize(
    ("thresholds", "request_fields"),
    [
        (None, {}),
        (None, {"limit": 3, "measure": "lift"}),
        ({"min_count": 25, "min_confidence": 0.4}, {"limit": 4}),
        ({"min_count": 3, "min_confidence": 0.1}, {"limit": 1, "measure": "leverage"}),
    ],
)
def test_an_evaluation_is_a_plain_loop_over_recommendations(service, thresholds, request_fields):
    earlier, later = shopping(1), shopping(2, count=120, items=30)
    job = service.mine(earlier, **thresholds) if thresholds else build(service, earlier)
    result = evaluate(service, job, dataset_id=service.upload(later)["id"], **request_fields)

    request = {"limit": 10} | request_fields
    rests, hidden = zip(*puzzles(later), strict=True)
    lists = [suggested(service, job, rest, fallback="popular", **request)[0] for rest in rests]
    counts = Counter(item for basket in earlier for item in basket)
    expected = accuracy(lists, hidden, counts)
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert 0 < result["hit_rate"] < 1

    commonest = sorted(counts, key=lambda item: (-counts[item], item))
    hits = [item in found for item, found in zip(hidden, lists, strict=True)]
    lists = [[item for item in commonest if item not in rest][: request["limit"]] for rest in rests]
    assert result["popular"] == pytest.approx(accuracy(lists, hidden, counts))
    gains = [hit - (it in found) for hit, it, found in zip(hits, hidden, lists, strict=True)]
    p_value = 2 * stats.binom.cdf(gains.count(-1), sum(map(abs, gains)), 0.5)
    assert result["beats_popular"] == (sum(gains) > 0 and p_value <= 0.05)
    answered = sum(map(bool, suggested(service, job, *rests, **request)))
    assert result["answered"] == answered / len(rests)


def test_the_baskets_that_made_the_rules_are_left_out(service):
    baskets, options = (
        shopping(3, count=400),
        {"transaction_column": "order", "item_column": "item"},
    )
    base = ready(service, as_lines(baskets[:300]), **options)
    whole = ready(service, as_lines(baskets[300:], 300), base=base)
    on_base, on_a_part = build(service, base), build(service, whole, where=["day<3"])

    results = [evaluate(service, on_base, dataset_id=whole["id"]), evaluate(service, on_a_part)]
    rests, hidden = zip(*puzzles(baskets, skipped=300), strict=True)
    lists = suggested(service, on_base, *rests, limit=10, fallback="popular")
    for result in results:
        assert (result["left_out"], result["baskets"]) == (300, len(hidden))
        assert result["mrr"] == pytest.approx(accuracy(lists, hidden, "?")["mrr"])
    overlapping = evaluate(service, on_a_part, where=["day>=2"])
    assert (overlapping["left_out"], overlapping["baskets"]) == (100, len(hidden))


def test_an_evaluation_with_nothing_to_try_says_why(service):
    job = build(service, ["ab", "abc"])
    refused = service.client.post(f"/v1/jobs/{job['id']}/evaluations")
    assert "made the rules" in problem(refused, 422, "invalid_parameter")
    own = job["dataset_id"]
    assert "made the rules" in evaluate(service, job, "failed", dataset_id=own)["detail"]
    for baskets, cause in [(["a", "b"], "holds two items"), (["xy"], "shares no item")]:
        other = service.upload(baskets)["id"]
        assert cause in evaluate(service, job, "failed", dataset_id=other)["detail"]
    without_rules = service.mine(["ab"], min_count=1)
    response = service.client.post(f"/v1/jobs/{without_rules['id']}/evaluations")
    problem(response, 409, "result_not_available")


@pytest.mark.parametrize(("times", "is_clear"), [(4, False), (5, False), (6, True)])
def test_a_gain_over_popularity_is_clear_only_in_enough_baskets(service, times, is_clear):
    job = build(service, ["ab", *["c"] * 9])
    result = evaluate(service, job, dataset_id=service.upload(["ab"] * times)["id"], limit=1)
    assert (result["hit_rate"], result["beats_popular"]) == (1, is_clear)


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (1, 1), (9, 2), (3, 40), (50_400, 49_600)])
def test_mcnemar_s_test_is_exact(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert mcnemar_p_value(wins, losses) == pytest.approx(expected)


def test_a_weighted_basket_counts_in_the_rates_but_is_one_trial(service):
    job = build(service, ["ab", *["c"] * 9])
    rows = "order,item,times\n1,a,30\n1,b,30\n2,x,10\n2,y,10\n3,a,5\n"
    later = ready(
        service, rows, transaction_column="order", item_column="item", weight_column="times"
    )
    result = evaluate(service, job, dataset_id=later["id"], limit=1)
    figures = [result[name] for name in ("transactions", "baskets", "too_small", "hit_rate")]
    assert figures == [45, 40, 5, 0.75]
    assert not result["beats_popular"]


def test_hints_tell_when_the_figures_should_not_be_trusted(service):
    job = build(service, ["ab", *["c"] * 9, *["d"] * 9])
    later = service.upload(json.dumps([["a", "c"], ["b", "d"], ["a", "new"]] * 20))
    hints = " ".join(evaluate(service, job, dataset_id=later["id"], limit=1)["hints"])
    for told in ("Only 60 baskets", "than popularity alone", "unknown to the job"):
        assert told in hints


@pytest.mark.parametrize("thresholds", [None, {"min_count": 5, "min_confidence": 0.2, "shards": 2}])
def test_holding_out_is_making_the_rules_again_without_those_baskets(service, thresholds):
    dataset = ready(service, as_lines(shopping(4)), transaction_column="order", item_column="item")
    make = partial(service.mine, **thresholds) if thresholds else partial(build, service)
    whole, earlier = make(dataset), make(dataset, where=["day<2"])
    jobs = service.client.get("/v1/jobs", params={"dataset_id": dataset["id"]}).json()["total"]

    held = evaluate(service, whole, where=["day>=2"], hold_out=1)
    apart = evaluate(service, earlier, where=["day>=2"])
    assert held["learnt_from"] == 200
    assert all(held[name] == apart[name] for name in ("baskets", "mrr", "coverage", "popular"))
    listed = service.client.get("/v1/jobs", params={"dataset_id": dataset["id"]}).json()
    assert listed["total"] == jobs + 2


def test_a_share_of_the_jobs_own_baskets_is_held_out(service):
    # No pair is in two baskets, so only a basket that had made the rules could be a hit.
    pairs = [[f"a{number}", f"b{number}"] for number in range(300)]
    dataset = ready(service, as_lines(pairs), transaction_column="order", item_column="item")
    job = build(service, dataset, where=["day<2"])
    result = evaluate(service, job, hold_out="25%")
    assert [result[name] for name in ("baskets", "learnt_from", "hit_rate")] == [50, 150, 0]
    assert "No basket is left" in evaluate(service, job, "failed", hold_out=1)["detail"]
    fields = {"hold_out": 0.5, "dataset_id": dataset["id"]}
    refused = service.client.post(f"/v1/jobs/{job['id']}/evaluations", json=fields)
    assert "Leave out dataset_id" in problem(refused, 422, "invalid_parameter")


def test_a_hold_out_counts_as_left_out_only_what_made_the_rules(service):
    dataset = ready(service, as_lines(["ab"] * 300), transaction_column="order", item_column="item")
    job = build(service, dataset, where=["day<1"])
    own = evaluate(service, job, hold_out=0.07)
    assert [own[name] for name in ("baskets", "left_out", "learnt_from")] == [7, 93, 93]
    later = evaluate(service, job, hold_out=0.5, where=["day>=1"])
    assert [later[name] for name in ("baskets", "left_out", "learnt_from")] == [100, 0, 100]


def test_a_hold_out_that_leaves_no_rules_says_so(service):
    job = service.mine(["ab"] * 10, min_count=10, min_confidence=0.5)
    assert "makes no rules" in evaluate(service, job, "failed", hold_out=0.2)["detail"]
