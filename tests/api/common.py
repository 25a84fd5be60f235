"""Data and checks that the tests of the API, the store and the workers share."""

import random

from harness.service import eventually

TEA = "tea,jam\ntea,jam,oat\ntea\noat,jam\n"
UNKNOWN_ID = "0" * 32
# No itemset this long is frequent in `dense()`, but only a search without end can tell.
ENDLESS = {"min_count": 20, "min_length": 14}
_LASTING_KEYS = (
    *(f"basketry:{name}" for name in ("erasure", "metrics", "turns", "usage")),
    *("rq:queues", "rq:worker"),
)


def dense(baskets=2000, items=300, seed=1):
    """Random baskets that each hold half of the items."""
    rng = random.Random(seed)
    rows = (rng.sample(range(items), items // 2) for _ in range(baskets))
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def problem(response, status, code):
    """Checks that the response is this problem, and returns its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert (document["status"], document["code"]) == (status, code), document
    return document["detail"]


def queue(service, source, **fields):
    response = service.submit(source, wait=0, **fields)
    assert response.status_code == 202, response.text
    return response.json()


def start_endless(service, dataset, **fields):
    job = queue(service, dataset, **ENDLESS, **fields)
    eventually(lambda: service.get(job)["progress"]["stage"] == "mine")
    return job


def cancel(service, job):
    return service.client.post(f"/v1/jobs/{job['id']}/cancel")


def delete_everything(service):
    for kind in ("jobs", "datasets"):
        for record in service.client.get(f"/v1/{kind}", params={"limit": 1000}).json()["results"]:
            assert service.client.delete(record["links"]["self"]).status_code == 204


def keys_left(service):
    """The keys that a service with no jobs or data sets should not have."""
    names = (key.decode() for key in service.redis.scan_iter())
    return [name for name in names if not name.startswith(_LASTING_KEYS)]


def metric(service, name):
    lines = service.client.get("/metrics").text.splitlines()
    return next(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"{name} "))


def busy_workers(service):
    return metric(service, 'basketry_workers{state="busy"}')


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def make_key(service, maker=None, **fields):
    response = service.client.post("/v1/keys", json=fields, headers=bearer(maker))
    assert response.status_code == 201, response.text
    return response.json()
