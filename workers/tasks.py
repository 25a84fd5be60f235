"""The function that RQ calls: it loads a task, runs it, and publishes its result or its error."""

import time
from contextlib import suppress
from contextvars import ContextVar

from app import logs
from app.store import Store, task_lifecycle
from app.store.bundles import Draft
from app.store.capacity import Share
from app.store.task_lifecycle import Claim
from basketry.errors import BasketryError, InternalError, LimitExceededError, SupersededError
from basketry.resources import Resources
from workers.runtime.cores import fair_threads
from workers.runtime.worker import Activity
from workers.steps import RedisStorage, do_step

# The store and the activity of the task process that this runs in.
process_context: ContextVar[tuple[Store, Activity]] = ContextVar("process_context")


def perform(task_id: str) -> None:
    """The function of every RQ job. Queued jobs name it, so it must stay here."""
    store, activity = process_context.get()
    threads = fair_threads(store)
    resources = Resources(
        threads, store.settings.max_itemsets, store.settings.max_rules, activity.report
    )
    with suppress(SupersededError):
        claim = task_lifecycle.claim(store, task_id)
        storage = RedisStorage(store, claim.record.owner)
        # After reading a file, run the job that waits for it, while the lines are still in memory.
        if next_claim := _run_task(claim, storage, resources):
            _run_task(next_claim, storage, resources)


def _run_task(claim: Claim, storage: RedisStorage, resources: Resources) -> Claim | None:
    """Runs the task and records its success or failure. Returns the task to run next, if any."""
    task, record = claim
    ids = {f"{record.type}_id": record.id, "task_id": task.id}
    logs.info("task started", **ids, kind=record.kind, step=task.step, attempt=task.attempt)
    started = time.perf_counter()
    try:
        with Draft(storage.store, task.id) as draft:
            draft.share = Share(record.owner, record.max_share)
            outcome = do_step(claim, storage, draft, resources)
            draft.finish()
            seconds = time.perf_counter() - started
            next_claim = task_lifecycle.publish(storage.store, claim, draft, outcome, seconds)
    except SupersededError:
        raise
    except BasketryError as error:
        failure = error
    except Exception as error:
        if _is_out_of_memory(error):
            failure = LimitExceededError(
                "The work asked for more memory than the worker may have. Raise the thresholds, "
                "set max_length, or send less data.",
                limit="BASKETRY_MAX_JOB_MEMORY_BYTES",
            )
            # A thread pool may still hold the work that it could not start, so end this process.
            process_context.get()[1].should_exit = True
        else:
            logs.unexpected_error(error, **ids)
            failure = InternalError(
                f"The worker met an unexpected error. Its log has more, under {record.id}."
            )
    else:
        logs.info("task done", **ids, seconds=round(seconds, 4))
        return next_claim
    task_lifecycle.fail(storage.store, task.id, failure)
    logs.info("task failed", **ids, code=failure.code)
    return None


def _is_out_of_memory(error: Exception) -> bool:
    # When there is no memory for a thread's stack, Python raises a plain RuntimeError.
    return isinstance(error, MemoryError) or error.args == ("can't start new thread",)
