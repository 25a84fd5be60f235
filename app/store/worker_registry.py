"""The live workers. RQ's registry lists each task process, under the name `WORKER-NUMBER`."""

import time
from typing import NamedTuple

from rq.worker_registration import clean_worker_registry, get_keys

from app.store import Store


class WorkerState(NamedTuple):
    machine: str
    busy: bool


def live_workers(store: Store) -> list[WorkerState]:
    """RQ lists a killed process for a while, but its hash expires with its lease."""
    names = list(get_keys(queue=store.queues["quick"]))
    with store.redis.pipeline(transaction=False) as pipeline:
        for name in names:
            pipeline.hmget(name, ["machine", "state"])
        found = pipeline.execute()
    workers: dict[str, WorkerState] = {}
    for name, (machine, state) in zip(names, found, strict=True):
        worker = name.rpartition("-")[0]
        if machine and (worker not in workers or state == b"busy"):
            workers[worker] = WorkerState(machine.decode(), state == b"busy")
    return list(workers.values())


def forget_lost_workers(store: Store) -> None:
    """RQ's own maintenance would also fail their jobs, and hold a lock for minutes if killed."""
    for queue in store.queues.values():
        clean_worker_registry(queue)
        lapsed = time.time() - store.settings.lease_seconds
        store.redis.zremrangebyscore(queue.started_job_registry.key, 0, lapsed)
