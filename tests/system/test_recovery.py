"""Real processes are killed under running jobs, and every job still ends with the right result."""

import hashlib
import time
from contextlib import suppress

import psutil
import pytest

from harness import data
from harness.service import ENDED, Service, eventually

STAGES = ["queued", "read", "mine", "rules", "store"]
PARAMETERS = {"min_count": 12, "min_confidence": 0}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Large enough for every stage to take a while."""
    path = tmp_path_factory.mktemp("recovery") / "baskets.dat"
    data.write_fimi(data.generate("sparse", seed=1), path)
    return path


@pytest.fixture(scope="module")
def running_service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("recovery"), lease_seconds=2, max_attempts=10) as service:
        yield service


@pytest.fixture(scope="module")
def right_result(running_service, file):
    return digest(running_service, running_service.mine(file, **PARAMETERS))


def digest(service, job):
    assert service.wait(job)["status"] == "succeeded", service.get(job)
    tables = [service.download(job, name) for name in ("itemsets.csv", "rules.parquet")]
    return hashlib.sha256(b"".join(tables)).hexdigest()


def task_processes(service):
    return psutil.Process(service.workers[0].pid).children()


def signal_each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


def hold(service, file, **fields):
    """Submits a job while the task process is suspended."""
    signal_each(eventually(lambda: task_processes(service)), psutil.Process.suspend)
    return service.submit(file, wait=0, **PARAMETERS, **fields).json()


def creep_to(service, job, stage, tasks_started=0):
    """Lets the task process run in short bursts, and leaves it suspended once the job is that far.

    Progress is reported only a few times a second, which a stage at full speed may not last.
    """

    def burst():
        signal_each(task_processes(service), psutil.Process.resume)
        time.sleep(0.005)
        signal_each(task_processes(service), psutil.Process.suspend)
        time.sleep(0.02)
        if count_tasks(service) < tasks_started:
            return False
        now = service.get(job)
        assert now["status"] not in ENDED, "the job ended before it could be caught"
        if now["progress"]["stage"] == STAGES[-2]:
            # The last stage must not pass between two reports.
            time.sleep(0.15)
        return STAGES.index(now["progress"]["stage"]) >= STAGES.index(stage)

    eventually(burst, seconds=120)


def kill(service, victim):
    if victim == "task":
        signal_each(task_processes(service), psutil.Process.kill)
        return
    child = {"worker": service.workers[0], "api": service.api, "redis": service.server}[victim]
    child.kill()
    if victim == "redis":
        assert service.client.get("/v1/jobs").status_code == 503
    child.start()
    service.wait_until_ready()


def count_tasks(service):
    return service.log().count('"task started"')


def assert_no_unfinished_work(service):
    kinds = {key.split(b":")[1] for key in service.redis.scan_iter("basketry:*")}
    assert not kinds & {b"draft", b"task", b"lease"}


@pytest.mark.parametrize("victim", ["task", "worker", "api", "redis"])
def test_a_job_survives_a_kill_at_each_stage(running_service, file, right_result, victim):
    service = running_service
    job = hold(service, file)
    tasks_started = 0
    for stage in STAGES[1:]:
        creep_to(service, job, stage, tasks_started)
        assert service.client.get(f"/v1/jobs/{job['id']}/rules").status_code == 409
        tasks_started = count_tasks(service) + (victim in ("task", "worker"))
        kill(service, victim)
    signal_each(task_processes(service), psutil.Process.resume)
    assert digest(service, job) == right_result
    assert_no_unfinished_work(service)


def test_a_sharded_job_survives_the_death_of_a_shards_worker(running_service, file, right_result):
    service = running_service
    job = hold(service, file, shards=5)
    # Reading, splitting, and the first three shards.
    creep_to(service, job, "mine", tasks_started=count_tasks(service) + 5)
    kill(service, "worker")
    assert digest(service, job) == right_result
    assert '"step": "part", "attempt": 2' in service.log()
    assert_no_unfinished_work(service)


def test_sigterm_hands_running_work_back(running_service, file, right_result):
    service, worker = running_service, running_service.workers[0]
    job = hold(service, file)
    creep_to(service, job, "mine")
    worker.stop()
    assert worker.process.returncode == 0
    assert service.get(job)["status"] == "queued"
    worker.start()
    assert digest(service, job) == right_result
