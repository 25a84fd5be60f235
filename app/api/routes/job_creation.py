"""The route that makes a job of each kind, as basketry/jobs/kinds declares it."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api import resources
from app.api.bodies import read_fields, validate
from app.api.dependencies import DatasetId, SucceededJob
from app.api.openapi import describe_submission
from app.api.routes.results import DOWNLOADS
from app.api.submitting import BaseDatasetField, Reference, Submission
from app.records import Job
from basketry.data.read_options import ReadOptions
from basketry.errors import InvalidParameterError
from basketry.jobs.kinds import Kind, kinds

router = APIRouter(tags=["jobs"])


_RESULTS = [f"{rows}.{extension}" for rows in DOWNLOADS for extension in DOWNLOADS[rows]]
_Then = Annotated[
    str | None,
    Query(
        pattern=f"^({'|'.join(map(re.escape, [*DOWNLOADS, *_RESULTS, 'report']))})$",
        description="Wait for the job, and redirect to this result of it, such as `rules.csv` or "
        "`report`. `curl -L` then uploads and downloads in one command.",
    ),
]


class _ExistingDataset(BaseModel):
    dataset_id: Reference | None = Field(
        default=None, description="A data set sent before, in place of `file`."
    )


class _OtherDataset(BaseModel):
    dataset_id: Reference | None = Field(
        default=None, description="The data set to try the rules on. By default, the job's own."
    )


def _add_for_uploads(name: str, kind: Kind) -> None:
    async def create(post: Submission, then: _Then = None) -> Response:
        async with post.receiving_files() as upload:
            models = _ExistingDataset, kind.parameters, BaseDatasetField, ReadOptions
            fields = await read_fields(post.request, *models, upload=upload)
            dataset_id = validate(_ExistingDataset, fields).dataset_id
            has_upload = upload.files or upload.catalog or upload.lookups
            if bool(has_upload or "base_id" in fields) == bool(dataset_id):
                raise InvalidParameterError(
                    "Send either a file (curl -F file=@baskets.csv) or a dataset_id, and not both."
                )
            # With a file, `where` is a read option. With a dataset_id, it is the job's parameter.
            option_names = set(ReadOptions.model_fields)
            if dataset_id:
                option_names -= kind.parameters.model_fields.keys()
            options = {field: fields[field] for field in fields.keys() & option_names}
            job_fields = {field: fields[field] for field in fields.keys() - option_names}
            parameters = validate(kind.parameters, job_fields)
            if dataset_id and validate(ReadOptions, options) != ReadOptions():
                raise InvalidParameterError(
                    "Read options go with a file, and the data set of dataset_id has been read. "
                    "Leave them out, or send the file again; base_id can add labels, money "
                    "or date_order."
                )
            dataset_id = dataset_id or post.new_dataset(upload, fields).id
            job = Job(kind=name, owner=post.owner, dataset_id=dataset_id, parameters=parameters)
            return await post.accept(job, fields, then)

    documentation = describe_submission(
        resources.Job, _ExistingDataset, kind.parameters, with_files=(ReadOptions, BaseDatasetField)
    )
    documentation["responses"][303] = {"description": "With `then`: where that result is."}
    _add("/v1/jobs", "job", kind, create, documentation)


def _add_for_datasets(name: str, kind: Kind) -> None:
    async def create(post: Submission, dataset_id: DatasetId) -> Response:
        fields = await read_fields(post.request, kind.parameters)
        parameters = validate(kind.parameters, fields)
        job = Job(kind=name, owner=post.owner, dataset_id=dataset_id, parameters=parameters)
        return await post.accept(job, fields)

    _add(
        "/v1/datasets/{dataset_id}",
        name,
        kind,
        create,
        describe_submission(resources.Job, kind.parameters),
    )


def _add_for_rules(name: str, kind: Kind) -> None:
    async def create(post: Submission, source: SucceededJob) -> Response:
        source.require_own_rules()
        fields = await read_fields(post.request, _OtherDataset, kind.parameters)
        dataset_id = validate(_OtherDataset, fields).dataset_id
        parameters = validate(kind.parameters, fields)
        job = Job(
            kind=name,
            owner=post.owner,
            dataset_id=dataset_id or source.dataset_id,
            source_job_id=source.id,
            names_dataset=bool(dataset_id),
            parameters=parameters.following(source.parameters, names_data=bool(dataset_id)),
        )
        return await post.accept(job, fields)

    documentation = describe_submission(resources.Job, _OtherDataset, kind.parameters)
    _add("/v1/jobs/{job_id}", name, kind, create, documentation)


def _add(
    path: str, noun: str, kind: Kind, endpoint: Callable[..., Any], documentation: dict[str, Any]
) -> None:
    route = {"name": f"create_{noun}", "description": kind.description, **documentation}
    router.post(path + kind.path_ending, **route)(endpoint)


def _add_routes() -> None:
    adders = {"upload": _add_for_uploads, "dataset": _add_for_datasets, "rules": _add_for_rules}
    for made_from, add_route in adders.items():
        for name, kind in kinds().items():
            if kind.made_from == made_from:
                add_route(name, kind)


_add_routes()
