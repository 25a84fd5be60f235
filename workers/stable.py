"""A worker's horses. Their tasks are watched from here, outside any kernel."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait

from redis import RedisError
from rq.job import Job

from app import logs
from app.domain.errors import LimitExceededError, SupersededError
from app.store import Store, tasks
from app.store.bundles import Draft
from workers.cores import fair_threads
from workers.horse import Horse

_TICK_SECONDS = 0.15


@contextmanager
def unless_overtaken() -> Iterator[None]:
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
    # Started beside a long task, and so on trial as a quick one.
    is_guest: bool
    started: float = field(default_factory=time.monotonic)
    seconds_before: float = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class Stable:
    """Runs one task. Once that proves long, there is room for a quick one beside it."""

    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self._spare: Horse | None = Horse(store.settings)
        self._running: list[_Running] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def has_room_beside(self) -> bool:
        return [self._is_long(each) and not each.is_guest for each in self._running] == [True]

    def start(self, job: Job) -> None:
        threads = fair_threads(self._store)
        horse = self._spare if self._spare and self._spare.is_reusable else Horse(self._settings)
        self._spare = None
        horse.start(job, threads)
        self._running.append(_Running(job.id, horse, is_guest=self.is_busy))

    def tend(self) -> None:
        """Waits a moment, or until a task ends, and then looks at each."""
        wait([running.horse.pipe for running in self._running], _TICK_SECONDS)
        for running in list(self._running):
            with unless_overtaken():
                self._look_at(running)

    def give_back(self) -> None:
        """Stops every task, for another worker to take."""
        for running in list(self._running):
            with unless_overtaken():
                self._stop(running, "the worker is stopping")
                tasks.requeue(self._store, running.task_id)

    def _is_long(self, running: _Running) -> bool:
        return running.seconds > self._settings.quick_seconds

    def _look_at(self, running: _Running) -> None:
        horse, task_id = running.horse, running.task_id
        if horse.pipe.poll():
            if horse.collect():
                self._release(running)
            else:
                cause = horse.kill()
                self._stop(running, cause)
                tasks.rerun(self._store, task_id, cause)
        elif error := self._exceeded_limit(running):
            self._stop(running, error.extra["limit"])
            tasks.fail(self._store, task_id, error)
        elif running.is_guest and self._is_long(running):
            self._settle_guest(running)
        else:
            try:
                record = tasks.renew(self._store, task_id, horse.progress)
                running.seconds_before = record.seconds_spent
            except SupersededError:
                self._stop(running, "it is no longer wanted")

    def _settle_guest(self, running: _Running) -> None:
        """A guest that proves long may stay only if that keeps no older long task waiting."""
        if len(self._running) == 1 and self._store.queues["long"].is_empty():
            running.is_guest = False
        else:
            self._stop(running, "it goes to the long queue")
            tasks.requeue(self._store, running.task_id, as_long=True)

    def _stop(self, running: _Running, reason: str) -> None:
        running.horse.kill()
        logs.info("task stopped", task_id=running.task_id, reason=reason)
        self._release(running)
        # The horse may have written to its draft after the task, and the draft with it, had gone.
        with suppress(RedisError):
            Draft(self._store, running.task_id).discard()

    def _release(self, running: _Running) -> None:
        self._running.remove(running)
        if self._spare is None and running.horse.is_reusable:
            self._spare = running.horse
        else:
            running.horse.kill()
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
