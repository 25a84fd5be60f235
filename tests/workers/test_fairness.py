"""No owner keeps another from the workers, the queue or the storage."""

from random import Random

import pytest

from app.settings import MIB
from harness.service import Caller, Service, eventually
from tests.api.common import (
    ENDLESS,
    TEA,
    busy_workers,
    cancel,
    delete_everything,
    dense,
    keys_left,
    metric,
    problem,
    queue,
    start_endless,
)

LIMITS = {"max_queue_length": 40, "max_storage_bytes": 24 * MIB, "max_owner_share": 0.75}
SHARING = {"quick_seconds": 0.3, "passing_seconds": 1, "threads": 1}
STORED = "basketry_owner_storage_bytes"


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with Service(folder, api_keys="greedy,modest", **LIMITS, **SHARING) as service:
        yield service


@pytest.fixture
def greedy(_shared):
    yield _shared
    delete_everything(_shared)
    eventually(lambda: not busy_workers(_shared) and not keys_left(_shared))
    assert metric(_shared, STORED) == 0


@pytest.fixture
def modest(greedy):
    caller = Caller(greedy.port, "modest")
    with caller.client:
        yield caller
        delete_everything(caller)


def test_a_tiny_job_passes_another_owners_thirty_ladders(greedy, modest):
    path = f"{greedy.upload(dense())['links']['self']}/ladder"
    ladders = [greedy.client.post(path, json={"seconds": 300}).json() for _ in range(30)]
    eventually(lambda: greedy.get(ladders[0])["status"] == "running")
    tiny = modest.mine(TEA, min_count=2)
    starts = filter(None, (greedy.get(ladder)["started_at"] for ladder in ladders))
    # One may have been taken just as the tiny job arrived.
    assert sum(tiny["created_at"] < start < tiny["started_at"] for start in starts) <= 1
    assert greedy.get(ladders[-1])["started_at"] is None


def test_owners_take_turns_and_each_keeps_its_own_order(greedy, modest):
    datasets = {caller: caller.upload(TEA) for caller in (greedy, modest)}
    greedy.workers[0].stop()
    callers = [greedy] * 4 + [modest] * 2
    jobs = [queue(caller, datasets[caller], min_count=2) for caller in callers]
    greedy.workers[0].start()
    ends = [caller.wait(job)["finished_at"] for caller, job in zip(callers, jobs, strict=True)]
    assert sorted(range(6), key=ends.__getitem__) == [0, 4, 1, 5, 2, 3]


def test_a_long_job_waits_for_only_one_of_another_owners(greedy, modest):
    dataset = greedy.upload(dense())
    first = start_endless(greedy, dataset)
    greedy_next = [queue(greedy, dataset, **ENDLESS) for _ in range(2)]
    eventually(lambda: metric(greedy, 'basketry_queue_depth{queue="long"}') == 2)
    waiting = queue(modest, dense(), **ENDLESS)
    eventually(lambda: metric(greedy, 'basketry_queue_depth{queue="long"}') == 3)
    cancel(greedy, first)
    eventually(lambda: modest.get(waiting)["status"] == "running")
    assert [greedy.get(job)["status"] for job in greedy_next] == ["queued", "queued"]


def test_one_owner_cannot_fill_the_queue(greedy, modest):
    dataset = greedy.upload(TEA)
    greedy.workers[0].stop()
    responses = [greedy.submit(dataset, wait=0, min_count=2) for _ in range(31)]
    others = modest.submit(TEA, wait=0)
    greedy.workers[0].start()
    assert [each.status_code for each in (responses[-2], others)] == [202, 202]
    assert "BASKETRY_MAX_OWNER_SHARE" in problem(responses[-1], 429, "queue_full")


def test_one_owner_cannot_fill_the_storage_with_uploads_or_results(greedy, modest):
    def names(seed, mebibytes):
        """Random, since what compresses well takes less room."""
        return Random(seed).randbytes(mebibytes * MIB // 2).hex("\n", 256)

    dataset = greedy.upload(names(0, 4))
    assert 4 * MIB < metric(greedy, STORED) < 5 * MIB
    # Each result has its own copy of the names.
    while (job := greedy.submit(dataset, min_count=1).json())["status"] == "succeeded":
        pass
    assert job["error"]["limit"] == "BASKETRY_MAX_OWNER_SHARE"
    refused = greedy.submit(names(1, 4))
    assert "BASKETRY_MAX_OWNER_SHARE" in problem(refused, 507, "storage_full")
    assert metric(greedy, STORED) < 0.75 * 24 * MIB
    assert metric(modest, STORED) == 0
    modest.mine(names(2, 1), min_count=1)
