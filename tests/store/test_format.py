from pathlib import Path

import pytest

from tests.api.common import delete_everything, keys_left
from tests.store.snapshot import restore

SNAPSHOTS = sorted(Path(__file__).parent.glob("format-*.jsonl"))


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda path: path.stem)
def test_what_an_earlier_release_stored_still_opens(start_service, snapshot):
    service = start_service(workers=0)
    restore(service.redis, snapshot)
    queued, failed, comparison, ladder, mined = service.client.get("/v1/jobs").json()["results"]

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
    delete_everything(service)
    assert keys_left(service) == []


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
