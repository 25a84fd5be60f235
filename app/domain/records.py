"""What is kept about each data set and job, and about the tasks that bring them to an end."""

import secrets
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from app.domain.errors import BasketryError
from app.domain.parameters import Correction, LadderParameters, MiningParameters
from app.domain.reading import Profile, ReadOptions
from app.domain.summaries import Ladder, MiningSummary, Seconds
from app.domain.tables import TableKind

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Stage = Literal["queued", "read", "mine", "rules", "store"]
JobKind = Literal["mining", "ladder", "comparison"]
Step = Literal["read", "mining", "ladder", "comparison", "shard", "merge"]
Lane = Literal["quick", "long"]


def new_id() -> str:
    return secrets.token_hex(16)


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

    @classmethod
    def of(cls, error: BasketryError) -> Self:
        return cls(
            type=f"urn:basketry:problem:{error.code}",
            title=error.title,
            status=error.status,
            code=error.code,
            detail=error.detail,
            **error.extra,
        )


class Progress(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    stage: Stage = "queued"
    """What the job is doing, or was doing when it ended."""
    fraction: float = 0
    """An estimate of how much of this stage is done, from 0 to 1."""


class ComparisonParameters(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    p_adjust: Correction = "holm"
    """The correction for testing the change in many rules."""


class ComparisonSummary(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    transactions: int
    """The number of transactions that the rules were mined from."""
    other_transactions: int
    """The number of transactions that they were recounted on."""
    rules: int
    """The number of rules recounted."""
    seconds: Seconds


JobParameters = MiningParameters | LadderParameters | ComparisonParameters
JobResult = MiningSummary | Ladder | ComparisonSummary

_PARAMETERS: dict[JobKind, type[JobParameters]] = {
    "mining": MiningParameters,
    "ladder": LadderParameters,
    "comparison": ComparisonParameters,
}


class Idempotency(BaseModel):
    """Digests of a request's Idempotency-Key and of what it asked for."""

    key: str
    request: str


class Record(BaseModel):
    format: Literal[1] = 1
    id: str = Field(default_factory=new_id)
    owner: str
    idempotency: Idempotency | None = None
    status: Status = "queued"
    progress: Progress = Progress()
    error: Problem | None = None
    profile: Profile | None = None
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime = Field(default_factory=now)
    # Its queued and running tasks, each with the fraction that it has done.
    tasks: dict[str, float] = {}
    # The time that its finished tasks took, which counts towards the time limit.
    seconds_spent: float = 0
    # The names of the stored bundles that belong to it.
    bundles: list[str] = []
    # The unfinished jobs that need it.
    dependents: list[str] = Field(default=[], validation_alias=AliasChoices("dependents", "users"))

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def expired(self) -> bool:
        return self.ended and not self.dependents and self.expires_at <= now()


class Dataset(Record):
    type: Literal["dataset"] = "dataset"
    filename: str
    upload_bytes: int
    options: ReadOptions


class Job(Record):
    type: Literal["job"] = "job"
    kind: JobKind
    dataset_id: str
    source_job_id: str | None = None
    parameters: JobParameters
    result: JobResult | None = None
    # The rows in each chunk of each result table.
    tables: dict[TableKind, list[int]] = {}

    @field_validator("parameters", mode="before")
    @classmethod
    def _of_its_kind(cls, parameters: object, info: ValidationInfo) -> JobParameters:
        return _PARAMETERS[info.data["kind"]].model_validate(parameters)

    @property
    def needs(self) -> list[str]:
        return [self.dataset_id, *filter(None, [self.source_job_id])]


class Task(BaseModel):
    """One attempt at one step of a record: one RQ job, of the same id. A rerun gets a new id."""

    id: str = Field(default_factory=new_id)
    record_id: str
    step: Step
    shard: int = 0
    lane: Lane = "quick"
    attempt: int = 1
    claimed: bool = False
