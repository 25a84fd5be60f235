"""Jobs and data sets as clients see them."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union
from urllib.parse import urlencode

from fastapi import Query, Response

from app import records
from app.records import Problem, Progress, SourceFile, Status
from basketry.data.profile import Profile
from basketry.fields import Documented
from basketry.jobs.kinds import kinds
from basketry.results.models import Page
from basketry.results.tables import TABLES
from basketry.summaries import Summary

if TYPE_CHECKING:
    JobKind = str
    JobResult = Summary
else:
    JobKind = Literal[*kinds()]
    JobResult = Union[*(kind.summary for kind in kinds().values())]

Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries on the page.")]
Cursor = Annotated[
    str, Query(pattern=r"^(\d{20}-[0-9a-f]{32})?$", description="A page's `next_cursor`.")
]


class _Resource(Documented):
    id: str
    """Random, and not to be guessed."""


class _Lifetime(Documented):
    error: Problem | None
    """Why it failed."""
    created_at: datetime
    """When it was accepted."""
    started_at: datetime | None
    """When a worker first took it."""
    finished_at: datetime | None
    """When it ended."""
    expires_at: datetime
    """When it will be removed, unless it has a name. This moves on with each use."""
    names: list[str]
    """The names that it has been given, which work wherever its id does."""
    links: dict[str, str]
    """The paths of what can be fetched or done next."""


class _JobState(_Resource):
    kind: JobKind
    """What the job does."""
    status: Status
    """The last three are final."""
    dataset_id: str
    """The data set that it works on, which later jobs can name."""
    filename: str
    """The name that its data set's file was sent under."""
    source_job_id: str | None
    """For a job that works on another's rules, that one."""
    parameters: dict[str, Any]
    """As they were sent, with the defaults filled in."""
    progress: Progress
    """How far it is."""
    result: JobResult | None
    """A summary, once the job has succeeded. The rows are behind `links`."""
    dataset: Profile | None
    """How the file was read, and what it holds."""


class Job(_Lifetime, _JobState):
    """A piece of work on a data set."""


class _DatasetState(_Resource):
    status: Literal["reading", "ready", "failed"]
    """The last two are final."""
    filename: str
    """The names that its files were sent under, the base's too. Of many, only the first."""
    upload_bytes: int
    """The size of the files as they were sent."""
    base_id: str | None
    """The data set that it was built on."""
    sources: list[SourceFile] | None
    """All the files that it was made from, the base's too. Null if an earlier release stored it
    with a base."""
    first_options: dict[str, Any]
    """The read options that were sent with the first of those."""


class ReadyDataset(_Lifetime, Profile, _DatasetState):
    """A file that has been read into baskets."""

    status: Literal["ready"]
    """Jobs on it start at once."""


class UnreadDataset(_Lifetime, _DatasetState):
    """A file that is being read, or could not be."""

    status: Literal["reading", "failed"]
    """Jobs on a data set that is still being read wait for it."""
    transactions: None = None
    items: None = None
    read_as: None = None
    dropped: None = None


Dataset = ReadyDataset | UnreadDataset


class JobList(Page[Job]):
    """Jobs, the newest first."""


class DatasetList(Page[Dataset]):
    """Data sets, the newest first."""


def path_of(record: records.Job | records.Dataset) -> str:
    return f"/v1/{record.type}s/{record.id}"


def show_job(job: records.Job) -> Job:
    shown = {"parameters": job.shown_parameters, "dataset": job.profile, "links": _job_links(job)}
    return Job.model_validate(dict(job) | shown)


def _job_links(job: records.Job) -> dict[str, str]:
    path, dataset, kind = path_of(job), f"/v1/datasets/{job.dataset_id}", kinds()[job.kind]
    selection = job.parameters.selection
    if other_where := getattr(job.result, "other_where", None):
        selection["where"] = other_where
    query = urlencode(selection, doseq=True)
    links = {"self": path, "dataset": dataset}
    for rows in ("items", "transactions"):
        links[rows] = f"{dataset}/{rows}?{query}".rstrip("?")
    if not job.ended:
        links["cancel"] = f"{path}/cancel"
    for table in (TABLES[name] for name in job.tables):
        links[table.route] = f"{path}/{table.route}"
        if "csv" in table.formats:
            links[f"{table.route}_csv"] = f"{path}/{table.route}.csv"
    if job.kind == "recommender" and job.result:
        links["kept_items"] = f"{path}/items"
    if kind.has_report and job.result:
        links["report"] = f"{path}/report"
    return links


def show_dataset(dataset: records.Dataset) -> Dataset:
    path = path_of(dataset)
    files = filter(None, [*dataset.files, dataset.catalog, *dataset.lookup_files])
    links = {"self": path}
    shown = dict(dataset) | {"links": links, "upload_bytes": sum(f.size for f in files)}
    first_options = dataset.first_options if dataset.base_id else dataset.sent_options
    shown |= {"sources": dataset.sources, "first_options": first_options or {}}
    if not dataset.profile:
        status = "failed" if dataset.ended else "reading"
        return UnreadDataset.model_validate(shown | {"status": status})
    links |= {rows: f"{path}/{rows}" for rows in ("items", "transactions")}
    return ReadyDataset.model_validate(shown | dict(dataset.profile) | {"status": "ready"})


def record_response(record: records.Job | records.Dataset, status: int = 200) -> Response:
    shown = show_job(record) if isinstance(record, records.Job) else show_dataset(record)
    response = Response(shown.model_dump_json(), status, media_type="application/json")
    if status == 202:
        response.headers["Location"] = path_of(record)
    if not record.ended:
        response.headers["Retry-After"] = "1"
    return response
