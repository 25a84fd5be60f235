"""Wherever an answer has hints, `hint_details` has them as data, with a change that works."""

import json
from pathlib import Path

from tests.api.common import TEA
from tests.datasets.common import LONG, SALES, page, ready
from tests.store.snapshot import restore

STORED_BY_0_2_0 = Path(__file__).parents[1] / "store" / "format-2.jsonl"


def details(answer):
    """By code."""
    assert len(answer["hint_details"]) == len(answer["hints"])
    assert all(isinstance(sentence, str) for sentence in answer["hints"])
    return {detail["code"]: detail for detail in answer["hint_details"]}


def test_a_jobs_hint_has_a_change_that_gives_itemsets(service):
    job = service.mine(TEA, min_count=4)
    hint = details(job["result"])["threshold_too_high"]
    assert hint["values"] == {"best_support": 0.75, "best_count": 3}
    assert hint["change"] == {"min_count": 3}
    assert service.get(job)["result"] == job["result"]
    changed = service.mine(TEA, **hint["change"])["result"]
    assert (changed["itemsets"], details(changed)) == (2, {})


def test_a_data_sets_hint_has_its_values(service):
    with_a_blank = SALES + "3,2024-02-07,York,A1,Tea,1,\n"
    dataset = ready(service, with_a_blank, value_column="price", **LONG)
    assert details(dataset)["blank_money"] == {
        "code": "blank_money",
        "values": {"column": "price", "lines": 1},
        "change": None,
    }


def test_a_pages_hint_names_the_filter_and_the_nearest_value(service):
    dataset = ready(service, SALES, **LONG)
    [hint] = details(page(service, dataset, "transactions", where="shop!=Yorck")).values()
    assert hint["values"] == {"where": "shop!=Yorck", "nearest": ["York"]}
    assert details(page(service, dataset, "transactions", where="shop!=York")) == {}


def test_a_problem_has_a_way_out_that_works(service, client):
    job = service.mine("tea,jam\n" * 50, min_confidence=0.5)
    path = f"{job['links']['self']}/evaluations?wait=60"
    refused = client.post(path, json={})
    assert refused.status_code == 422
    [way_out] = refused.json()["hint_details"]
    assert way_out["code"] == refused.json()["code"]
    assert way_out["change"] == {"hold_out": 0.2, "dataset_id": None}
    assert client.post(path, json=way_out["change"]).json()["status"] == "succeeded"


def test_a_sentence_that_0_2_0_stored_has_details_with_the_code_other(start_service):
    service = start_service(workers=0)
    restore(service.redis, STORED_BY_0_2_0)
    job = service.get({"id": "packed"})
    assert details(job["result"]) == {}

    # No record in the sample has a hint, so one gets a bare sentence, as that release kept them.
    key = f"basketry:record:{job['id']}"
    record = json.loads(service.redis.get(key))
    assert "hint_details" not in record["result"]
    record["result"]["hints"] = ["Lower the thresholds."]
    service.redis.set(key, json.dumps(record))
    result = service.get(job)["result"]
    assert result["hints"] == ["Lower the thresholds."]
    assert result["hint_details"] == [{"code": "other", "values": {}, "change": None}]
