"""A task process: a fork of the supervisor that runs an RQ worker, and can be killed at any time.

RQ's default worker forks for each job. Reusing one process saves each job the fork, the page faults
that follow it, and a new connection to Redis.
"""

import multiprocessing
import os
from typing import NamedTuple

import psutil
from rq import Queue
from rq.worker import DequeueStrategy

from app import logs
from app.lanes import Lane
from app.launch.children import die_with_parent
from app.store import Store
from basketry.errors import BasketryError
from workers import tasks
from workers.runtime.worker import Activity, Worker

_FORK = multiprocessing.get_context("fork")
_NICENESS = 5


class KillReason(NamedTuple):
    """Why a task's process was killed. Without an `error`, the task is queued again."""

    task_id: bytes
    description: str
    error: BasketryError | None = None
    to_long_queue: bool = False


class TaskProcess:
    def __init__(self, store: Store, name: str, lanes: list[Lane]) -> None:
        self._lanes = lanes
        self.activity = _FORK.RawValue(Activity)
        self.worker = Worker(store, name, self._queues(store), self.activity)
        self.kill_reason: KillReason | None = None
        # By the current task's id: the time that its job's earlier tasks took, or None if the task
        # has been removed from the store.
        self.earlier_seconds: dict[bytes, float | None] = {}
        self.process = _FORK.Process(target=self._work, args=(store, name))
        self.process.start()
        self._stats = psutil.Process(self.process.pid)
        self.worker.pid = self.process.pid

    @property
    def task(self) -> Activity | None:
        """A copy of its activity, if it has a task."""
        copy = Activity.from_buffer_copy(self.activity)
        return copy if copy.task_id else None

    def job_seconds(self, task: Activity) -> float:
        return (self.earlier_seconds.get(task.task_id) or 0) + task.seconds

    def task_bytes(self, task: Activity) -> int:
        """The growth in resident memory. Virtual size would mislead: most of it is never used."""
        try:
            return int(self._stats.memory_info().rss - task.bytes_at_start)
        except psutil.NoSuchProcess:
            return 0

    def kill(self, reason: KillReason) -> None:
        self.kill_reason = self.kill_reason or reason
        self.process.kill()

    def _queues(self, store: Store) -> list[Queue]:
        return [store.queues[lane] for lane in self._lanes]

    def _work(self, parent_store: Store, name: str) -> None:
        die_with_parent()
        # On a shared machine, the API and Redis get the CPU ahead of a search.
        os.nice(_NICENESS)
        try:
            store = Store(parent_store.settings, waits_out_outages=True)
            tasks.process_context.set((store, self.activity))
            worker = Worker(store, name, self._queues(store), self.activity)
            worker.work(
                # The queues take turns, so that a flood of quick tasks cannot starve the long ones.
                dequeue_strategy=DequeueStrategy.ROUND_ROBIN,
                # An extra process exits when idle, or it would take work from free workers.
                max_idle_time=None if "long" in self._lanes else 1,
            )
        except BaseException as error:
            logs.unexpected_error(error)
            os._exit(1)
        os._exit(0)
