"""How one worker shares itself among tasks, and lets go of them."""

import psutil
import pytest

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


@pytest.fixture(scope="module")
def _lone(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("lone"), quick_seconds=0.4, threads=1) as service:
        yield service


@pytest.fixture
def lone(_lone):
    yield _lone
    delete_everything(_lone)
    eventually(lambda: not busy_workers(_lone) and not keys_left(_lone))


def test_a_short_job_passes_long_ones(lone):
    dataset = lone.upload(dense())
    first = start_endless(lone, dataset)
    later = [queue(lone, dataset, **ENDLESS) for _ in range(2)]
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    assert [lone.get(job)["status"] for job in (first, *later)] == ["running", "queued", "queued"]
    assert metric(lone, 'basketry_queue_depth{queue="long"}') == 2

    cancel(lone, first)
    eventually(lambda: lone.get(later[0])["status"] == "running")
    assert lone.get(later[1])["status"] == "queued"


@pytest.mark.parametrize("shards", [1, 4])
def test_cancelling_stops_the_kernel_and_every_shard(lone, shards):
    job = start_endless(lone, lone.upload(dense()), shards=shards)
    [horse] = psutil.Process(lone.workers[0].pid).children()
    spent = horse.cpu_times().user
    eventually(lambda: horse.cpu_times().user > spent + 0.2)
    cancel(lone, job)
    eventually(lambda: not horse.is_running() and not busy_workers(lone))
    assert [key for key in keys_left(lone) if job["id"] in key] == [f"basketry:record:{job['id']}"]
    assert not lone.redis.keys("rq:job:*")


def test_an_idle_horse_that_dies_costs_no_attempt(lone):
    [horse] = psutil.Process(lone.workers[0].pid).children()
    horse.kill()
    eventually(lambda: horse.status() == psutil.STATUS_ZOMBIE and horse.num_threads() == 1)
    assert lone.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    assert '"attempt": 2' not in lone.log()


def test_a_task_that_left_the_queue_for_no_worker_is_found(lone):
    lone.workers[0].stop()
    job = queue(lone, TEA, min_count=2)
    assert lone.redis.lpop("rq:queue:basketry-quick")
    lone.workers[0].start()
    assert lone.wait(job)["result"]["itemsets"] == 5


def test_a_flood_of_quick_jobs_does_not_starve_the_long_queue(lone):
    dataset = lone.upload(TEA)
    lone.workers[0].stop()
    sharded = queue(lone, dataset, min_count=2, shards=2)
    flood = [queue(lone, dataset, min_count=2) for _ in range(8)]
    lone.workers[0].start()
    assert lone.wait(sharded)["finished_at"] < lone.wait(flood[-1])["finished_at"]


def test_a_job_that_began_beside_another_does_not_pass_the_long_queue(lone):
    dataset = lone.upload(dense())
    first = start_endless(lone, dataset)
    older = queue(lone, dataset, **ENDLESS)
    eventually(lambda: metric(lone, 'basketry_queue_depth{queue="long"}'))
    newer = start_endless(lone, dataset)
    cancel(lone, first)
    eventually(lambda: lone.get(older)["status"] == "running")
    assert lone.get(newer)["status"] == "queued"
