"""Uploading a file once, to mine it many times."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from app.api import resources
from app.api.access import Owner
from app.api.bodies import read_fields, validate
from app.api.calls import Cursor, Limit, Submission, Wait, answer, once_ended
from app.api.dependencies import TheStore
from app.api.openapi import submission
from app.domain.errors import InvalidParameterError
from app.domain.parameters import LadderParameters
from app.domain.reading import ReadOptions
from app.domain.records import Dataset, Job
from app.store import lifecycle, records

router = APIRouter(tags=["data sets"])

DatasetId = Annotated[str, Path(description="The data set's `id`.")]


@router.post("/v1/datasets", **submission(resources.Dataset, read_options=ReadOptions))
async def create_dataset(post: Submission) -> Response:
    """Upload a file, and see how it is read. An ordinary file needs no options."""
    async with post.receiving_file() as upload:
        fields = await read_fields(post.request, ReadOptions, upload=upload)
        if not upload.is_given:
            raise InvalidParameterError("Send a file, as with curl -F file=@baskets.csv.")
        return await post.accept(post.new_dataset(upload, fields), fields)


@router.get("/v1/datasets")
def list_datasets(
    store: TheStore, owner: Owner, limit: Limit = 100, cursor: Cursor = ""
) -> resources.DatasetList:
    """Your data sets, the newest first."""
    datasets, total, next_cursor = records.newest(store, Dataset, owner, limit, cursor)
    shown = [resources.show_dataset(dataset) for dataset in datasets]
    return resources.DatasetList(results=shown, total=total, next_cursor=next_cursor)


@router.get("/v1/datasets/{dataset_id}", response_model=resources.Dataset)
async def get_dataset(
    request: Request, owner: Owner, dataset_id: DatasetId, wait: Wait = 0
) -> Response:
    """How the file was read, its first baskets and most frequent items, and what was dropped."""
    return answer(await once_ended(request, Dataset, dataset_id, owner, wait))


@router.delete("/v1/datasets/{dataset_id}", status_code=204, response_class=Response)
def delete_dataset(store: TheStore, owner: Owner, dataset_id: DatasetId) -> None:
    """Remove a data set that no unfinished job needs. Finished jobs keep their results."""
    lifecycle.delete(store, Dataset, dataset_id, owner)


@router.post("/v1/datasets/{dataset_id}/ladder", **submission(resources.Job, LadderParameters))
async def create_ladder(post: Submission, dataset_id: DatasetId) -> Response:
    """Count the itemsets at a ladder of supports, to choose a threshold before mining.

    This makes a job, whose `result` has the counts.
    """
    fields = await read_fields(post.request, LadderParameters)
    parameters = validate(LadderParameters, fields)
    job = Job(kind="ladder", owner=post.owner, dataset_id=dataset_id, parameters=parameters)
    return await post.accept(job, fields)
