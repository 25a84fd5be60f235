"""The life of a task, the same for every step: claim it, renew its lease, then publish or fail.

Each change first reads the task, and raises SupersededError if it has been removed. This fencing
keeps an old attempt from writing over a newer one.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

from app.records import FORMAT, Dataset, Job, Problem, Progress, Task
from app.store import Store, block_users, keys, turns
from app.store.bundles import Draft
from app.store.finding import parse
from app.store.lifecycle import (
    copy_dataset_fields,
    drop_unfinished_work,
    end,
    set_running,
    waiting_dependents,
)
from app.store.transaction import Transaction, atomic
from basketry.data.profile import Profile
from basketry.errors import BasketryError, SupersededError, WorkerDiedError
from basketry.jobs.description import new_id
from basketry.summaries import Summary

PART_INPUTS = "parts"


class Claim(NamedTuple):
    """A task that a worker has taken, and the record that it works for."""

    task: Task
    record: Job | Dataset


@dataclass(frozen=True)
class Outcome:
    """What a task made besides its draft: a profile, a result or parts to run. Empty for a part."""

    profile: Profile | None = None
    result: Summary | None = None
    tables: dict[str, list[int]] = field(default_factory=dict)
    parts: int = 0
    # For a job with rules: its data set's fingerprints, unless those are stored already.
    fingerprints: Draft | None = None
    # For a data set: the blocks of its base that it uses.
    shared_blocks: list[block_users.Block] = field(default_factory=list)


def part_output_name(part: int) -> str:
    return f"part-{part}"


def _load(tx: Transaction, task_id: str) -> Claim:
    task = tx.task(task_id)
    if task and (record := tx.record(task.record_id)) and task_id in record.tasks:
        return Claim(task, record)
    raise SupersededError


def claim(store: Store, task_id: str) -> Claim:
    """RQ gives a task to one worker only, so this need not write anything."""
    if stored := cast(bytes | None, store.redis.get(keys.task(task_id))):
        task = Task.model_validate_json(stored)
        if record := parse(store.redis.get(keys.record(task.record_id))):
            return Claim(task, record)
    raise SupersededError


def _mark_started(tx: Transaction, task_id: str, seconds: float) -> Claim:
    """Loads a task that started `seconds` ago, and marks it as started if that is not yet done."""
    task, record = _load(tx, task_id)
    if not task.started:
        task.started = True
        tx.save_task(task)
        turns.note_turn(tx.writes, tx.store.queues[task.lane], record.owner)
        if task.step == "work":
            set_running(tx, record, running=True, seconds=seconds)
    return Claim(task, record)


@atomic
def renew(tx: Transaction, task_id: str, progress: Progress, seconds: float) -> float:
    """Renews the lease and saves the progress. Returns the time that earlier tasks took."""
    task, record = _mark_started(tx, task_id, seconds)
    tx.writes.set(keys.lease(task.id), "", ex=tx.settings.lease_seconds)
    if seconds > tx.settings.passing_seconds:
        # A long task is its owner's turn for as long as it runs, whichever queue it came from.
        turns.note_turn(tx.writes, tx.store.queues["long"], record.owner)
    if task.step == "part":
        # Coarse, since all the parts write to the one record.
        record.tasks[task.id] = round(progress.fraction, 1) if progress.stage == "mine" else 0
        _update_progress_from_parts(record)
    elif task.step != "join" or progress.stage in ("rules", "store"):
        record.progress = progress
    return record.seconds_spent


def _update_progress_from_parts(record: Job | Dataset) -> None:
    left = sum(1 - fraction for fraction in record.tasks.values())
    record.progress = Progress(stage="mine", fraction=round(1 - left / record.parts, 3))


@atomic
def publish(
    tx: Transaction, claimed: Claim, draft: Draft, outcome: Outcome, seconds: float
) -> Claim | None:
    """Makes a task's work visible, and queues what comes next.

    After reading a data set, returns a claim on the first job that waits for it, which the same
    worker then runs on the lines that it has in memory.
    """
    task, record = claimed
    related = [*record.needs, *record.dependents[:1]]
    needed = [keys.task(task.id), *map(keys.record, [record.id, *related])]
    tx.read(("HLEN", draft.key), *(("GET", key) for key in needed))
    task, record = _mark_started(tx, task.id, seconds)
    # An earlier try committed just before the connection broke, and passed the task to a job.
    if record.id != claimed.record.id:
        raise SupersededError
    record.seconds_spent += seconds
    if isinstance(record, Dataset):
        tx.attach(record, "baskets", draft)
        record.format, record.profile = FORMAT, outcome.profile
        record.root_id = record.root_id or record.id
        block_users.share(tx, record, outcome.shared_blocks)
        return _finish_dataset(tx, task, record)

    if outcome.result:
        if draft.pieces:
            tx.attach(record, "result", draft)
        if "rules" in outcome.tables:
            tx.share_fingerprints(record, outcome.fingerprints)
        record.format, record.result, record.tables = FORMAT, outcome.result, outcome.tables
        record.progress = Progress(stage="store", fraction=1)
        end(tx, record, "succeeded")
        return None

    _publish_split_step(tx, task, record, draft, outcome)
    return None


def _publish_split_step(
    tx: Transaction, task: Task, job: Job, draft: Draft, outcome: Outcome
) -> None:
    """Stores the parts' inputs and queues them, or stores one part's output."""
    lane = "long" if job.seconds_spent > tx.settings.passing_seconds else task.lane
    if outcome.parts:
        tx.attach(job, PART_INPUTS, draft)
        drop_unfinished_work(tx, job, PART_INPUTS)
        job.parts = outcome.parts
        for part in range(job.parts):
            tx.enqueue(job, Task(record_id=job.id, step="part", part=part, lane=lane))
    else:
        tx.attach(job, part_output_name(task.part), draft)
        tx.drop_task(job, task.id)
        if lane != task.lane:
            _move_to_long_queue(tx, job)
    _update_progress_from_parts(job)
    # RQ's job dependencies are not used: the join would wait for ever for a cancelled part.
    if not job.tasks:
        tx.enqueue(job, Task(record_id=job.id, step="join", lane=lane), at_front=True)


def _finish_dataset(tx: Transaction, task: Task, dataset: Dataset) -> Claim | None:
    next_claim = None
    jobs = (record for record in waiting_dependents(tx, dataset) if isinstance(record, Job))
    if job := next(jobs, None):
        copy_dataset_fields(job, dataset)
        job.tasks[task.id] = dataset.tasks.pop(task.id)
        next_claim = Claim(task.model_copy(update={"record_id": job.id}), job)
        tx.save_task(next_claim.task)
    end(tx, dataset, "succeeded")
    return next_claim


@atomic
def fail(tx: Transaction, task_id: str, error: BasketryError) -> None:
    end(tx, _mark_started(tx, task_id, 0).record, "failed", Problem.of(error))


@atomic
def requeue(tx: Transaction, task_id: str, *, to_long_queue: bool = False) -> None:
    """Queues a task again that was stopped on purpose. This does not count as an attempt."""
    task, record = _load(tx, task_id)
    _replace(tx, task, record, {"lane": "long"} if to_long_queue else {})
    if to_long_queue:
        _move_to_long_queue(tx, record)


def _move_to_long_queue(tx: Transaction, record: Job | Dataset) -> None:
    """Once a job has proved long, its waiting parts must not hold up short jobs."""
    tx.read(*(("GET", keys.task(task_id)) for task_id in record.tasks))
    for task in filter(None, map(tx.task, list(record.tasks))):
        if task.lane == "quick" and not task.started:
            _replace(tx, task, record, {"lane": "long"})


@atomic
def rerun(tx: Transaction, task_id: str, cause: str) -> None:
    """Tries a task again after its process died, unless that has happened too often."""
    task, record = _load(tx, task_id)
    if task.attempt < tx.settings.max_attempts:
        _replace(tx, task, record, {"attempt": task.attempt + 1})
        return
    advice = (
        "The file may be damaged, so save it again or as CSV; or the workers need more memory."
        if isinstance(record, Dataset)
        else "If the machine ran out of memory, raise the threshold or give the workers more."
    )
    error = WorkerDiedError(
        f"The work was started {task.attempt} times, which is BASKETRY_MAX_ATTEMPTS, and its "
        f"process died each time; the last time, {cause}. {advice}",
        limit="BASKETRY_MAX_ATTEMPTS",
    )
    end(tx, record, "failed", Problem.of(error))


def find_orphans(store: Store) -> set[str]:
    """The tasks that are in no queue and have no lease.

    This also covers a worker killed just as it took a task, which RQ's registries would miss.
    """
    with store.redis.pipeline() as pipeline:
        pipeline.smembers(keys.TASKS)
        for queue in store.queues.values():
            pipeline.lrange(queue.key, 0, -1)
        all_ids, *queued = pipeline.execute()
    taken = [task_id.decode() for task_id in set(all_ids).difference(*queued)]
    leases = cast(list[object], store.redis.mget(map(keys.lease, taken))) if taken else []
    return {task_id for task_id, lease in zip(taken, leases, strict=True) if lease is None}


def _replace(
    tx: Transaction, task: Task, record: Job | Dataset, changes: dict[str, object]
) -> None:
    successor = task.model_copy(update={"id": new_id(), "started": False, **changes})
    tx.drop_task(record, task.id)
    # It goes to the front, unless it changes queue.
    tx.enqueue(record, successor, at_front=successor.lane == task.lane)
    if task.step == "work":
        set_running(tx, record, running=False)
