"""Submitting, cancelling, ending and deleting jobs and data sets."""

from datetime import timedelta
from typing import NamedTuple, cast

from app.records import Dataset, Job, Problem, Progress, Record, Status, Task, now
from app.store import keys, metrics
from app.store.bundles import Draft
from app.store.finding import AnyRecord
from app.store.transaction import Transaction, atomic
from basketry.errors import (
    AlreadyEndedError,
    DatasetFailedError,
    IdempotencyKeyReusedError,
    InUseError,
    QueueFullError,
)

_PERMANENT_BUNDLES = ("baskets", "result")


class NewDataset(NamedTuple):
    dataset: Dataset
    # Its uploaded files.
    draft: Draft


@atomic
def submit(
    tx: Transaction, requested: Job | Dataset, upload: NewDataset | None = None
) -> Job | Dataset:
    """Stores a job, a data set with its upload, or both. A repeat returns the original record."""
    tx.read(("GET", keys.record(requested.id)), *_queue_lengths(requested.owner))
    # The record already exists if the connection broke just after an earlier try committed.
    if earlier := tx.record(requested.id) or _find_by_idempotency_key(tx, requested):
        if upload:
            tx.writes.unlink(upload.draft.key)
        return earlier
    _require_place_in_queue(tx, requested.owner)
    if upload:
        dataset = _add(tx, upload.dataset)
        if upload.draft.pieces:
            tx.attach(dataset, "upload", upload.draft)
        base = tx.find(Dataset, dataset.base_id, dataset.owner) if dataset.base_id else None
        dataset.describe_sources(base)
        if base:
            dataset.base_id = _depend_on_dataset(tx, dataset, base.id)
        else:
            tx.enqueue(dataset, Task(record_id=dataset.id))
    if isinstance(requested, Dataset):
        return dataset

    job = _add(tx, requested)
    if job.source_job_id:
        tx.find(Job, job.source_job_id, job.owner).dependents.append(job.id)
    job.dataset_id = _depend_on_dataset(tx, job, job.dataset_id)
    return job


def _depend_on_dataset(tx: Transaction, record: Job | Dataset, reference: str) -> str:
    """Makes a record depend on a data set, and returns the data set's id."""
    dataset = tx.find(Dataset, reference, record.owner)
    if dataset.error:
        raise DatasetFailedError(f"{dataset.error.detail} Upload the file again.")
    dataset.dependents.append(record.id)
    dataset.expires_at = max(dataset.expires_at, record.expires_at)
    record.filename = record.filename or dataset.filename
    _mirror_dataset_state(tx, record, dataset)
    return dataset.id


@atomic
def cancel(tx: Transaction, job_id: str, owner: str) -> Job:
    job = tx.find(Job, job_id, owner)
    if not job.ended:
        end(tx, job, "cancelled")
    elif job.status != "cancelled":
        raise AlreadyEndedError(f"The job has {job.status}. DELETE removes it and its results.")
    return job


@atomic
def delete(tx: Transaction, kind: type[AnyRecord], record_id: str, owner: str) -> None:
    record = tx.find(kind, record_id, owner)
    if record.dependents:
        raise InUseError(
            f"The unfinished job or data set {record.dependents[0]} needs it. Wait for that to "
            "end, or delete it first.",
            jobs=record.dependents,
        )
    if record.names:
        raise InUseError(
            f"It has the name {record.names[0]!r}, which callers may be using. Move the name or "
            f"DELETE /v1/names/{record.names[0]} first.",
            names=record.names,
        )
    if not record.ended:
        end(tx, record, "cancelled")
    tx.remove(record)


def _add(tx: Transaction, template: AnyRecord) -> AnyRecord:
    # A transaction may run again, so it leaves its arguments as they were.
    fresh: dict[str, object] = {"tasks": {}, "bundles": [], "dependents": []}
    fresh |= {"bundle_bytes": {}, "max_share": tx.settings.owner_share}
    record = cast(AnyRecord, template.model_copy(update=fresh))
    tx.extend_expiry(record)
    tx.add(record)
    return record


