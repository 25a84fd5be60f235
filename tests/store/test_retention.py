from harness.service import eventually
from tests.api.common import TEA, cancel, dense, keys_left, metric, problem, start_endless


def test_retention_counts_from_the_last_use(start_service):
    service = start_service(retention_seconds=1.5)
    used, unused = (service.mine(TEA, min_confidence=0.5) for _ in range(2))

    def the_unused_has_gone():
        ask = {"baskets": [["tea"]]}
        assert service.client.post(f"{used['links']['self']}/recommendations", json=ask).is_success
        return service.client.get(unused["links"]["self"]).status_code == 404

    eventually(the_unused_has_gone)
    assert service.client.get(used["links"]["dataset"]).is_success
    eventually(lambda: not keys_left(service))


def test_a_use_soon_after_the_last_writes_nothing(service):
    job = service.mine(TEA)
    service.download(job, "itemsets.csv")
    assert service.get(job)["expires_at"] == job["expires_at"]


def test_everything_expires_but_a_data_set_outlives_its_jobs(start_service):
    service = start_service(retention_seconds=1.5)
    client = service.client
    dataset = service.upload(dense())
    running = start_endless(service, dataset)
    finished = service.mine(TEA, min_confidence=0.5)
    assert client.get(finished["links"]["dataset"]).json()["expires_at"] >= finished["expires_at"]
    client.post("/v1/jobs?wait=60", files={"file": b""}, headers={"Idempotency-Key": "a"})

    eventually(lambda: client.get("/v1/jobs").json()["total"] == 1)
    problem(client.get(finished["links"]["itemsets"]), 404, "not_found")
    assert client.get(dataset["links"]["self"]).json()["status"] == "ready"

    cancelled = cancel(service, running).json()
    assert client.get(dataset["links"]["self"]).json()["expires_at"] >= cancelled["expires_at"]
    eventually(lambda: not keys_left(service))

    for status in ("succeeded", "failed", "cancelled"):
        assert metric(service, f'basketry_ended_total{{kind="mining",status="{status}"}}') == 1
    assert metric(service, 'basketry_stage_seconds_sum{stage="mine"}') > 0
    assert metric(service, "basketry_storage_used_bytes") > 0
