"""The life of a task in its process: claim it, do its step, and publish what came of it."""

import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module

from app import logs
from app.domain.errors import BasketryError, InternalError, LimitExceededError, SupersededError
from app.domain.kinds import kinds
from app.domain.reading import Profile
from app.domain.summaries import Summary
from app.store import Store, arrays, tasks
from app.store.tasks import Claim, Outcome
from workers.kinds.context import Parts, TaskContext
from workers.kinds.overlap import remember_transactions
from workers.runtime.cores import fair_threads
from workers.runtime.worker import Activity

_WORK = {kind: import_module(f"workers.kinds.{kind}") for kind in ["dataset", *kinds()]}

# The store and the activity of the task process that this runs in.
process: ContextVar[tuple[Store, Activity]] = ContextVar("process")


def perform(task_id: str) -> None:
    """The function of every RQ job. Queued jobs name it, so it must stay here."""
    store, activity = process.get()
    threads = fair_threads(store, is_alone=activity.is_alone)
    with suppress(SupersededError):
        task = TaskContext(store, tasks.claim(store, task_id), threads, activity.report)
        if claim := _finish(task):
            _finish(handed_on(task, claim))


def handed_on(reading: TaskContext, claim: Claim) -> TaskContext:
    """The context of a job that follows the reading of its data set, in the same process."""
    task = TaskContext(reading.store, claim, reading.threads, reading.report)
    task.loaded, task.seconds = reading.loaded, reading.seconds
    return task


def _finish(task: TaskContext) -> Claim | None:
    """Ends the task one way or another. Returns the job that this worker was handed next."""
    attempt, record = task.claim
    ids = {f"{record.type}_id": record.id, "task_id": attempt.id}
    logs.info("task started", **ids, kind=record.kind, step=attempt.step, attempt=attempt.attempt)
    started = time.perf_counter()
    try:
        with task.draft:
            outcome = do_step(task)
            if "rules" in outcome.tables:
                outcome = replace(outcome, fingerprints=remember_transactions(task))
            task.draft.finish()
            seconds = time.perf_counter() - started
            handed_over = tasks.publish(task.store, task.claim, task.draft, outcome, seconds)
    except SupersededError:
        raise
    except BasketryError as error:
        failure = error
    except Exception as error:
        if _is_lack_of_memory(error):
            failure = LimitExceededError(
                "The work asked for more memory than the worker may have. Raise the thresholds, "
                "set max_length, or send less data.",
                limit="BASKETRY_MAX_JOB_MEMORY_BYTES",
            )
            # Work that found no thread is still queued in this process.
            process.get()[1].is_dismissed = True
        else:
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


def _is_lack_of_memory(error: Exception) -> bool:
    # Python has no class of error for a thread whose stack is refused.
    return isinstance(error, MemoryError) or error.args == ("can't start new thread",)


def do_step(task: TaskContext) -> Outcome:
    made = getattr(_WORK[task.record.kind], task.claim.task.step)(task)
    match made:
        case Profile():
            return Outcome(profile=made)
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
