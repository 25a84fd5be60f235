"""What routes ask for: the store, the caller, and the caller's jobs and results."""

from typing import Annotated, cast

from fastapi import Depends, Path, Request

from app.api.access import Owner
from app.domain.errors import ResultNotAvailableError
from app.domain.records import Job
from app.domain.tables import StoredTable
from app.store import Store
from app.store.records import find
from app.store.results import ResultTable


async def _store(request: Request) -> Store:
    return cast(Store, request.app.state.store)


TheStore = Annotated[Store, Depends(_store)]
JobId = Annotated[str, Path(description="The job's `id`.")]


def _succeeded_job(store: TheStore, owner: Owner, job_id: JobId) -> Job:
    job = find(store, Job, job_id, owner)
    if not job.ended:
        raise ResultNotAvailableError(
            f"The job is still {job.status}. GET /v1/jobs/{job.id}?wait=60 answers when it ends."
        )
    if job.status != "succeeded":
        why = f"failed: {job.error.detail}" if job.error else "was cancelled. Submit it again."
        raise ResultNotAvailableError(f"The job has no results, because it {why}")
    return job


SucceededJob = Annotated[Job, Depends(_succeeded_job)]


async def _itemsets(store: TheStore, job: SucceededJob) -> StoredTable:
    if "itemsets" not in job.tables:
        raise ResultNotAvailableError(f"A {job.kind} job has no itemsets; a mining job has.")
    return ResultTable(store, job, "itemsets")


async def _rules_if_any(store: TheStore, job: SucceededJob) -> StoredTable | None:
    kind = next((kind for kind in job.tables if kind != "itemsets"), None)
    return ResultTable(store, job, kind) if kind else None


Itemsets = Annotated[StoredTable, Depends(_itemsets)]
RulesIfAny = Annotated[StoredTable | None, Depends(_rules_if_any)]


async def _rules(rules: RulesIfAny) -> StoredTable:
    if rules is None:
        raise ResultNotAvailableError(
            "This job was not asked for rules. Mine its data set again with min_confidence."
        )
    return rules


Rules = Annotated[StoredTable, Depends(_rules)]
