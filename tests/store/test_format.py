import json
from pathlib import Path

import pytest

from tests.api.common import delete_everything, keys_left
from tests.datasets.common import CATALOG, LONG, SALES, baskets, page, ready
from tests.recommending.common import build
from tests.store.snapshot import (
    LATER_SALES,
    MEANINGS,
    WIDE,
    make_appended_dataset,
    make_personal_recommender,
    restore,
)

SNAPSHOTS = sorted(Path(__file__).parent.glob("format-*.jsonl"))


def assert_same_receipts(service, *datasets):
    old, new = (page(service, each, "transactions", columns=["day", "aisle"]) for each in datasets)
    assert old == new


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda path: path.stem)
def test_what_an_earlier_release_stored_still_opens(start_service, snapshot):
    service = start_service(workers=0)
    restore(service.redis, snapshot)
    queued, failed, comparison, ladder, mined, *_ = service.client.get("/v1/jobs").json()["results"]

    assert mined["parameters"]["min_support"] == 0.5
    assert service.itemsets(mined) == {
        frozenset(["jam"]): 3,
        frozenset(["tea"]): 3,
        frozenset(["oat"]): 2,
        frozenset(["jam", "oat"]): 2,
        frozenset(["jam", "tea"]): 2,
    }
    [rule] = service.rows(mined, "rules")
    assert (rule["antecedent"], rule["consequent"], rule["confidence"]) == (["oat"], ["jam"], 1)
    assert service.client.get(mined["links"]["report"]).is_success
    assert service.rows(comparison, "rules")[0]["other_count"] == 1
    assert ladder["result"]["rungs"][-1]["itemsets"] == 7
    assert failed["error"]["nearest"] == ["tea"]

    service.add_worker()
    service.wait_until_ready()
    assert service.wait(queued)["result"]["itemsets"] == 2
    again = service.mine({"id": mined["dataset_id"]}, min_support=0.5)
    assert service.itemsets(again) == service.itemsets(mined)
    old = service.client.get(mined["links"]["dataset"]).json()
    longer = ready(service, "jam,kale\n", base=ready(service, "tea,oat\n", base=old))
    added = [items for _, items in baskets(service, longer)]
    assert added == [
        *(items for _, items in baskets(service, old)),
        ["oat", "tea"],
        ["jam", "kale"],
    ]
    for name in "packed", "recommender", "personal", "appended":
        service.client.delete(f"/v1/names/{name}")
    delete_everything(service)
    assert keys_left(service) == []


@pytest.mark.parametrize("snapshot", SNAPSHOTS[1:], ids=lambda path: path.stem)
def test_stored_columns_money_names_and_packed_sets_still_open(start_service, snapshot):
    service = start_service()
    restore(service.redis, snapshot)
    assert service.itemsets({"id": "packed"}) == service.itemsets(service.mine(WIDE, min_count=1))
    stored = service.get({"id": "recommender"})
    fresh = ready(service, SALES, catalog=CATALOG, **LONG, **MEANINGS)
    rules = service.rows(stored, "rules")
    assert rules == service.rows(build(service, fresh), "rules")
    assert {"antecedent_labels", "value"} <= set(rules[0])
    datasets = [service.client.get(stored["links"]["dataset"]).json(), fresh]
    assert_same_receipts(service, *datasets)
    assert_same_receipts(service, *(ready(service, LATER_SALES, base=each) for each in datasets))


@pytest.mark.parametrize("snapshot", SNAPSHOTS[2:], ids=lambda path: path.stem)
def test_stored_customers_lookups_hints_and_appends_still_open(start_service, snapshot):
    service = start_service()
    restore(service.redis, snapshot)

    def answers(job):
        dataset = service.client.get(job["links"]["dataset"]).json()
        asked = {"baskets": [[]], "customer": "c1"}
        offers = service.client.post(f"/v1/jobs/{job['id']}/recommendations", json=asked)
        receipts = page(service, dataset, "transactions", where="price>1", columns="band")
        hints = [hint["code"] for hint in dataset["hint_details"]]
        return offers.raise_for_status().json(), receipts, hints

    stored = service.get({"id": "personal"})
    assert answers(stored) == answers(make_personal_recommender(service))
    compared = service.client.post(
        f"/v1/jobs/{stored['id']}/comparisons?wait=60", json={"segment_by": "band"}
    )
    assert compared.json()["result"]["shared_transactions"] == 3
    appended = service.client.get("/v1/datasets/appended").json()
    assert_same_receipts(service, appended, make_appended_dataset(service))


def test_findings_of_format_2_were_against_independent_items(start_service):
    service = start_service(workers=0)
    restore(service.redis, SNAPSHOTS[1])
    key = f"basketry:record:{service.get({'id': 'packed'})['id']}"
    record = json.loads(service.redis.get(key))
    record["parameters"]["top_rules"] = 10
    service.redis.set(key, json.dumps(record, separators=(",", ":")))
    assert service.get({"id": "packed"})["parameters"]["chance"] == "independent"


def test_a_task_that_was_running_in_format_1_is_carried_out(start_service):
    service = start_service(workers=0)
    restore(service.redis, SNAPSHOTS[0])
    task = f"basketry:task:{service.redis.lpop('rq:queue:basketry-quick').decode()}"
    stored = service.redis.get(task)
    assert b'"claimed":false' in stored
    service.redis.set(task, stored.replace(b'"claimed":false', b'"claimed":true'))
    service.add_worker()
    running = service.client.get("/v1/jobs").json()["results"][0]
    assert service.wait(running)["result"]["itemsets"] == 2
