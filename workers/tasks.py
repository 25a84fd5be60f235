"""The life of a task in its process: claim it, do its step, and publish what came of it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from app import logs
from app.domain.errors import BasketryError, InternalError, LimitExceededError, SupersededError
from app.domain.kinds import kinds
from app.domain.reading import Profile
from app.domain.summaries import Summary
from app.store import Store, arrays, tasks
from app.store.tasks import Claim, Outcome
from workers.kinds.context import Parts, TaskContext

_WORK = {kind: import_module(f"workers.kinds.{kind}") for kind in ["dataset", *kinds()]}


@dataclass(frozen=True)
class Bench:
    """What a worker lends to a task."""

    store: Store
    threads: int
    report: Callable[[str, float], None]


def perform(bench: Bench, task_id: str) -> None:
    """The function of every RQ job."""
    with suppress(SupersededError):
        task = TaskContext(
            bench.store, tasks.claim(bench.store, task_id), bench.threads, bench.report
        )
        if handed_over := _finish(task):
            job = TaskContext(bench.store, handed_over, bench.threads, bench.report)
            job.loaded, job.seconds = task.loaded, task.seconds
            _finish(job)


def _finish(task: TaskContext) -> Claim | None:
    """Ends the task one way or another. Returns the job that this worker was handed next."""
    attempt, record = task.claim
    ids = {f"{record.type}_id": record.id, "task_id": attempt.id}
    logs.info("task started", **ids, kind=record.kind, step=attempt.step, attempt=attempt.attempt)
    started = time.perf_counter()
    try:
        with task.draft:
            outcome = _outcome(task, getattr(_WORK[record.kind], attempt.step)(task))
            task.draft.require_room()
            seconds = time.perf_counter() - started
            handed_over = tasks.publish(task.store, task.claim, task.draft, outcome, seconds)
    except SupersededError:
        raise
    except BasketryError as error:
        failure = error
    except MemoryError:
        failure = LimitExceededError(
            "The work asked for more memory than the worker's host has. Raise the thresholds, "
            "set max_length, or send less data.",
            limit="BASKETRY_MAX_JOB_MEMORY_BYTES",
        )
    except Exception as error:
        logs.fault(error, **ids)
        failure = InternalError(
            f"The worker met an unexpected error. Its log has more, under {record.id}."
        )
    else:
        logs.info("task done", **ids, seconds=round(seconds, 4))
        return handed_over
    tasks.fail(task.store, attempt.id, failure)
    logs.info("task failed", **ids, code=failure.code)
    return None


def _outcome(task: TaskContext, made: Profile | Summary | Parts | arrays.Arrays) -> Outcome:
    match made:
        case Profile():
            return Outcome(profile=made, transactions=len(task.lines(task.record.id)))
        case Summary():
            for stage, seconds in task.seconds:
                setattr(made.seconds, stage, getattr(made.seconds, stage) + seconds)
            made.hints = [*made.hints, *task.hints]
            return Outcome(result=made, tables=task.tables)
        case Parts():
            count = 0
            for count, part in enumerate(made.inputs, 1):
                arrays.put_npz(task.draft, str(count - 1), part)
            return Outcome(parts=count)
    arrays.put_npz(task.draft, "output", made)
    return Outcome()
