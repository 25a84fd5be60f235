"""Listing, following and removing jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api import resources
from app.api.access import Owner
from app.api.dependencies import JobId, TheStore
from app.api.resources import Cursor, JobKind, Limit, record_response
from app.api.waiting import Wait, get_when_ended
from app.records import Dataset, Job, Status
from app.store import finding, lifecycle

router = APIRouter(tags=["jobs"])


@router.get("/v1/jobs")
def list_jobs(
    store: TheStore,
    owner: Owner,
    kind: Annotated[list[JobKind], Query(default_factory=list, description="Only of these kinds.")],
    status: Annotated[
        list[Status], Query(default_factory=list, description="Only in these states.")
    ],
    dataset_id: Annotated[str, Query(description="Only those on this data set.")] = "",
    limit: Limit = 100,
    cursor: Cursor = "",
) -> resources.JobList:
    """Your jobs, the newest first."""
    # Jobs outlive their data set, so only a name is looked up.
    if dataset_id and not finding.ID.fullmatch(dataset_id):
        dataset_id = finding.find(store, Dataset, dataset_id, owner).id
    filters = {"kind": kind, "status": [*map(str, status)], "dataset_id": dataset_id.split()}
    wanted = {field: values for field, values in filters.items() if values}
    jobs, total, next_cursor = finding.list_newest(store, Job, owner, limit, cursor, wanted)
    shown = [resources.show_job(job) for job in jobs]
    return resources.JobList(results=shown, total=total, next_cursor=next_cursor)


@router.get("/v1/jobs/{job_id}", response_model=resources.Job)
async def get_job(request: Request, owner: Owner, job_id: JobId, wait: Wait = 0) -> Response:
    """A job's status, progress and summary. It has a `Retry-After` header until it has ended."""
    return record_response(await get_when_ended(request, Job, job_id, owner, wait))


@router.post("/v1/jobs/{job_id}/cancel", response_model=resources.Job)
def cancel_job(store: TheStore, owner: Owner, job_id: JobId) -> Response:
    """Stop a job that is queued or running."""
    return record_response(lifecycle.cancel(store, job_id, owner))


@router.delete("/v1/jobs/{job_id}", status_code=204, response_class=Response)
def delete_job(store: TheStore, owner: Owner, job_id: JobId) -> None:
    """Remove a job and its results, stopping it if need be. Its data set stays."""
    lifecycle.delete(store, Job, job_id, owner)
