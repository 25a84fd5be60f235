"""The stored models: a record for each data set and job, and the tasks that do their work."""

from datetime import UTC, datetime
from typing import Annotated, Any, Final, Literal, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from app.lanes import Lane
from basketry.data.profile import Profile
from basketry.data.read_options import ReadOptions
from basketry.errors import BasketryError
from basketry.fields import Documented
from basketry.hints import HintDetail
from basketry.jobs.description import JobDescription, new_id
from basketry.summaries import Stage

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
# A job starts with `work`. If that splits it, each `part` runs, and then `join` merges them.
Step = Literal["work", "part", "join"]
FORMAT: Final = 3
_MAX_FILENAMES_LISTED = 3


def now() -> datetime:
    return datetime.now(UTC)


class Problem(BaseModel):
    """An error, as RFC 9457 has it. Some codes bring further members."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    type: str
    """The code as a URI."""
    title: str
    """The same for every error of this code."""
    status: int
    """The HTTP status that goes with the code."""
    code: str
    """A stable name to branch on."""
    detail: str
    """The cause, and the way out."""
    hint_details: list[HintDetail] = []
    """Each way out that can be sent as it is, in the form of a hint's data."""

    @classmethod
    def of(cls, error: BasketryError) -> Self:
        remedy = HintDetail(code=error.code, values=error.extra, change=error.change)
        return cls(
            type=f"urn:basketry:problem:{error.code}",
            title=error.title,
            status=error.status,
            code=error.code,
            detail=error.detail,
            hint_details=[remedy] if error.change else [],
            **error.extra,
        )


class Progress(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    stage: Stage = "queued"
    """What the job is doing, or was doing when it ended."""
    fraction: float = 0
    """An estimate of how much of this stage is done, from 0 to 1."""


class Idempotency(BaseModel):
    """Digests of a request's Idempotency-Key and of what it asked for."""

    key: str
    request: str


def _upgrade_lineage(stored: str | dict[str, int] | None) -> str | None:
    """Format 2 kept the whole chain of data sets, as the keys of `lineage`."""
    return next(iter(stored), None) if isinstance(stored, dict) else stored


class Record(BaseModel):
    # The stored format of its bundles. app/store/upgrades.py updates an older record's fields.
    format: Literal[1, 2, 3] = FORMAT
    id: str = Field(default_factory=new_id)
    owner: str
    idempotency: Idempotency | None = None
    status: Status = "queued"
    progress: Progress = Progress()
    error: Problem | None = None
    # These three describe the data set. A job has copies, since it can outlive that.
    filename: str = ""
    profile: Profile | None = None
    # The first data set in the chain of `base_id`s that leads to this one, which may be itself.
    root_id: Annotated[str | None, BeforeValidator(_upgrade_lineage)] = Field(
        default=None, validation_alias=AliasChoices("root_id", "lineage")
    )
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime = Field(default_factory=now)
    # Its queued and running tasks, each with the fraction that it has done.
    tasks: dict[str, float] = {}
    # How many parts its work was divided into.
    parts: int = 0
    # The time that its finished tasks took, which counts towards the time limit.
    seconds_spent: float = 0
    # The names of the stored bundles that belong to it.
    bundles: list[str] = []
    # What each counts for in its owner's storage. None if an earlier release stored the record.
    bundle_bytes: dict[str, int] | None = None
    # Its owner's share of the storage. Workers need not know the keys, so the API notes it here.
    max_share: float = 1
    # The unfinished jobs and data sets that need it.
    dependents: list[str] = []
    # The names that its owner has given it.
    names: list[str] = []

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def can_expire(self) -> bool:
        return self.ended and not self.dependents and not self.names

    @property
    def expired(self) -> bool:
        return self.can_expire and self.expires_at <= now()


class UploadedFile(BaseModel):
    # The name under which the bundle `upload` holds the file.
    value: str
    filename: str
    size: int
    # The charset that the sender gave for it.
    encoding: str | None = None


class SourceFile(Documented):
    field: Literal["file", "catalog", "lookup"]
    """The field that it was sent in."""
    filename: str
    """The name that it was sent under."""
    size: int
    """In bytes."""


class Dataset(Record):
    type: Literal["dataset"] = "dataset"
    kind: Literal["dataset"] = "dataset"
    files: list[UploadedFile]
    catalog: UploadedFile | None = None
    lookup_files: list[UploadedFile] = []
    base_id: str | None = None
    options: ReadOptions
    # The base's `sources`, which outlive it. Releases before 0.3.0 did not keep them.
    base_sources: list[SourceFile] | None = None
    # The options that were sent with the first files, if this has a base.
    first_options: dict[str, Any] | None = None

    @property
    def sources(self) -> list[SourceFile] | None:
        """The files that its lines and tables came from, if all of them are known."""
        if self.base_id and self.base_sources is None:
            return None
        catalogs = [self.catalog] if self.catalog else []
        uploads = {"file": self.files, "catalog": catalogs, "lookup": self.lookup_files}
        own = [
            SourceFile.model_validate({"field": field, **dict(file)})
            for field, files in uploads.items()
            for file in files
        ]
        # A catalogue takes the place of the base's, and a lookup that of one with its name.
        new_lookups = {file.filename for file in self.lookup_files}
        kept = [
            source
            for source in self.base_sources or ()
            if not (source.field == "catalog" and self.catalog)
            and not (source.field == "lookup" and source.filename in new_lookups)
        ]
        return kept + own

    def describe_sources(self, base: Self | None) -> None:
        """Notes what the base was made from, and takes a title from all the files of sales."""
        if base:
            self.base_sources = base.sources
            self.first_options = base.first_options if base.base_id else base.sent_options
        sales = [source for source in self.sources or () if source.field == "file"]
        names = [source.filename for source in sales] or [file.filename for file in self.files]
        if len(names) > _MAX_FILENAMES_LISTED:
            names = [f"{names[0]} and {len(names) - 1} more"]
        self.filename = ", ".join(names)

    @property
    def sent_options(self) -> dict[str, Any]:
        return self.options.model_dump(exclude_defaults=True)

    @property
    def needs(self) -> list[str]:
        """The ids of the records that its work reads. The first is a data set, to wait for."""
        return [self.base_id] if self.base_id else []


class Job(Record, JobDescription):
    type: Literal["job"] = "job"

    @property
    def needs(self) -> list[str]:
        return [self.dataset_id, *filter(None, [self.source_job_id])]


def _upgrade_step(step: str) -> str:
    """Format 1 named a step after its job's kind. Those steps restart as `work`."""
    return step if step in ("part", "join") else "work"


class Task(BaseModel):
    """One attempt at one step of a record: an RQ job with the same id. A rerun gets a new id."""

    id: str = Field(default_factory=new_id)
    record_id: str
    # The record's, which `enqueue` fills in.
    owner: str = ""
    step: Annotated[Step, BeforeValidator(_upgrade_step)] = "work"
    part: int = 0
    lane: Lane = "quick"
    attempt: int = 1
    # Whether its start has been recorded.
    started: bool = False
