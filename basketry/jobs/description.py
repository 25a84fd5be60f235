"""What is known of a job besides its rows, wherever it runs."""

import secrets
from datetime import datetime
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator

from basketry.data.parameters import Selection
from basketry.data.profile import Profile
from basketry.errors import ResultNotAvailableError
from basketry.jobs.kinds import kinds
from basketry.results.tables import TABLES, TableName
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

    @property
    def shown_parameters(self) -> dict[str, Any]:
        """With the defaults filled in, and exact numbers as floats."""
        return {
            name: float(value) if isinstance(value, Decimal) else value
            for name, value in self.parameters
        }

    def table_behind(self, route: str) -> TableName | None:
        """The table that it has behind a route such as `rules`, if it has one."""
        return next((table for table in self.tables if TABLES[table].route == route), None)

    def required_table(self, route: str) -> TableName:
        if table := self.table_behind(route):
            return table
        if route in kinds()[self.kind].tables:
            raise ResultNotAvailableError(
                f"This job was not asked for {route}. Mine its data set again with min_confidence."
            )
        raise ResultNotAvailableError(
            f"A job of the kind {self.kind} has no {route}; a mining job has."
        )

    def require_own_rules(self) -> None:
        """Checks that another job can try its rules."""
        kinds()[self.kind].require_usable_rows()
        self.required_table("rules")
        if self.source_job_id:
            raise ResultNotAvailableError(
                f"This is a {self.kind}. Use the job that made its rules, {self.source_job_id}."
            )

    def require_report(self) -> None:
        if not kinds()[self.kind].has_report:
            having = ", ".join(name for name, kind in kinds().items() if kind.has_report)
            raise ResultNotAvailableError(
                f"A job of the kind {self.kind} has no report. These kinds have one: {having}."
            )
