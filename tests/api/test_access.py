import json

import pytest

from harness.service import Caller, Service, eventually
from tests.api.common import TEA, problem

KEYS = ("first-secret", "second-secret")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("keyed"), api_keys=",".join(KEYS)) as service:
        yield service


@pytest.fixture
def caller(keyed, request):
    caller = Caller(keyed.port, request.param)
    with caller.client:
        yield caller


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:8000"},
        {"Host": "[::1"},
        {"Origin": "http://example.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_foreign_requests_are_refused(client, headers):
    problem(client.get("/v1/jobs", headers=headers), 403, "foreign_request")


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_keys_the_own_page_may_call(client, host):
    assert client.get("/v1/jobs", headers={"Host": host, "Origin": f"http://{host}"}).is_success


@pytest.mark.parametrize("caller", [None, "wrong"], indirect=True)
def test_with_keys_only_probes_and_docs_are_open(caller):
    paths = caller.client.get("/openapi.json").json()["paths"]
    for path, operations in paths.items():
        for method in operations:
            response = caller.client.request(method, path)
            if path in ("/healthz", "/readyz"):
                assert response.is_success
            else:
                problem(response, 401, "unauthorized")
                assert response.headers["www-authenticate"] == "Bearer"


def test_with_keys_any_host_name_will_do(keyed):
    assert keyed.client.get("/v1/jobs", headers={"Host": "example.test"}).is_success


@pytest.mark.parametrize("caller", [KEYS[1]], indirect=True)
def test_each_key_sees_only_its_own(keyed, caller):
    job = keyed.mine(TEA, min_confidence=0.5)
    path = job["links"]["self"]
    own = caller.mine(TEA, min_confidence=0.5)
    for response in (
        *map(caller.client.get, job["links"].values()),
        caller.client.delete(path),
        caller.client.delete(job["links"]["dataset"]),
        caller.client.post(f"{path}/cancel"),
        caller.client.post(f"{path}/comparisons", json={"dataset_id": own["dataset_id"]}),
        caller.client.post(
            f"/v1/jobs/{own['id']}/comparisons", json={"dataset_id": job["dataset_id"]}
        ),
        caller.client.post(f"{job['links']['dataset']}/ladder"),
        caller.submit({"id": job["dataset_id"]}),
    ):
        problem(response, 404, "not_found")
    assert [each["id"] for each in caller.client.get("/v1/jobs").json()["results"]] == [own["id"]]

    same = {"files": {"file": TEA}, "headers": {"Idempotency-Key": "same"}}
    ids = {each.client.post("/v1/datasets", **same).json()["id"] for each in (keyed, caller)}
    assert len(ids) == 2


def test_logs_hold_ids_but_no_key_or_item(keyed):
    job = keyed.mine("saffron,truffle\nsaffron\n")
    keyed.failure("saffron,truffle\nsaffron\n", must_contain="safron")
    response = keyed.client.get(
        job["links"]["itemsets"], params={"contains": "saffron"}, headers={"X-Request-Id": "r-1"}
    )
    assert response.headers["x-request-id"] == "r-1"
    eventually(lambda: "r-1" in keyed.log())

    log = keyed.log()
    entries = [json.loads(line) for line in log.splitlines() if job["id"] in line]
    assert {entry["job_id"] for entry in entries} == {job["id"]}
    assert {entry["message"] for entry in entries} == {"request", "task started", "task done"}
    assert "r-1" in [entry.get("request_id") for entry in entries]
    assert not any(secret in log for secret in (*KEYS, "saffron", "truffle"))
    assert not any(KEYS[0].encode() in key for key in keyed.redis.scan_iter())
