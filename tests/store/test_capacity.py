"""Limits on what the API accepts. No worker runs here, so all that is accepted stays queued."""

import socket
from random import Random
from select import select

import pytest

from app.settings import MIB, Settings
from app.store import Store, capacity, server
from harness.service import Service, eventually
from tests.api.common import TEA, cancel, delete_everything, keys_left, metric, problem, queue

# Random, since what compresses well takes less room.
_MIB_OF_TEXT = Random(1).randbytes(MIB // 2).hex()


@pytest.fixture(scope="module")
def _idle(tmp_path_factory):
    limits = {"max_queue_length": 5, "max_upload_bytes": 6 * MIB, "max_storage_bytes": 20 * MIB}
    with Service(tmp_path_factory.mktemp("idle"), workers=0, stall_seconds=1, **limits) as service:
        yield service


@pytest.fixture
def idle(_idle):
    yield _idle
    delete_everything(_idle)
    assert keys_left(_idle) == []


def test_a_full_queue_refuses_work_until_there_is_a_place(idle):
    jobs = [queue(idle, TEA) for _ in range(5)]
    assert metric(idle, 'basketry_queue_depth{queue="quick"}') == 5
    refused = idle.submit(TEA, wait=0)
    assert "BASKETRY_MAX_QUEUE_LENGTH" in problem(refused, 429, "queue_full")
    assert int(refused.headers["retry-after"]) > 0
    cancel(idle, jobs[0])
    idle.client.delete(jobs[0]["links"]["dataset"])
    queue(idle, TEA)


def test_an_upload_may_reach_its_limit_but_not_pass_it(idle):
    queue(idle, _MIB_OF_TEXT * 6)
    for too_large in (_MIB_OF_TEXT * 6 + "\n", _MIB_OF_TEXT * 30):
        refused = idle.submit(too_large, wait=0)
        assert "BASKETRY_MAX_UPLOAD_BYTES" in problem(refused, 413, "too_large")


def test_full_storage_refuses_work_and_evicts_nothing(idle):
    responses = [idle.submit(_MIB_OF_TEXT * 5, wait=0) for _ in range(5)]
    assert "BASKETRY_MAX_STORAGE_BYTES" in problem(responses[-1], 507, "storage_full")
    assert idle.get(responses[0].json())["status"] == "queued"
    delete_everything(idle)
    eventually(lambda: idle.submit(_MIB_OF_TEXT * 5, wait=0).status_code == 202)


def test_the_budget_stays_below_the_limit_of_redis_itself(idle):
    idle.redis.config_set("maxmemory", 10 * MIB)
    budget = metric(idle, "basketry_storage_budget_bytes")
    idle.redis.config_set("maxmemory", 0)
    assert budget == 8 * MIB


def test_the_budget_follows_the_memory_of_the_container_that_redis_shares(idle, monkeypatch):
    monkeypatch.setattr(capacity, "_USABLE_MEMORY_BYTES", 512 * MIB)
    store = Store(Settings(redis_url=idle.redis_url))
    with store.redis:
        assert capacity.storage_usage(store, server.status(store)).budget_bytes == 256 * MIB


def test_a_refused_upload_is_not_kept(idle):
    parts = [("file", ("a", _MIB_OF_TEXT * 3)), ("min_count", (None, "0"))]
    problem(idle.client.post("/v1/jobs", files=parts), 422, "invalid_parameter")
    assert keys_left(idle) == []


def _begin_upload(service):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=30)
    connection.sendall(
        b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5000000\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        + _MIB_OF_TEXT.encode()
        * 2
    )
    return connection


@pytest.mark.parametrize("trickle", [b"", b"1"])
def test_a_stalled_upload_is_refused_and_not_kept(idle, trickle):
    with _begin_upload(idle) as connection:
        eventually(lambda: keys_left(idle))
        eventually(lambda: select([connection], [], [], 0)[0] or connection.sendall(trickle))
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert keys_left(idle) == []


def test_an_abandoned_upload_is_not_kept(idle):
    with _begin_upload(idle):
        [draft] = eventually(lambda: keys_left(idle))
        # This is what removes it if the API is killed now.
        assert idle.redis.ttl(draft) > 0
    eventually(lambda: not keys_left(idle))


def test_lists_go_from_the_newest_page_by_page(idle):
    jobs = [queue(idle, TEA) for _ in range(5)]
    for kind, field in (("jobs", "id"), ("datasets", "dataset_id")):
        pages = [idle.client.get(f"/v1/{kind}", params={"limit": 2}).json()]
        while cursor := pages[-1]["next_cursor"]:
            query = {"limit": 2, "cursor": cursor}
            pages.append(idle.client.get(f"/v1/{kind}", params=query).json())
        assert [page["total"] for page in pages] == [5, 5, 5]
        listed = [record["id"] for page in pages for record in page["results"]]
        assert listed == [job[field] for job in reversed(jobs)]


def test_the_api_answers_503_while_redis_is_away(idle):
    job = queue(idle, TEA)
    idle.server.kill()
    for refused in (idle.submit(_MIB_OF_TEXT * 2), idle.client.get(job["links"]["self"])):
        problem(refused, 503, "unavailable")
        assert refused.headers["retry-after"] == "1"
    assert idle.client.get("/healthz").is_success
    idle.server.start()
    eventually(lambda: idle.client.get(job["links"]["self"]).is_success)
