"""A task process: a fork of the warm supervisor, which runs an RQ worker and may be killed at will.

RQ's own forking worker makes a process for each job. Keeping one takes the fork, the page faults
that follow it and the connection to Redis out of every small job's time.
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
from workers.runtime.warmup import run_sample_job
from workers.runtime.worker import Activity, Worker

_FORK = multiprocessing.get_context("fork")
_NICENESS = 5


class Stop(NamedTuple):
    """Why a task's process was killed. Without an `error`, the task is queued again."""

    task_id: bytes
    reason: str
    error: BasketryError | None = None
    as_long: bool = False


class TaskProcess:
    def __init__(self, store: Store, name: str, lanes: list[Lane]) -> None:
        self._lanes = lanes
        self.activity = _FORK.RawValue(Activity)
        self.worker = Worker(store, name, self._queues(store), self.activity)
        self.stop: Stop | None = None
        # What the store last said of its task: the time that the job's earlier tasks took, or
        # None if the task is no longer wanted.
        self.seconds_before: dict[bytes, float | None] = {}
        self.process = _FORK.Process(target=self._work, args=(store, name))
        self.process.start()
        self._usage = psutil.Process(self.process.pid)
        self.worker.pid = self.process.pid

    @property
    def task(self) -> Activity | None:
        """A copy of its activity, if it has a task."""
        copy = Activity.from_buffer_copy(self.activity)
        return copy if copy.task_id else None

    def job_seconds(self, task: Activity) -> float:
        return (self.seconds_before.get(task.task_id) or 0) + task.seconds

    def task_bytes(self, task: Activity) -> int:
        """Resident memory. The miners reserve far more address space than they touch."""
        try:
            return int(self._usage.memory_info().rss - task.bytes_at_start)
        except psutil.NoSuchProcess:
            return 0

    def kill(self, stop: Stop) -> None:
        self.stop = self.stop or stop
        self.process.kill()

    def _queues(self, store: Store) -> list[Queue]:
        return [store.queues[lane] for lane in self._lanes]

    def _work(self, supervisors: Store, name: str) -> None:
        die_with_parent()
        # Where they share cores, the API and Redis answer ahead of a search.
        os.nice(_NICENESS)
        try:
            store = Store(supervisors.settings, patient=True)
            tasks.process.set((store, self.activity))
            if all(queue.is_empty() for queue in self._queues(store)):
                run_sample_job()
            worker = Worker(store, name, self._queues(store), self.activity)
            worker.work(
                # The queues take turns, so that a flood of quick tasks cannot starve the long ones.
                dequeue_strategy=DequeueStrategy.ROUND_ROBIN,
                # Beside a long task it would take work from workers that are free.
                max_idle_time=None if "long" in self._lanes else 1,
            )
        except BaseException as error:
            logs.fault(error)
            os._exit(1)
        os._exit(0)
