"""What routes ask for: the store, the caller, and the caller's jobs and results."""

from typing import Annotated, cast

from fastapi import Depends, Path, Request

from app.api.access import Owner
from app.records import Dataset, Job
from app.store import Store
from app.store.finding import find
from app.store.results import RedisResult
from app.store.retention import keep_from_expiring
from basketry.errors import DatasetFailedError, ResultNotAvailableError
from basketry.jobs.kinds import kinds
from basketry.results.stored_table import StoredTable
from basketry.results.tables import TABLES


async def _store(request: Request) -> Store:
    return cast(Store, request.app.state.store)


TheStore = Annotated[Store, Depends(_store)]
JobId = Annotated[str, Path(description="The job's `id`, or a name of it.")]
DatasetId = Annotated[str, Path(description="The data set's `id`, or a name of it.")]


def succeeded_job(store: TheStore, owner: Owner, job_id: JobId) -> Job:
    job = find(store, Job, job_id, owner)
    if not job.ended:
        raise ResultNotAvailableError(
            f"The job is still {job.status}. GET /v1/jobs/{job.id}?wait=60 answers when it ends."
        )
    if job.status != "succeeded":
        why = f"failed: {job.error.detail}" if job.error else "was cancelled. Submit it again."
        raise ResultNotAvailableError(f"The job has no results, because it {why}")
    keep_from_expiring(store, job)
    return job


SucceededJob = Annotated[Job, Depends(succeeded_job)]


def _ready_dataset(store: TheStore, owner: Owner, dataset_id: DatasetId) -> Dataset:
    dataset = find(store, Dataset, dataset_id, owner)
    if dataset.error:
        raise DatasetFailedError(f"{dataset.error.detail} Upload the file again.")
    if not dataset.ended:
        raise ResultNotAvailableError(
            f"The data set is still being read. GET /v1/datasets/{dataset.id}?wait=60 answers "
            "when it is ready."
        )
    keep_from_expiring(store, dataset)
    return dataset


ReadyDataset = Annotated[Dataset, Depends(_ready_dataset)]


def find_table(store: Store, job: Job, route: str) -> StoredTable | None:
    """The table behind a route such as `rules`, if the job has one that other work can use."""
    kind = job.table_behind(route)
    return table_to_show(store, job, route) if kind and not TABLES[kind].only_describes else None


def required_table(store: Store, job: Job, route: str) -> StoredTable:
    """For work on a job's rows, such as recommending from them."""
    kinds()[job.kind].require_usable_rows()
    return table_to_show(store, job, route)


def table_to_show(store: Store, job: Job, route: str) -> StoredTable:
    kind = job.required_table(route)
    return StoredTable(RedisResult(store, job), job.id, kind, job.tables[kind])
