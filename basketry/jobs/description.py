"""What is known of a job besides its rows, wherever it runs."""

import secrets
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator

from basketry.data.parameters import Selection
from basketry.data.profile import Profile
from basketry.jobs.kinds import kinds
from basketry.summaries import Summary


def new_id() -> str:
    return secrets.token_hex(16)


class JobDescription(BaseModel):
    id: str = Field(default_factory=new_id)
    kind: str
    dataset_id: str
    # These three are copies of its data set's, since a job can outlive that.
    filename: str = ""
    profile: Profile | None = None
    root_id: str | None = None
    # For a job on another's rules: that one, and whether the request had a `dataset_id`.
    source_job_id: str | None = None
    names_dataset: bool = False
    # Whether the transactions that made its rules are on record. Formats 1 and 2 lack that.
    has_fingerprints: bool = False
    parameters: SerializeAsAny[Selection]
    result: SerializeAsAny[Summary] | None = None
    # The rows in each chunk of each result table.
    tables: dict[str, list[int]] = {}
    finished_at: datetime | None = None

    @field_validator("parameters", "result", mode="before")
    @classmethod
    def _of_its_kind(cls, value: Any, info: ValidationInfo) -> BaseModel | None:
        kind = kinds()[info.data["kind"]]
        model = kind.parameters if info.field_name == "parameters" else kind.summary
        return None if value is None else model.model_validate(value)
