"""The RQ worker: it takes tasks, does the upkeep, and outlasts Redis outages."""

import math
import time
from contextlib import suppress
from types import FrameType
from typing import Any

from rq import Queue, worker_registration
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.worker import BaseWorker, WorkerStatus

from app import logs
from app.domain.errors import SupersededError
from app.store import Store, erasure, retention, tasks, upkeep
from workers.cores import machine
from workers.stable import Stable, unless_overtaken

_UPKEEP_SECONDS = 0.9
_GRACE_SECONDS = 2


class Worker(BaseWorker):
    max_connection_wait_time = 1.0

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stable = Stable(store)
        self._unattended: set[str] = set()
        self._next_upkeep = 0.0
        self._stop_by = math.inf
        super().__init__(
            list(store.queues.values()), connection=store.redis, serializer=JSONSerializer
        )

    def execute_job(self, job: Job, queue: Queue) -> None:
        self.set_state(WorkerStatus.BUSY)
        with unless_overtaken():
            self._stable.start(job)
        while self._stable.is_busy:
            self._stable.tend()
            self.heartbeat()
            if time.monotonic() > self._stop_by:
                self._stable.give_back()
            elif self._stable.has_room_beside and not self._stop_requested:
                with unless_overtaken():
                    self._take_quick_task()

    def _take_quick_task(self) -> None:
        # From a lone queue RQ would move the task to a list that only its own upkeep empties.
        quick = [self._store.queues["quick"]] * 2
        if taken := Queue.dequeue_any(quick, None, self.connection, serializer=JSONSerializer):
            self._stable.start(taken[0])

    @property
    def dequeue_timeout(self) -> int:
        return 1

    @property
    def should_run_maintenance_tasks(self) -> bool:
        """RQ's would hold locks for minutes if killed. `heartbeat` does the upkeep, with none."""
        return False

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        self._stop_if_idle()
        if time.monotonic() < self._next_upkeep:
            return
        self._next_upkeep = time.monotonic() + _UPKEEP_SECONDS
        with unless_overtaken():
            self._announce()
            self._recover_lost_tasks()
            retention.remove_expired(self._store)
            erasure.erase_when_due(self._store)
            for queue in self.queues:
                worker_registration.clean_worker_registry(queue)

    def _announce(self) -> None:
        # All of it, each time, because the hash expires during an outage.
        fields: dict[Any, Any] = {**self.serialize(), "machine": machine(), "state": self._state}
        with self.connection.pipeline() as pipeline:
            pipeline.hset(self.key, mapping=fields)
            super().heartbeat(self._store.settings.lease_seconds, pipeline)
            worker_registration.register(self, pipeline)
            pipeline.execute()

    def _recover_lost_tasks(self) -> None:
        # One look could catch a task just taken, or a live worker's lease just after an outage.
        before, self._unattended = self._unattended, set()
        self._unattended = upkeep.unattended_tasks(self._store)
        for task_id in before & self._unattended:
            with suppress(SupersededError):
                tasks.rerun(self._store, task_id, "its worker stopped answering")
                logs.warning("task recovered from a lost worker", task_id=task_id)

    def set_state(self, state: str, pipeline: Any = None) -> None:
        with unless_overtaken():
            super().set_state(state, pipeline)

    def check_for_suspension(self, burst: bool) -> None:
        with unless_overtaken():
            super().check_for_suspension(burst)

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        if self._stop_requested:
            return
        self._stop_requested = True
        self._stop_by = time.monotonic() + _GRACE_SECONDS
        self._stop_if_idle()

    def _stop_if_idle(self) -> None:
        if self._stop_requested and self.get_state() != WorkerStatus.BUSY:
            raise StopRequested

    def teardown(self) -> None:
        with unless_overtaken():
            worker_registration.unregister(self)
            self.connection.delete(self.key)
