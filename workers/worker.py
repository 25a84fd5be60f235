"""The RQ worker: it takes tasks, watches the horses that run them, and outlasts Redis outages."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from types import FrameType
from typing import Any

from redis import RedisError
from rq import Queue, worker_registration
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.worker import BaseWorker, WorkerStatus

from app import logs
from app.domain.errors import LimitExceededError
from app.store import Store, tasks, upkeep
from app.store.bundles import Draft
from app.store.errors import SupersededError
from workers.cores import fair_threads, machine
from workers.horse import Horse

_TICK_SECONDS = 0.15
_UPKEEP_SECONDS = 0.9
_GRACE_SECONDS = 2


@contextmanager
def _unless_overtaken() -> Iterator[None]:
    """Whatever an outage keeps from being recorded is put right when the task's lease lapses."""
    try:
        yield
    except SupersededError:
        pass
    except RedisError as error:
        logs.warning("Redis did not answer", error=type(error).__name__)


@dataclass
class _Running:
    task_id: str
    horse: Horse
    started: float = field(default_factory=time.monotonic)
    seconds_before: float = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class Worker(BaseWorker):
    """Runs one task. Once that proves long, it also runs quick ones beside it, one at a time."""

    max_connection_wait_time = 1.0

    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self._spare: Horse | None = Horse(store.settings)
        self._unattended: set[str] = set()
        self._next_upkeep = 0.0
        self._stop_by = math.inf
        super().__init__(
            list(store.queues.values()), connection=store.redis, serializer=JSONSerializer
        )

    def execute_job(self, job: Job, queue: Queue) -> None:
        self.set_state(WorkerStatus.BUSY)
        running: list[_Running] = []
        with _unless_overtaken():
            running.append(self._start(job))
        while running:
            wait([each.horse.pipe for each in running], _TICK_SECONDS)
            running = [each for each in running if self._tend(each, beside=each is not running[0])]
            self.heartbeat()
            if len(running) == 1 and running[0].seconds > self._settings.quick_seconds:
                with _unless_overtaken():
                    running += self._start_quick_task()

    def _start(self, job: Job) -> _Running:
        threads = fair_threads(self._store)
        horse = self._spare if self._spare and self._spare.is_reusable else Horse(self._settings)
        self._spare = None
        with suppress(ConnectionError):
            horse.start(job, threads)
        return _Running(job.id, horse)

    def _start_quick_task(self) -> list[_Running]:
        if self._stop_requested:
            return []
        # RQ moves a task from a lone queue to a list of its own, which nothing here would empty.
        quick = [self._store.queues["quick"]] * 2
        taken = Queue.dequeue_any(quick, None, self.connection, serializer=JSONSerializer)
        return [self._start(taken[0])] if taken else []

    def _tend(self, running: _Running, *, beside: bool) -> bool:
        """Looks at a task. Returns whether it is still running."""
        task_id, horse = running.task_id, running.horse
        try:
            if horse.has_finished():
                self._keep_a_spare(horse)
                return False
        except (EOFError, ConnectionError):
            cause = horse.kill()
            logs.warning("work-horse died", task_id=task_id, cause=cause)
            with self._stopping(running):
                tasks.rerun(self._store, task_id, cause)
            return False

        if error := self._exceeded_limit(running):
            logs.info("task stopped", task_id=task_id, limit=error.extra["limit"])
            with self._stopping(running):
                tasks.fail(self._store, task_id, error)
            return False

        too_long = beside and running.seconds > self._settings.quick_seconds
        if too_long or time.monotonic() > self._stop_by:
            logs.info("task requeued", task_id=task_id)
            with self._stopping(running):
                tasks.requeue(self._store, task_id, as_long=too_long)
            return False

        try:
            with suppress(RedisError):
                record = tasks.renew(self._store, task_id, horse.progress).record
                running.seconds_before = record.seconds_spent
        except SupersededError:
            with self._stopping(running):
                return False
        return True

    @contextmanager
    def _stopping(self, running: _Running) -> Iterator[None]:
        """Kills the horse before the block records why, so that it can write no more."""
        running.horse.kill()
        with _unless_overtaken():
            Draft(self._store, running.task_id).discard()
            yield
        self._keep_a_spare(running.horse)

    def _keep_a_spare(self, freed: Horse) -> None:
        if self._spare is None and freed.is_reusable:
            self._spare = freed
            return
        freed.kill()
        self._spare = self._spare or Horse(self._settings)

    def _exceeded_limit(self, running: _Running) -> LimitExceededError | None:
        seconds, memory = self._settings.max_job_seconds, self._settings.max_job_memory_bytes
        if running.seconds_before + running.seconds > seconds:
            limit, what = "BASKETRY_MAX_JOB_SECONDS", f"took more than {seconds:g} s"
        elif running.horse.task_bytes > memory:
            limit, what = "BASKETRY_MAX_JOB_MEMORY_BYTES", f"needed more than {memory:,} bytes"
        else:
            return None
        stage = running.horse.progress.stage
        advice = "Send less data" if stage == "read" else "Raise the thresholds, set max_length"
        return LimitExceededError(
            f"The work {what}, which is {limit}, and was stopped at the stage {stage!r}. "
            f"{advice}, or raise the limit.",
            limit=limit,
        )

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
        with _unless_overtaken():
            self._announce()
            self._recover_lost_tasks()
            upkeep.remove_expired(self._store)
            for queue in self.queues:
                worker_registration.clean_worker_registry(queue)

    def _announce(self) -> None:
        # All of it, each time, because the hash expires during an outage.
        fields: dict[Any, Any] = {**self.serialize(), "machine": machine(), "state": self._state}
        with self.connection.pipeline() as pipeline:
            pipeline.hset(self.key, mapping=fields)
            super().heartbeat(self._settings.lease_seconds, pipeline)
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
        with _unless_overtaken():
            super().set_state(state, pipeline)

    def check_for_suspension(self, burst: bool) -> None:
        with _unless_overtaken():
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
        with _unless_overtaken():
            worker_registration.unregister(self)
            self.connection.delete(self.key)
