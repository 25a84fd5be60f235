"""The parent of a worker's task processes. It restarts them, enforces limits and renews leases.

The main task process runs tasks of any length. While it is busy with a long one, extra processes
are started for the quick queue.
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
from app.store import Store, erasure, retention, suppress_redis_errors, task_lifecycle
from app.store.bundles import Draft
from app.store.worker_registry import forget_lost_workers
from basketry.errors import LimitExceededError, SupersededError
from basketry.jobs.description import new_id
from workers.runtime.process import KillReason, TaskProcess
from workers.runtime.worker import Activity

_TICK_SECONDS = 0.15
_LIMIT_CHECK_SECONDS = 0.05
_MAINTENANCE_SECONDS = 0.9
_GRACE_SECONDS = 2
# A task that ends sooner is never shown as running, which saves it a write.
_FIRST_RENEWAL_SECONDS = 0.05


class Supervisor:
    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self.name, self._process_numbers = new_id(), count()
        self._processes: list[TaskProcess] = []
        self._main_process: TaskProcess | None = None
        self._orphans: set[str] = set()
        self._next_maintenance, self._stop_deadline = 0.0, math.inf

    def run(self) -> None:
        """Runs until a stop signal. A write that fails in an outage is retried at the next tick."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request_stop)
        Thread(target=self._enforce_limits, daemon=True).start()
        while self._stop_deadline == math.inf or (
            self._processes and time.monotonic() < self._stop_deadline + _GRACE_SECONDS
        ):
            with suppress_redis_errors():
                self._tick()
            alive = [each.process for each in self._processes if each.process.is_alive()]
            wait([process.sentinel for process in alive], _TICK_SECONDS)
        with suppress_redis_errors():
            erasure.erase_now(self._store)

    def _request_stop(self, *_: object) -> None:
        self._stop_deadline = min(self._stop_deadline, time.monotonic() + _GRACE_SECONDS)

    def _tick(self) -> None:
        ended = [each for each in self._processes if not each.process.is_alive()]
        if self._stop_deadline < math.inf:
            self._stop_processes()
        elif not self._main_process or self._main_process in ended:
            # Before the old one is unregistered, so that the service is ready all along.
            self._main_process = self._start(["long", "quick"])
            self._main_process.worker.refresh_registration(None)
        else:
            self._balance_queues(self._main_process)
        for process in ended:
            self._handle_exit(process)
        for process in self._processes:
            if (task := process.task) and task.seconds > _FIRST_RENEWAL_SECONDS:
                self._renew_lease(process, task)
        if time.monotonic() > self._next_maintenance:
            self._next_maintenance = time.monotonic() + _MAINTENANCE_SECONDS
            self._run_maintenance()

    def _start(self, lanes: list[Lane]) -> TaskProcess:
        process = TaskProcess(self._store, f"{self.name}-{next(self._process_numbers)}", lanes)
        self._processes.append(process)
        self._next_maintenance = 0
        return process

    def _stop_processes(self) -> None:
        for process in self._processes:
            process.activity.should_exit = True
            if not process.task or time.monotonic() > self._stop_deadline:
                process.kill(KillReason(b"", "the worker is stopping"))

    def _balance_queues(self, main: TaskProcess) -> None:
        """Starts an extra process if long tasks block the quick queue, and stops it afterwards."""
        memory = 0
        for process in self._processes:
            if task := process.task:
                memory += process.task_bytes(task)
            if process is main:
                continue
            process.activity.should_exit |= not self._is_long(main)
            if task and process.job_seconds(task) > self._settings.passing_seconds:
                process.kill(
                    KillReason(task.task_id, "it goes to the long queue", to_long_queue=True)
                )
        is_blocked = all(map(self._is_long, self._processes)) and self._store.queues["quick"].count
        if is_blocked and memory < self._settings.max_job_memory_bytes:
            self._start(["quick"])

    def _is_long(self, process: TaskProcess) -> bool:
        task = process.task
        return bool(task and task.seconds > self._settings.quick_seconds)

    def _renew_lease(self, process: TaskProcess, task: Activity) -> None:
        # A finished task is removed too, so kill only if it was already missing a tick ago.
        if process.earlier_seconds.get(task.task_id, 0) is None:
            process.kill(KillReason(task.task_id, "it is no longer wanted"))
            return
        spent = None
        with suppress(SupersededError):
            spent = task_lifecycle.renew(
                self._store, task.task_id.decode(), task.progress, task.seconds
            )
        process.earlier_seconds = {task.task_id: spent}

    def _handle_exit(self, process: TaskProcess) -> None:
        """Retries, requeues or fails the task of a process that has exited."""
        reason, code = process.kill_reason, process.process.exitcode or 0
        cause = f"it got signal {-code}" if code < 0 else f"it exited with status {code}"
        if task := process.task:
            task_id = task.task_id.decode()
            with suppress(SupersededError):
                if not reason:
                    task_lifecycle.rerun(self._store, task_id, cause)
                elif reason.task_id != task.task_id:
                    task_lifecycle.requeue(self._store, task_id)
                elif reason.error:
                    task_lifecycle.fail(self._store, task_id, reason.error)
                else:
                    task_lifecycle.requeue(self._store, task_id, to_long_queue=reason.to_long_queue)
            description = reason.description if reason else cause
            logs.info("task stopped", task_id=task_id, reason=description)
            # The process may have written to its draft after the task was removed.
            Draft(self._store, task_id).discard()
        elif code > 0:
            # Avoid a tight restart loop, in case the next process fails in the same way.
            time.sleep(_MAINTENANCE_SECONDS)
        process.worker.unregister(task)
        self._processes.remove(process)

    def _run_maintenance(self) -> None:
        for process in self._processes:
            process.worker.refresh_registration(process.task)
        # A task must be orphaned at two checks in a row: a healthy one has no lease just after it
        # is dequeued, or just after an outage.
        before, self._orphans = self._orphans, set()
        self._orphans = task_lifecycle.find_orphans(self._store)
        for task_id in before & self._orphans:
            with suppress(SupersededError):
                task_lifecycle.rerun(self._store, task_id, "its worker stopped answering")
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
                    process.kill(KillReason(task.task_id, error.extra["limit"], error))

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
