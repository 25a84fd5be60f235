"""How data sets and jobs begin and end: what users ask for, and what follows from it."""

from datetime import timedelta
from typing import cast

from app.domain.errors import (
    AlreadyEndedError,
    DatasetFailedError,
    IdempotencyKeyReusedError,
    InUseError,
    QueueFullError,
)
from app.domain.records import Dataset, Job, Problem, Progress, Record, Status, Task, now
from app.store import keys, metrics
from app.store.bundles import Draft
from app.store.records import AnyRecord, owned
from app.store.transaction import Transaction, atomic

_LASTING_BUNDLES = ("baskets", "result")


@atomic
def submit(
    tx: Transaction, asked: Job | Dataset, upload: tuple[Dataset, Draft] | None = None
) -> Job | Dataset:
    """Accepts a job, a data set and its upload, or both. A repeated request gets the first's."""
    tx.read_ahead(keys.record(asked.id), keys.QUEUED, *([upload[1].key] if upload else []))
    # The record itself is there if the connection broke just as Redis had accepted it.
    if earlier := tx.record(asked.id) or _earlier_answer(tx, asked):
        if upload:
            tx.writes.unlink(upload[1].key)
        return earlier
    _require_place_in_queue(tx)
    if upload:
        dataset = _add(tx, upload[0])
        tx.attach(dataset, "upload", upload[1])
        tx.enqueue(dataset, Task(record_id=dataset.id, step="read"))
    if isinstance(asked, Dataset):
        return dataset

    job = _add(tx, asked)
    dataset = owned(tx.record(job.dataset_id), Dataset, job.owner)
    if dataset.error:
        raise DatasetFailedError(f"{dataset.error.detail} Upload the file again.")
    dataset.dependents.append(job.id)
    dataset.expires_at = max(dataset.expires_at, job.expires_at)
    if job.source_job_id:
        owned(tx.record(job.source_job_id), Job, job.owner).dependents.append(job.id)
    follow(tx, job, dataset)
    return job


@atomic
def cancel(tx: Transaction, job_id: str, owner: str) -> Job:
    job = owned(tx.record(job_id), Job, owner)
    if not job.ended:
        end(tx, job, "cancelled")
    elif job.status != "cancelled":
        raise AlreadyEndedError(f"The job has {job.status}. DELETE removes it and its results.")
    return job


@atomic
def delete(tx: Transaction, kind: type[AnyRecord], record_id: str, owner: str) -> None:
    record = owned(tx.record(record_id), kind, owner)
    if record.dependents:
        raise InUseError(
            f"Job {record.dependents[0]} needs it. Cancel that job, or wait for it to end.",
            jobs=record.dependents,
        )
    if not record.ended:
        end(tx, record, "cancelled")
    tx.remove(record)


def _add(tx: Transaction, template: AnyRecord) -> AnyRecord:
    # A transaction may run again, so it leaves its arguments as they were.
    record = cast(
        AnyRecord, template.model_copy(update={"tasks": {}, "bundles": [], "dependents": []})
    )
    _retain(tx, record)
    tx.add(record)
    return record


def _retain(tx: Transaction, record: Record) -> None:
    record.expires_at = now() + timedelta(seconds=tx.settings.retention_seconds)


def _earlier_answer(tx: Transaction, asked: Record) -> Job | Dataset | None:
    if not asked.idempotency:
        return None
    earlier_id = tx.get(keys.idempotency(asked.owner, asked.idempotency.key))
    earlier = tx.record(earlier_id.decode()) if earlier_id else None
    if earlier and earlier.expired:
        tx.remove(earlier)
        return None
    if earlier and earlier.idempotency != asked.idempotency:
        raise IdempotencyKeyReusedError(
            "This Idempotency-Key was sent before with another file, route or parameters. "
            "Give each distinct request a key of its own."
        )
    return earlier


def _require_place_in_queue(tx: Transaction) -> None:
    most = tx.settings.max_queue_length
    if tx.watching(keys.QUEUED).scard(keys.QUEUED) >= most:
        raise QueueFullError(
            f"{most:,} jobs and data sets are waiting, which is BASKETRY_MAX_QUEUE_LENGTH. "
            "Try again later, add workers, or raise the limit.",
            limit="BASKETRY_MAX_QUEUE_LENGTH",
        )


def waiting_jobs(tx: Transaction, record: Record) -> list[Job]:
    """The jobs that wait for a data set to be read."""
    return [
        job for job in map(tx.record, record.dependents) if isinstance(job, Job) and not job.tasks
    ]


def follow(tx: Transaction, job: Job, dataset: Record) -> None:
    """Until its data set is ready, a job shares that data set's state."""
    if dataset.status == "succeeded":
        job.profile = dataset.profile
        set_running(tx, job, running=False)
        tx.enqueue(job, Task(record_id=job.id, step=job.kind))
    elif dataset.ended:
        end(tx, job, "failed", dataset.error)
    else:
        set_running(tx, job, running=dataset.status == "running")


def set_running(tx: Transaction, record: Record, *, running: bool) -> None:
    record.status = "running" if running else "queued"
    record.progress = Progress(stage="read" if running else "queued")
    if running:
        record.started_at = record.started_at or now()
    for job in waiting_jobs(tx, record):
        follow(tx, job, record)


def end(
    tx: Transaction, record: Job | Dataset, status: Status, error: Problem | None = None
) -> None:
    """The one place where a record ends: its tasks and scratch data go, and waiters wake."""
    record.status, record.error, record.finished_at = status, error, now()
    _retain(tx, record)
    for task_id in list(record.tasks):
        tx.drop_task(record, task_id)
    tx.drop_bundles(record, [name for name in record.bundles if name not in _LASTING_BUNDLES])
    if isinstance(record, Job):
        for needed in filter(None, map(tx.record, record.needs)):
            needed.dependents.remove(record.id)
            if isinstance(needed, Dataset):
                needed.expires_at = max(needed.expires_at, record.expires_at)
    for job in waiting_jobs(tx, record):
        follow(tx, job, record)
    metrics.count_ending(tx.writes, record)
    tx.writes.publish(keys.ENDINGS_CHANNEL, record.id)
