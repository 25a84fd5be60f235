"""Uploading a file once, to mine it many times."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from app.api import resources
from app.api.access import Owner
from app.api.bodies import read_fields
from app.api.dependencies import DatasetId, TheStore
from app.api.openapi import describe_submission
from app.api.resources import Cursor, Limit, record_response
from app.api.submitting import BaseDatasetField, Submission
from app.api.waiting import Wait, get_when_ended
from app.records import Dataset
from app.store import finding, lifecycle
from basketry.data.read_options import ReadOptions

router = APIRouter(tags=["data sets"])

_STORED_STATUSES = {"reading": ["queued", "running"], "ready": ["succeeded"], "failed": ["failed"]}


@router.post(
    "/v1/datasets",
    **describe_submission(resources.Dataset, with_files=(ReadOptions, BaseDatasetField)),
)
async def create_dataset(post: Submission) -> Response:
    """Upload a file, or several, and see how it is read. An ordinary file needs no options."""
    async with post.receiving_files() as upload:
        fields = await read_fields(post.request, ReadOptions, BaseDatasetField, upload=upload)
        return await post.accept(post.new_dataset(upload, fields), fields)


@router.get("/v1/datasets")
def list_datasets(
    store: TheStore,
    owner: Owner,
    status: Annotated[
        list[Literal["reading", "ready", "failed"]],
        Query(default_factory=list, description="Only in these states."),
    ],
    limit: Limit = 100,
    cursor: Cursor = "",
) -> resources.DatasetList:
    """Your data sets, the newest first."""
    stored = [each for shown in status for each in _STORED_STATUSES[shown]]
    wanted = {"status": stored} if stored else {}
    datasets, total, next_cursor = finding.list_newest(store, Dataset, owner, limit, cursor, wanted)
    shown = [resources.show_dataset(dataset) for dataset in datasets]
    return resources.DatasetList(results=shown, total=total, next_cursor=next_cursor)


@router.get("/v1/datasets/{dataset_id}", response_model=resources.Dataset)
async def get_dataset(
    request: Request, owner: Owner, dataset_id: DatasetId, wait: Wait = 0
) -> Response:
    """How the file was read, its first baskets and most frequent items, and what was dropped."""
    return record_response(await get_when_ended(request, Dataset, dataset_id, owner, wait))


@router.delete("/v1/datasets/{dataset_id}", status_code=204, response_class=Response)
def delete_dataset(store: TheStore, owner: Owner, dataset_id: DatasetId) -> None:
    """Remove a data set that no unfinished job needs. Finished jobs keep their results."""
    lifecycle.delete(store, Dataset, dataset_id, owner)
