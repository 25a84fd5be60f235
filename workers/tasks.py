"""The life of a task in its process: claim it, do its step, and publish what came of it."""

import time
from contextlib import suppress
from contextvars import ContextVar

from app import logs
from app.store import Store, tasks
from app.store.bundles import Draft
from app.store.tasks import Claim
from basketry.errors import BasketryError, InternalError, LimitExceededError, SupersededError
from basketry.resources import Run
from workers.runtime.cores import fair_threads
from workers.runtime.worker import Activity
from workers.steps import RedisStorage, do_step

# The store and the activity of the task process that this runs in.
process: ContextVar[tuple[Store, Activity]] = ContextVar("process")


def perform(task_id: str) -> None:
    """The function of every RQ job. Queued jobs name it, so it must stay here."""
    store, activity = process.get()
    threads = fair_threads(store, is_alone=activity.is_alone)
    run = Run(threads, store.settings.max_itemsets, store.settings.max_rules, activity.report)
    with suppress(SupersededError):
        claim = tasks.claim(store, task_id)
        storage = RedisStorage(store, claim.record.owner)
        # The process that has read a file goes on to the job that waits for it.
        if handed_over := _finish(claim, storage, run):
            _finish(handed_over, storage, run)


def _finish(claim: Claim, storage: RedisStorage, run: Run) -> Claim | None:
    """Ends the task one way or another. Returns the job that this worker was handed next."""
    attempt, record = claim
    ids = {f"{record.type}_id": record.id, "task_id": attempt.id}
    logs.info("task started", **ids, kind=record.kind, step=attempt.step, attempt=attempt.attempt)
    started = time.perf_counter()
    try:
        with Draft(storage.store, attempt.id) as draft:
            outcome = do_step(claim, storage, draft, run)
            draft.finish()
            seconds = time.perf_counter() - started
            handed_over = tasks.publish(storage.store, claim, draft, outcome, seconds)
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
    tasks.fail(storage.store, attempt.id, failure)
    logs.info("task failed", **ids, code=failure.code)
    return None


def _is_lack_of_memory(error: Exception) -> bool:
    # Python has no class of error for a thread whose stack is refused.
    return isinstance(error, MemoryError) or error.args == ("can't start new thread",)
