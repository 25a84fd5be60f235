"""No request by a name gets a 404 while the name moves and its old target is deleted."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.api.common import problem


def put(service, name, record):
    return service.client.put(f"/v1/names/{name}", json={"id": record["id"]})


@pytest.mark.parametrize(
    ("kind", "endings"),
    [
        ("datasets", ["/items", "/transactions", "/transactions.csv", ""]),
        ("jobs", ["/rules", "/itemsets", "/report", "/rules.csv"]),
    ],
)
def test_reads_by_name_meet_no_gap(service, kind, endings):
    name, done = f"moving-{kind}", threading.Event()
    baskets = [[["tea", f"day {day}"]] for day in range(15)]
    targets = [
        service.mine(each, min_confidence=1) if kind == "jobs" else service.upload(each)
        for each in baskets
    ]
    put(service, name, targets[0])

    def call(ending):
        statuses = set()
        while not done.is_set():
            statuses.add(service.client.get(f"/v1/{kind}/{name}{ending}").status_code)
        return statuses

    with ThreadPoolExecutor(2 * len(endings)) as pool:
        callers = [pool.submit(call, ending) for ending in 2 * endings]
        try:
            for old, new in pairwise(targets):
                assert put(service, name, new).status_code == 200
                assert service.client.delete(old["links"]["self"]).status_code == 204
        finally:
            done.set()
    assert service.client.delete(f"/v1/names/{name}").status_code == 204
    assert [caller.result() for caller in callers] == [{200}] * len(callers)
    problem(service.client.get(f"/v1/{kind}/{name}{endings[0]}"), 404, "not_found")


def test_a_post_is_repeated_with_its_body_for_the_names_new_job(service):
    old, new = (service.mine([basket] * 3, min_confidence=1) for basket in ("ab", "ac"))
    later = service.upload(["ab", "ac"])
    put(service, "moving-source", old)

    def body():
        # The route looks the name up before it reads the body.
        yield b'{"limit": 3, '
        service.client.get("/v1/jobs/moving-source/rules")
        put(service, "moving-source", new)
        assert service.client.delete(old["links"]["self"]).status_code == 204
        yield f'"dataset_id": "{later["id"]}"}}'.encode()

    response = service.client.post(
        "/v1/jobs/moving-source/evaluations?wait=60",
        content=body(),
        headers={"Content-Type": "application/json"},
    )
    service.client.delete("/v1/names/moving-source")
    assert response.status_code == 202, response.text
    job = response.json()
    assert (job["source_job_id"], job["dataset_id"]) == (new["id"], later["id"])
    assert job["parameters"]["limit"] == 3
