"""Making, following and removing jobs."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api import resources
from app.api.access import Owner
from app.api.bodies import read_fields, validate
from app.api.calls import Cursor, Limit, Submission, Wait, answer, once_ended
from app.api.dependencies import JobId, Rules, SucceededJob, TheStore
from app.api.openapi import submission
from app.domain.errors import InvalidParameterError, ResultNotAvailableError
from app.domain.parameters import MiningParameters
from app.domain.reading import ReadOptions
from app.domain.records import ComparisonParameters, Job
from app.store import lifecycle, records

router = APIRouter(tags=["jobs"])

_Id = Annotated[str, Field(max_length=100)]


class _Source(BaseModel):
    dataset_id: _Id | None = Field(
        default=None, description="A data set sent before, in place of `file`."
    )


class _OtherDataset(BaseModel):
    dataset_id: _Id = Field(description="The data set to recount the rules on.")


@router.post(
    "/v1/jobs", **submission(resources.Job, _Source, MiningParameters, read_options=ReadOptions)
)
async def create_job(post: Submission) -> Response:
    """Mine a `file`, or a data set that was sent before. Every parameter is optional.

    Send `min_confidence` to get rules, and `wait` to get the finished job in the same request.
    A `file` becomes a data set too, which stays whatever becomes of the job.
    """
    async with post.receiving_file() as upload:
        fields = await read_fields(
            post.request, _Source, MiningParameters, ReadOptions, upload=upload
        )
        parameters = validate(MiningParameters, fields)
        dataset_id = validate(_Source, fields).dataset_id
        if upload.is_given == bool(dataset_id):
            raise InvalidParameterError(
                "Send either a file (curl -F file=@baskets.csv) or a dataset_id, and not both."
            )
        if dataset_id and validate(ReadOptions, fields) != ReadOptions():
            raise InvalidParameterError(
                "Read options go with a file, and the data set of dataset_id has been read. "
                "Leave them out, or send the file again."
            )
        dataset_id = dataset_id or post.new_dataset(upload, fields).id
        job = Job(kind="mining", owner=post.owner, dataset_id=dataset_id, parameters=parameters)
        return await post.accept(job, fields)


@router.get("/v1/jobs")
def list_jobs(
    store: TheStore, owner: Owner, limit: Limit = 100, cursor: Cursor = ""
) -> resources.JobList:
    """Your jobs, the newest first."""
    jobs, total, next_cursor = records.newest(store, Job, owner, limit, cursor)
    shown = [resources.show_job(job) for job in jobs]
    return resources.JobList(results=shown, total=total, next_cursor=next_cursor)


@router.get("/v1/jobs/{job_id}", response_model=resources.Job)
async def get_job(request: Request, owner: Owner, job_id: JobId, wait: Wait = 0) -> Response:
    """A job's status, progress and summary. It has a `Retry-After` header until it has ended."""
    return answer(await once_ended(request, Job, job_id, owner, wait))


@router.post("/v1/jobs/{job_id}/cancel", response_model=resources.Job)
def cancel_job(store: TheStore, owner: Owner, job_id: JobId) -> Response:
    """Stop a job that is queued or running."""
    return answer(lifecycle.cancel(store, job_id, owner))


@router.delete("/v1/jobs/{job_id}", status_code=204, response_class=Response)
def delete_job(store: TheStore, owner: Owner, job_id: JobId) -> None:
    """Remove a job and its results, stopping it if need be. Its data set stays."""
    lifecycle.delete(store, Job, job_id, owner)


@router.post(
    "/v1/jobs/{job_id}/comparisons",
    **submission(resources.Job, _OtherDataset, ComparisonParameters),
)
async def create_comparison(post: Submission, source: SucceededJob, rules: Rules) -> Response:
    """Recount a job's rules on another data set, such as next month's, as a job of its own.

    That job's `/rules` have the counts and measures of both sides, and a test of the change.
    """
    if rules.kind != "rules":
        raise ResultNotAvailableError(
            f"This is a comparison. Compare the job that made its rules, {source.source_job_id}."
        )
    fields = await read_fields(post.request, _OtherDataset, ComparisonParameters)
    job = Job(
        kind="comparison",
        owner=post.owner,
        dataset_id=validate(_OtherDataset, fields).dataset_id,
        source_job_id=source.id,
        parameters=validate(ComparisonParameters, fields),
    )
    return await post.accept(job, fields)
