"""The RQ worker of a task process, and the status that it shares with its supervisor."""

import ctypes
import time
from datetime import timedelta
from typing import Any, get_args

import psutil
from redis.client import Pipeline
from rq import Queue, SimpleWorker, worker_registration
from rq.exceptions import StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.registry import StartedJobRegistry
from rq.serializers import JSONSerializer
from rq.utils import now
from rq.worker import WorkerStatus

from app import logs
from app.records import Progress
from app.settings import MIB
from app.store import Store
from app.store.turns import FairQueue
from basketry.summaries import Stage
from workers.runtime.cores import machine_id

_STAGES: tuple[Stage, ...] = get_args(Stage)
# A process that has grown by more is replaced, which frees its memory.
_MAX_GROWTH_BYTES = 256 * MIB


class Activity(ctypes.Structure):
    """A task process's status. It is in shared memory, so reporting progress never blocks."""

    _fields_ = (
        # Empty between tasks. It is set last, so the other fields are valid whenever it is.
        ("task_id", ctypes.c_char * 64),
        ("execution_id", ctypes.c_char * 64),
        ("queue", ctypes.c_char * 64),
        ("started", ctypes.c_double),
        ("bytes_at_start", ctypes.c_int64),
        ("stage", ctypes.c_int),
        ("fraction", ctypes.c_double),
        # The supervisor sets this to have the process end when it has no task.
        ("should_exit", ctypes.c_bool),
    )

    @property
    def seconds(self) -> float:
        return float(time.monotonic() - self.started)

    @property
    def progress(self) -> Progress:
        return Progress(stage=_STAGES[self.stage], fraction=round(self.fraction, 3))

    def report(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = _STAGES.index(stage), fraction


class Worker(SimpleWorker):
    """Dequeues and runs tasks. It cannot send heartbeats during one, so the supervisor has a second
    instance with the same name, which keeps the worker and its job in RQ's registries.
    """

    def __init__(self, store: Store, name: str, queues: list[Queue], activity: Activity) -> None:
        super().__init__(
            queues,
            name,
            connection=store.redis,
            queue_class=FairQueue,
            serializer=JSONSerializer,
            # Failures are in Basketry's records, and not in RQ's registry.
            disable_default_exception_handler=True,
            # RQ then waits for a job for a second at a time.
            worker_ttl=1,
        )
        self._activity, self._lease_seconds = activity, store.settings.lease_seconds
        self._stats = psutil.Process()
        self._resident_bytes = self._initial_bytes = self._stats.memory_info().rss
        self.birth_date = self.last_heartbeat = now()

    def prepare_execution(self, job: Job) -> Execution:
        """Also does the work of `prepare_job_execution`, since each write waits for the disk."""
        with self.connection.pipeline() as pipeline:
            execution = Execution.create(job, self._lease_seconds, pipeline, self.name)
            job.prepare_for_execution(self.name, pipeline)
            self.set_state(WorkerStatus.BUSY, pipeline)
            pipeline.execute()
        return execution

    def set_state(self, state: str, pipeline: Pipeline | None = None) -> None:
        """RQ writes `idle` twice after each job, and again for each second without one."""
        if state != self.get_state():
            super().set_state(state, pipeline)

    def perform_job(self, job: Job, queue: Queue, execution: Execution) -> bool:
        activity = self._activity
        activity.report("read", 0)
        activity.started, activity.bytes_at_start = time.monotonic(), self._resident_bytes
        activity.execution_id, activity.queue = execution.id.encode(), queue.name.encode()
        activity.task_id = job.id.encode()
        return super().perform_job(job, queue, execution)

    def handle_execution_ended(self, job: Job, queue: Queue, heartbeat_ttl: int) -> None:
        self._activity.task_id, job.ended_at = b"", now()
        self._resident_bytes = self._stats.memory_info().rss

    def handle_job_success(
        self, job: Job, queue: Queue, started_job_registry: StartedJobRegistry, execution: Execution
    ) -> None:
        """RQ's version needs the job's key, which was deleted together with its task."""
        with self.connection.pipeline() as pipeline:
            self.cleanup_execution(job, pipeline, execution)
            self.increment_successful_job_count(pipeline)
            self.set_state(WorkerStatus.IDLE, pipeline)
            # RQ recreates the key if the task was cancelled just as it began.
            pipeline.delete(job.key)
            pipeline.execute()

    def handle_exception(self, job: Job, *exc_info: Any) -> None:
        # RQ would log the message, which may quote a user's data.
        logs.unexpected_error(exc_info[1], task_id=job.id)

    def run_maintenance_tasks(self) -> None:
        """RQ calls this each time before it waits for a job. Here the process may exit."""
        growth = self._resident_bytes - self._initial_bytes
        if self._activity.should_exit or growth > _MAX_GROWTH_BYTES:
            raise StopRequested

    def _skip(self, *_: object, **__: object) -> None:
        """The supervisor handles registration, heartbeats and stop signals."""

    bootstrap = heartbeat = request_stop = teardown = prepare_job_execution = _skip

    def refresh_registration(self, task: Activity | None) -> None:
        """Writes every field each time, because the key may have expired during an outage."""
        fields: dict[Any, Any] = self.serialize() | {"machine": machine_id()}
        with self.connection.pipeline() as pipeline:
            pipeline.hset(self.key, mapping=fields)
            pipeline.hsetnx(self.key, "state", "busy" if task else "idle")
            super().heartbeat(self._lease_seconds, pipeline)
            worker_registration.register(self, pipeline)
            if task:
                execution, job = self._execution(task)
                execution.heartbeat(job.started_job_registry, self._lease_seconds, pipeline)
            pipeline.execute()

    def unregister(self, task: Activity | None) -> None:
        with self.connection.pipeline() as pipeline:
            worker_registration.unregister(self, pipeline)
            if task:
                execution, job = self._execution(task)
                execution.delete(job, pipeline)
                pipeline.delete(job.key)
            pipeline.delete(self.key, self.executions_key)
            pipeline.execute()

    def _execution(self, task: Activity) -> tuple[Execution, Job]:
        job = Job(task.task_id.decode(), self.connection)
        job.origin = task.queue.decode()
        execution = Execution(task.execution_id.decode(), job.id, self.connection, self.name)
        execution.created_at -= timedelta(seconds=task.seconds)
        return execution, job
