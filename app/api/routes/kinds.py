"""The route that makes a job of each kind, as app/domain/kinds declares it."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api import resources
from app.api.bodies import read_fields, validate
from app.api.dependencies import DatasetId, Rules, SucceededJob
from app.api.openapi import submission
from app.api.routes.results import DOWNLOADS
from app.api.submitting import Base, Reference, Submission
from app.records import Job
from basketry.data.read_options import ReadOptions
from basketry.errors import InvalidParameterError, ResultNotAvailableError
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


class _SentBefore(BaseModel):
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
            models = _SentBefore, kind.parameters, Base, ReadOptions
            fields = await read_fields(post.request, *models, upload=upload)
            dataset_id = validate(_SentBefore, fields).dataset_id
            if bool(upload.files or upload.catalog or "base_id" in fields) == bool(dataset_id):
                raise InvalidParameterError(
                    "Send either a file (curl -F file=@baskets.csv) or a dataset_id, and not both."
                )
            # Beside a file, `where` is a read option, and the data set has only what passes.
            reads = ReadOptions.model_fields.keys()
            reads_only = reads - kind.parameters.model_fields.keys() if dataset_id else reads
            options = {field: fields[field] for field in fields.keys() & reads_only}
            own = {field: fields[field] for field in fields.keys() - reads_only}
            parameters = validate(kind.parameters, own)
            if dataset_id and validate(ReadOptions, options) != ReadOptions():
                raise InvalidParameterError(
                    "Read options go with a file, and the data set of dataset_id has been read. "
                    "Leave them out, or send the file again; base_id can add labels, money "
                    "or date_order."
                )
            dataset_id = dataset_id or post.new_dataset(upload, fields).id
            job = Job(kind=name, owner=post.owner, dataset_id=dataset_id, parameters=parameters)
            return await post.accept(job, fields, then)

    described = submission(
        resources.Job, _SentBefore, kind.parameters, with_files=(ReadOptions, Base)
    )
    described["responses"][303] = {"description": "With `then`: where that result is."}
    _add("/v1/jobs", "job", kind, create, described)


def _add_for_datasets(name: str, kind: Kind) -> None:
    async def create(post: Submission, dataset_id: DatasetId) -> Response:
        fields = await read_fields(post.request, kind.parameters)
        parameters = validate(kind.parameters, fields)
        job = Job(kind=name, owner=post.owner, dataset_id=dataset_id, parameters=parameters)
        return await post.accept(job, fields)

    _add(
        "/v1/datasets/{dataset_id}", name, kind, create, submission(resources.Job, kind.parameters)
    )


def _add_for_rules(name: str, kind: Kind) -> None:
    async def create(post: Submission, source: SucceededJob, _: Rules) -> Response:
        if source.source_job_id:
            raise ResultNotAvailableError(
                f"This is a {source.kind}. Use the job that made its rules, {source.source_job_id}."
            )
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

    described = submission(resources.Job, _OtherDataset, kind.parameters)
    _add("/v1/jobs/{job_id}", name, kind, create, described)


def _add(
    path: str, noun: str, kind: Kind, endpoint: Callable[..., Any], described: dict[str, Any]
) -> None:
    route = {"name": f"create_{noun}", "description": kind.description, **described}
    router.post(path + kind.path_ending, **route)(endpoint)


_ADDERS = {"upload": _add_for_uploads, "dataset": _add_for_datasets, "rules": _add_for_rules}
for _made_from, _add_route in _ADDERS.items():
    for _name, _kind in kinds().items():
        if _kind.made_from == _made_from:
            _add_route(_name, _kind)
