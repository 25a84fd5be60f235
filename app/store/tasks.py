"""The life of a task, the same for every step: take it, renew its lease, then publish or fail.

Each change first reads the task. If that is gone, the change raises SupersededError, which is
what keeps two attempts from mixing their writes.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

from app.records import FORMAT, Dataset, Job, Problem, Progress, Task
from app.store import Store, keys
from app.store.bundles import Draft
from app.store.lifecycle import drop_unfinished_work, end, inherit, set_running, waiting_for
from app.store.records import parse
from app.store.transaction import Transaction, atomic
from basketry.data.profile import Profile
from basketry.errors import BasketryError, SupersededError, WorkerDiedError
from basketry.jobs.description import new_id
from basketry.summaries import Summary

PART_INPUTS = "parts"


class Claim(NamedTuple):
    task: Task
    record: Job | Dataset


@dataclass(frozen=True)
class Outcome:
    """What a task made besides its draft: a data set, a result or parts to do. A part, nothing."""

    profile: Profile | None = None
    result: Summary | None = None
    tables: dict[str, list[int]] = field(default_factory=dict)
    parts: int = 0
    # For a job with rules: its data set's fingerprints, unless those are stored already.
    fingerprints: Draft | None = None


def part_output(part: int) -> str:
    return f"part-{part}"


def _current(tx: Transaction, task_id: str) -> Claim:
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


def _running(tx: Transaction, task_id: str, seconds: float) -> Claim:
    """A task that has run for so long. Its record shows that from the first change on."""
    task, record = _current(tx, task_id)
    if not task.started:
        task.started = True
        tx.save_task(task)
        if task.step == "work":
            set_running(tx, record, running=True, seconds=seconds)
    return Claim(task, record)


@atomic
def renew(tx: Transaction, task_id: str, progress: Progress, seconds: float) -> float:
    """Tells that the task is alive, and how far it is. Returns the time of earlier tasks."""
    task, record = _running(tx, task_id, seconds)
    tx.writes.set(keys.lease(task.id), "", ex=tx.settings.lease_seconds)
    if task.step == "part":
        # Coarse, since all the parts write to the one record.
        record.tasks[task.id] = round(progress.fraction, 1) if progress.stage == "mine" else 0
        _add_up_parts(record)
    elif task.step != "join" or progress.stage in ("rules", "store"):
        record.progress = progress
    return record.seconds_spent


def _add_up_parts(record: Job | Dataset) -> None:
    left = sum(1 - fraction for fraction in record.tasks.values())
    record.progress = Progress(stage="mine", fraction=round(1 - left / record.parts, 3))


@atomic
def publish(
    tx: Transaction, claimed: Claim, draft: Draft, outcome: Outcome, seconds: float
) -> Claim | None:
    """Makes a task's work visible, and queues what comes next.

    The worker that read a data set holds its baskets, so it is handed the first job that waits
    for them: that is the claim returned.
    """
    task, record = claimed
    related = [*record.needs, *record.dependents[:1]]
    needed = [keys.task(task.id), *map(keys.record, [record.id, *related])]
    tx.ask(("HLEN", draft.key), *(("GET", key) for key in needed))
    task, record = _running(tx, task.id, seconds)
    # It has been handed on, if the connection broke just as Redis had accepted this.
    if record.id != claimed.record.id:
        raise SupersededError
    record.seconds_spent += seconds
    if isinstance(record, Dataset):
        tx.attach(record, "baskets", draft)
        record.format, record.profile = FORMAT, outcome.profile
        record.root_id = record.root_id or record.id
        return _end_reading(tx, task, record)

    if outcome.result:
        if draft.pieces:
            tx.attach(record, "result", draft)
        if "rules" in outcome.tables:
            tx.share_fingerprints(record, outcome.fingerprints)
        record.format, record.result, record.tables = FORMAT, outcome.result, outcome.tables
        record.progress = Progress(stage="store", fraction=1)
        end(tx, record, "succeeded")
        return None

    lane = "long" if record.seconds_spent > tx.settings.passing_seconds else task.lane
    if outcome.parts:
        tx.attach(record, PART_INPUTS, draft)
        drop_unfinished_work(tx, record, PART_INPUTS)
        record.parts = outcome.parts
        for part in range(record.parts):
            tx.enqueue(record, Task(record_id=record.id, step="part", part=part, lane=lane))
    else:
        tx.attach(record, part_output(task.part), draft)
        tx.drop_task(record, task.id)
        if lane != task.lane:
            _move_to_long_queue(tx, record)
    _add_up_parts(record)
    # RQ's own dependents would stay deferred for ever if a part were cancelled.
    if not record.tasks:
        tx.enqueue(record, Task(record_id=record.id, step="join", lane=lane), at_front=True)
    return None


def _end_reading(tx: Transaction, task: Task, dataset: Dataset) -> Claim | None:
    handed_over = None
    if job := next((each for each in waiting_for(tx, dataset) if isinstance(each, Job)), None):
        inherit(job, dataset)
        job.tasks[task.id] = dataset.tasks.pop(task.id)
        handed_over = Claim(task.model_copy(update={"record_id": job.id}), job)
        tx.save_task(handed_over.task)
    end(tx, dataset, "succeeded")
    return handed_over


@atomic
def fail(tx: Transaction, task_id: str, error: BasketryError) -> None:
    end(tx, _running(tx, task_id, 0).record, "failed", Problem.of(error))


@atomic
def requeue(tx: Transaction, task_id: str, *, as_long: bool = False) -> None:
    """Gives back a task that was stopped through no fault of its own."""
    task, record = _current(tx, task_id)
    _replace(tx, task, record, {"lane": "long"} if as_long else {})
    if as_long:
        _move_to_long_queue(tx, record)


def _move_to_long_queue(tx: Transaction, record: Job | Dataset) -> None:
    """Once a job has proved long, its waiting parts must not hold up short jobs."""
    tx.ask(*(("GET", keys.task(task_id)) for task_id in record.tasks))
    for task in filter(None, map(tx.task, list(record.tasks))):
        if task.lane == "quick" and not task.started:
            _replace(tx, task, record, {"lane": "long"})


@atomic
def rerun(tx: Transaction, task_id: str, cause: str) -> None:
    """Tries a task again after its process died, unless that has happened too often."""
    task, record = _current(tx, task_id)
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


def unattended(store: Store) -> set[str]:
    """The tasks that are in no queue and have no lease.

    This also covers a worker killed just as it took a task, which RQ's registries would miss.
    """
    with store.redis.pipeline() as pipeline:
        pipeline.smembers(keys.TASKS)
        for queue in store.queues.values():
            pipeline.lrange(queue.key, 0, -1)
        every, *queued = pipeline.execute()
    taken = [task_id.decode() for task_id in set(every).difference(*queued)]
    leases = cast(list[object], store.redis.mget(map(keys.lease, taken))) if taken else []
    return {task_id for task_id, lease in zip(taken, leases, strict=True) if lease is None}


def _replace(
    tx: Transaction, task: Task, record: Job | Dataset, changes: dict[str, object]
) -> None:
    successor = task.model_copy(update={"id": new_id(), "started": False, **changes})
    tx.drop_task(record, task.id)
    # It keeps its turn, unless it joins another queue.
    tx.enqueue(record, successor, at_front=successor.lane == task.lane)
    if task.step == "work":
        set_running(tx, record, running=False)
