"""What RQ cannot do from inside a task process: stop a kernel, renew a lease, let short jobs pass.

The first process may run a task of any length. Others are started beside it for the quick queue.
"""

import math
import signal
import time
from contextlib import suppress
from itertools import count
from multiprocessing.connection import wait
from threading import Thread

from app import logs
from app.lanes import Lane
from app.store import Store, erasure, retention, server, tasks, unless_redis_fails
from app.store.bundles import Draft
from app.store.workers import forget_lost_workers
from basketry.errors import LimitExceededError, SupersededError
from basketry.jobs.description import new_id
from workers.runtime.cores import workers_here
from workers.runtime.process import Stop, TaskProcess
from workers.runtime.worker import Activity

_TICK_SECONDS = 0.15
_LIMIT_CHECK_SECONDS = 0.05
_UPKEEP_SECONDS = 0.9
_GRACE_SECONDS = 2
# A task that ends sooner is never shown as running, which saves it a write.
_UNSEEN_SECONDS = 0.05


class Supervisor:
    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self.name, self._numbers = new_id(), count()
        self._processes: list[TaskProcess] = []
        self._first: TaskProcess | None = None
        self._unattended: set[str] = set()
        self._next_upkeep, self._stop_by = 0.0, math.inf

    def run(self) -> None:
        """Until a signal. Whatever an outage keeps from being recorded is tried again."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._begin_to_stop)
        Thread(target=self._enforce_limits, daemon=True).start()
        while self._stop_by == math.inf or (
            self._processes and time.monotonic() < self._stop_by + _GRACE_SECONDS
        ):
            with unless_redis_fails():
                self._tick()
            alive = [each.process for each in self._processes if each.process.is_alive()]
            wait([process.sentinel for process in alive], _TICK_SECONDS)
        with unless_redis_fails():
            erasure.erase_now(self._store)

    def _begin_to_stop(self, *_: object) -> None:
        self._stop_by = min(self._stop_by, time.monotonic() + _GRACE_SECONDS)

    def _tick(self) -> None:
        ended = [each for each in self._processes if not each.process.is_alive()]
        if self._stop_by < math.inf:
            self._stop_processes()
        elif not self._first or self._first in ended:
            # Before the old one is unregistered, so that the service is ready all along.
            self._first = self._start(["long", "quick"])
            self._first.worker.keep_registered(None)
        else:
            self._share(self._first)
        for process in ended:
            self._settle(process)
        for process in self._processes:
            if (task := process.task) and task.seconds > _UNSEEN_SECONDS:
                self._renew(process, task)
        server.uncache_file(self._store)
        if time.monotonic() > self._next_upkeep:
            self._next_upkeep = time.monotonic() + _UPKEEP_SECONDS
            self._do_upkeep()

    def _start(self, lanes: list[Lane]) -> TaskProcess:
        process = TaskProcess(self._store, f"{self.name}-{next(self._numbers)}", lanes)
        self._processes.append(process)
        self._next_upkeep = 0
        return process

    def _stop_processes(self) -> None:
        for process in self._processes:
            process.activity.is_dismissed = True
            if not process.task or time.monotonic() > self._stop_by:
                process.kill(Stop(b"", "the worker is stopping"))

    def _share(self, first: TaskProcess) -> None:
        """Lets short jobs pass long ones."""
        memory = 0
        for process in self._processes:
            if task := process.task:
                memory += process.task_bytes(task)
            if process is first:
                continue
            process.activity.is_dismissed |= not self._is_long(first)
            if task and process.job_seconds(task) > self._settings.passing_seconds:
                process.kill(Stop(task.task_id, "it goes to the long queue", as_long=True))
        is_held_up = all(map(self._is_long, self._processes)) and self._store.queues["quick"].count
        if is_held_up and memory < self._settings.max_job_memory_bytes:
            self._start(["quick"])

    def _is_long(self, process: TaskProcess) -> bool:
        task = process.task
        return bool(task and task.seconds > self._settings.quick_seconds)

    def _renew(self, process: TaskProcess, task: Activity) -> None:
        # A task is also gone just after it has published, so its process gets a tick to say so.
        if process.seconds_before.get(task.task_id, 0) is None:
            process.kill(Stop(task.task_id, "it is no longer wanted"))
            return
        spent = None
        with suppress(SupersededError):
            spent = tasks.renew(self._store, task.task_id.decode(), task.progress, task.seconds)
        process.seconds_before = {task.task_id: spent}

    def _settle(self, process: TaskProcess) -> None:
        """Records what becomes of the task of a process that has ended."""
        stop, code = process.stop, process.process.exitcode or 0
        cause = f"it got signal {-code}" if code < 0 else f"it exited with status {code}"
        if task := process.task:
            task_id = task.task_id.decode()
            with suppress(SupersededError):
                if not stop:
                    tasks.rerun(self._store, task_id, cause)
                elif stop.task_id != task.task_id:
                    tasks.requeue(self._store, task_id)
                elif stop.error:
                    tasks.fail(self._store, task_id, stop.error)
                else:
                    tasks.requeue(self._store, task_id, as_long=stop.as_long)
            logs.info("task stopped", task_id=task_id, reason=stop.reason if stop else cause)
            # It may have written to its draft after the task, and the draft with it, had gone.
            Draft(self._store, task_id).discard()
        elif code > 0:
            # Its successor may fail as it did.
            time.sleep(_UPKEEP_SECONDS)
        process.worker.unregister(task)
        self._processes.remove(process)

    def _do_upkeep(self) -> None:
        is_alone = len(workers_here(self._store)) == 1
        for process in self._processes:
            process.worker.keep_registered(process.task)
            process.activity.is_alone = is_alone
        # One look could catch a task just taken, or a live worker's lease just after an outage.
        before, self._unattended = self._unattended, set()
        self._unattended = tasks.unattended(self._store)
        for task_id in before & self._unattended:
            with suppress(SupersededError):
                tasks.rerun(self._store, task_id, "its worker stopped answering")
                logs.warning("task recovered from a lost worker", task_id=task_id)
        forget_lost_workers(self._store)
        retention.remove_expired(self._store)
        erasure.erase_when_due(self._store)

    def _enforce_limits(self) -> None:
        """Runs in a thread of its own, so that a Redis that does not answer cannot hold it up."""
        while True:
            time.sleep(_LIMIT_CHECK_SECONDS)
            for process in list(self._processes):
                if (task := process.task) and (error := self._exceeded_limit(process, task)):
                    process.kill(Stop(task.task_id, error.extra["limit"], error))

    def _exceeded_limit(self, process: TaskProcess, task: Activity) -> LimitExceededError | None:
        seconds, memory = self._settings.max_job_seconds, self._settings.max_job_memory_bytes
        if process.job_seconds(task) > seconds:
            limit, what = "BASKETRY_MAX_JOB_SECONDS", f"took more than {seconds:g} s"
        elif process.task_bytes(task) > memory:
            limit, what = "BASKETRY_MAX_JOB_MEMORY_BYTES", f"needed more than {memory:,} bytes"
        else:
            return None
        stage = task.progress.stage
        advice = "Send less data" if stage == "read" else "Raise the thresholds, set max_length"
        return LimitExceededError(
            f"The work {what}, which is {limit}, and was stopped at the stage {stage!r}. "
            f"{advice}, or raise the limit.",
            limit=limit,
        )
