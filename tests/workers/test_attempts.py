import psutil
import pytest

from app.settings import Settings
from app.store import Store, keys, task_lifecycle
from harness.service import Service, eventually
from tests.api.common import TEA, delete_everything, dense, keys_left, metric, queue, start_endless


@pytest.fixture(scope="module")
def wary(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("wary"), lease_seconds=2, max_attempts=2) as service:
        yield service


def _attempts(service, job):
    return sum(job["id"] in line and "task started" in line for line in service.log().splitlines())


def test_a_job_that_keeps_killing_its_process_fails_with_the_reason(wary):
    worker = psutil.Process(wary.workers[0].pid)
    job = start_endless(wary, wary.upload(dense()))
    for attempt in (1, 2):
        eventually(lambda attempt=attempt: _attempts(wary, job) == attempt)
        worker.children()[0].kill()
    error = wary.wait(job)["error"]
    assert (error["code"], error["limit"]) == ("worker_died", "BASKETRY_MAX_ATTEMPTS")
    assert "signal 9" in error["detail"]
    assert wary.mine(TEA, min_count=2)["result"]["itemsets"] == 5


def test_an_attempt_that_wakes_after_its_rerun_publishes_nothing(wary):
    worker = psutil.Process(wary.workers[0].pid)
    dataset = wary.upload(dense())
    job = wary.client.post(f"{dataset['links']['self']}/ladder", json={"seconds": 1}).json()
    eventually(lambda: _attempts(wary, job))
    [process] = worker.children()
    worker.suspend()
    process.suspend()
    wary.add_worker()
    rerun = wary.wait(job)
    assert (rerun["status"], _attempts(wary, job)) == ("succeeded", 2)

    # Its worker stays frozen, so that nothing but the store can keep the process from publishing.
    process.resume()
    eventually(lambda: process.cpu_percent(0.2) == 0)
    worker.resume()
    assert wary.get(job) == rerun
    assert metric(wary, 'basketry_ended_total{kind="ladder",status="succeeded"}') == 1
    delete_everything(wary)
    eventually(lambda: not keys_left(wary))


def test_a_file_that_keeps_killing_its_reader_is_not_blamed_on_a_threshold(start_service):
    service = start_service(workers=0)
    job = queue(service, TEA)
    store = Store(Settings(redis_url=service.redis_url, max_attempts=1))
    with store.redis:
        [task_id] = store.redis.smembers(keys.TASKS)
        task_lifecycle.rerun(store, task_id.decode(), "it got signal 6")
    assert "The file may be damaged" in service.get(job)["error"]["detail"]
