"""How one worker shares itself among tasks, and lets go of them."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from rq.registry import StartedJobRegistry

from harness.service import Service, eventually
from tests.api.common import (
    ENDLESS,
    TEA,
    busy_workers,
    cancel,
    delete_everything,
    dense,
    keys_left,
    metric,
    queue,
    start_endless,
)

SHARING = {"quick_seconds": 0.3, "passing_seconds": 1}


@pytest.fixture(scope="module")
def _lone(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("lone"), threads=1, **SHARING) as service:
        yield service


@pytest.fixture
def lone(_lone):
    yield _lone
    delete_everything(_lone)
    eventually(lambda: not busy_workers(_lone) and not keys_left(_lone))
    eventually(lambda: len(psutil.Process(_lone.workers[0].pid).children()) == 1)


def test_a_short_job_passes_long_ones(lone):
    dataset = lone.upload(dense())
    first = start_endless(lone, dataset)
    later = [queue(lone, dataset, **ENDLESS) for _ in range(2)]
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    eventually(lambda: metric(lone, 'basketry_queue_depth{queue="long"}') == 2)
    assert [lone.get(job)["status"] for job in (first, *later)] == ["running", "queued", "queued"]

    cancel(lone, first)
    eventually(lambda: lone.get(later[0])["status"] == "running")
    assert lone.get(later[1])["status"] == "queued"


def test_a_default_ladder_and_a_tiny_split_job_pass_a_long_one(start_service):
    service = start_service()
    dataset = service.upload(dense())
    long = start_endless(service, dataset)
    assert service.mine(TEA, min_count=2, shards=2)["result"]["shards"] == 2
    ladder = service.client.post(f"{dataset['links']['self']}/ladder?wait=30").json()
    assert ladder["status"] == "succeeded"
    assert ladder["result"]["stopped_at_min_count"], "it did not use all of its time"
    assert service.get(long)["status"] == "running"


def test_the_shards_of_a_long_job_make_way_together(lone):
    split = start_endless(lone, lone.upload(dense()), shards=50)
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    assert lone.get(split)["status"] == "running"
    assert lone.log().count("it goes to the long queue") < 25


def test_a_process_beside_a_long_job_ends_when_it_has_nothing_to_do(lone):
    start_endless(lone, lone.upload(dense()))
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    eventually(lambda: len(psutil.Process(lone.workers[0].pid).children()) == 1)


def test_rq_shows_a_running_job_for_as_long_as_it_runs(start_service):
    service = start_service(lease_seconds=2)
    start_endless(service, service.upload(dense()))
    time.sleep(3)
    rq_info = [Path(sys.executable).with_name("rq"), "info", "--raw", "--url", service.redis_url]
    shown = subprocess.check_output(rq_info, text=True)
    assert "queue basketry-quick 0, 1 executing" in shown
    assert " busy " in shown
    started = StartedJobRegistry("basketry-quick", service.redis)
    [task_id] = started.get_job_ids()
    assert service.redis.hget(f"rq:job:{task_id}", "status") == b"started"


def test_rq_forgets_a_cancelled_job_before_its_lease_runs_out(start_service):
    service = start_service(lease_seconds=3600)
    job = start_endless(service, service.upload(dense()))
    started = StartedJobRegistry("basketry-quick", service.redis)
    assert started.get_job_ids(cleanup=False)
    cancel(service, job)
    eventually(lambda: not started.get_job_ids(cleanup=False))


@pytest.mark.parametrize("shards", [1, 4])
def test_cancelling_stops_the_kernel_and_every_shard(lone, shards):
    job = start_endless(lone, lone.upload(dense()), shards=shards)
    process = psutil.Process(lone.workers[0].pid).children()[0]
    spent = process.cpu_times().user
    eventually(lambda: process.cpu_times().user > spent + 0.2)
    cancel(lone, job)
    eventually(lambda: not process.is_running() and not busy_workers(lone))
    assert [key for key in keys_left(lone) if job["id"] in key] == [f"basketry:record:{job['id']}"]
    assert not lone.redis.keys("rq:job:*")


def test_an_idle_process_that_dies_costs_no_attempt(lone):
    [process] = psutil.Process(lone.workers[0].pid).children()
    process.kill()
    eventually(lambda: not process.is_running())
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    assert '"attempt": 2' not in lone.log()


def test_a_task_that_left_the_queue_for_no_worker_is_found(lone):
    lone.workers[0].stop()
    job = queue(lone, TEA, min_count=2)
    assert lone.redis.lpop("rq:queue:basketry-quick")
    lone.workers[0].start()
    assert lone.wait(job)["result"]["itemsets"] == 5


def test_the_two_queues_take_turns(lone):
    dataset = lone.upload(TEA)
    lone.workers[0].stop()
    jobs = [queue(lone, dataset, min_count=2) for _ in range(6)]
    for _ in range(3):
        assert lone.redis.lmove("rq:queue:basketry-quick", "rq:queue:basketry-long", dest="RIGHT")
    lone.workers[0].start()
    ends = [lone.wait(job)["finished_at"] for job in jobs]
    assert sorted(range(6), key=ends.__getitem__) == [0, 3, 1, 4, 2, 5]


def test_a_job_that_began_beside_another_does_not_pass_the_long_queue(lone):
    dataset = lone.upload(dense())
    first = start_endless(lone, dataset)
    older = queue(lone, dataset, **ENDLESS)
    eventually(lambda: metric(lone, 'basketry_queue_depth{queue="long"}'))
    newer = start_endless(lone, dataset)
    cancel(lone, first)
    eventually(lambda: lone.get(older)["status"] == "running")
    eventually(lambda: lone.get(newer)["status"] == "queued")
    assert lone.get(older)["status"] == "running"
