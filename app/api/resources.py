"""Jobs and data sets as clients see them."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from app.domain import records
from app.domain.reading import Profile
from app.domain.records import JobKind, JobResult, Problem, Progress, Status


class _Resource(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    """Random, and not to be guessed."""


class _Lifetime(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    error: Problem | None
    """Why it failed."""
    created_at: datetime
    """When it was accepted."""
    started_at: datetime | None
    """When a worker first took it."""
    finished_at: datetime | None
    """When it ended."""
    expires_at: datetime
    """When it will be removed. This moves on when it ends, and with each job on a data set."""
    links: dict[str, str]
    """The paths of what can be fetched or done next."""


class _JobState(_Resource):
    kind: JobKind
    """What the job does."""
    status: Status
    """The last three are final."""
    dataset_id: str
    """The data set that it works on, which later jobs can name."""
    source_job_id: str | None
    """For a comparison, the job whose rules are recounted."""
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


class _Upload(_Resource):
    status: Literal["reading", "ready", "failed"]
    """The last two are final."""
    filename: str
    """The name that the file was sent under."""
    upload_bytes: int
    """The size of the file as it was sent."""


class ReadyDataset(_Lifetime, Profile, _Upload):
    """A file that has been read into baskets."""

    status: Literal["ready"]
    """Jobs on it start at once."""


class UnreadDataset(_Lifetime, _Upload):
    """A file that is being read, or could not be."""

    status: Literal["reading", "failed"]
    """Jobs on a data set that is still being read wait for it."""
    transactions: None = None
    items: None = None
    read_as: None = None
    dropped: None = None


Dataset = ReadyDataset | UnreadDataset


class _Listing(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    total: int
    """The number on all pages."""
    next_cursor: str | None
    """The `cursor` of the next page, or null on the last."""


class JobList(_Listing):
    results: list[Job]
    """The newest first."""


class DatasetList(_Listing):
    results: list[Dataset]
    """The newest first."""


def path_of(record: records.Job | records.Dataset) -> str:
    return f"/v1/{record.type}s/{record.id}"


def show_job(job: records.Job) -> Job:
    path = path_of(job)
    links = {"self": path, "dataset": f"/v1/datasets/{job.dataset_id}"}
    if not job.ended:
        links["cancel"] = f"{path}/cancel"
    for kind in job.tables:
        table = "itemsets" if kind == "itemsets" else "rules"
        links |= {table: f"{path}/{table}", f"{table}_csv": f"{path}/{table}.csv"}
    if "itemsets" in job.tables:
        links["report"] = f"{path}/report"
    parameters = {
        name: float(value) if isinstance(value, Decimal) else value
        for name, value in job.parameters
    }
    shown = {"parameters": parameters, "dataset": job.profile, "links": links}
    return Job.model_validate(dict(job) | shown)


def show_dataset(dataset: records.Dataset) -> Dataset:
    shown = dict(dataset) | {"links": {"self": path_of(dataset)}}
    if dataset.profile:
        return ReadyDataset.model_validate(shown | dict(dataset.profile) | {"status": "ready"})
    return UnreadDataset.model_validate(
        shown | {"status": "failed" if dataset.ended else "reading"}
    )
