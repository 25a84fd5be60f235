from harness.service import eventually
from tests.api.common import TEA, cancel, dense, keys_left, metric, problem, start_endless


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