def _find_by_idempotency_key(tx: Transaction, requested: Record) -> Job | Dataset | None:
    if not requested.idempotency:
        return None
    earlier_id = tx.get(keys.idempotency(requested.owner, requested.idempotency.key))
    earlier = tx.record(earlier_id.decode()) if earlier_id else None
    if earlier and earlier.expired:
        tx.remove(earlier)
        return None
    if earlier and earlier.idempotency != requested.idempotency:
        raise IdempotencyKeyReusedError(
            "This Idempotency-Key was sent before with another file, route or parameters. "
            "Give each distinct request a key of its own."
        )
    return earlier


def _queue_lengths(owner: str) -> list[tuple[str, str]]:
    return [("SCARD", keys.QUEUED), ("SCARD", keys.owners_queued(owner))]


def _require_place_in_queue(tx: Transaction, owner: str) -> None:
    most = tx.settings.max_queue_length
    waiting, own = tx.read(*_queue_lengths(owner))
    if waiting >= most:
        raise QueueFullError(
            f"{most:,} jobs and data sets are waiting, which is BASKETRY_MAX_QUEUE_LENGTH. "
            "Try again later, add workers, or raise the limit.",
            limit="BASKETRY_MAX_QUEUE_LENGTH",
        )
    if own and own + 1 > tx.settings.owner_share * (most - (waiting - own)):
        raise QueueFullError(
            f"{own:,} of your jobs and data sets are waiting, which is your "
            "BASKETRY_MAX_OWNER_SHARE of BASKETRY_MAX_QUEUE_LENGTH. Try again when some have "
            "started.",
            limit="BASKETRY_MAX_OWNER_SHARE",
        )


def waiting_dependents(tx: Transaction, record: Record) -> list[Job | Dataset]:
    """The jobs and data sets that wait for a data set to be read."""
    dependents = map(tx.record, record.dependents)
    return [dependent for dependent in dependents if dependent and not dependent.tasks]


def _mirror_dataset_state(tx: Transaction, record: Job | Dataset, dataset: Record) -> None:
    """Until the data set that it needs is ready, a record shares that data set's state."""
    if dataset.status == "succeeded":
        copy_dataset_fields(record, dataset)
        set_running(tx, record, running=False)
        tx.enqueue(record, Task(record_id=record.id))
    elif dataset.ended:
        end(tx, record, "failed", dataset.error)
    else:
        seconds = (now() - (dataset.started_at or now())).total_seconds()
        set_running(tx, record, running=dataset.status == "running", seconds=seconds)


def copy_dataset_fields(record: Job | Dataset, dataset: Record) -> None:
    record.root_id = dataset.root_id
    if isinstance(record, Job):
        record.profile = dataset.profile


def set_running(tx: Transaction, record: Record, *, running: bool, seconds: float = 0) -> None:
    """`seconds` is how long it has been running already."""
    record.status = "running" if running else "queued"
    record.progress = Progress(stage="read" if running else "queued")
    if running:
        started_at = max(record.created_at, now() - timedelta(seconds=seconds))
        record.started_at = record.started_at or started_at
    for waiting in waiting_dependents(tx, record):
        _mirror_dataset_state(tx, waiting, record)


def drop_unfinished_work(tx: Transaction, record: Record, *kept: str) -> None:
    for task_id in list(record.tasks):
        tx.drop_task(record, task_id)
    kept += _PERMANENT_BUNDLES
    tx.drop_bundles(record, [name for name in record.bundles if name not in kept])


def end(
    tx: Transaction, record: Job | Dataset, status: Status, error: Problem | None = None
) -> None:
    """Ends a record: removes its tasks and temporary data, and notifies whatever waits for it."""
    record.status, record.error, record.finished_at = status, error, now()
    tx.extend_expiry(record)
    drop_unfinished_work(tx, record)
    for needed in filter(None, map(tx.record, record.needs)):
        needed.dependents.remove(record.id)
        if isinstance(needed, Dataset):
            needed.expires_at = max(needed.expires_at, record.expires_at)
    for waiting in waiting_dependents(tx, record):
        _mirror_dataset_state(tx, waiting, record)
    metrics.count_ending(tx.writes, record)
    tx.ended_ids.append(record.id)
