"""Names for jobs and data sets."""

from bisect import bisect_right
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.api import resources
from app.api.access import Owner
from app.api.bodies import read_fields, validate
from app.api.dependencies import TheStore, find_table
from app.api.recommenders import Recommenders
from app.api.routes.recommendations import wait_for_recommender
from app.records import Dataset, Job
from app.store import Store, names
from basketry.fields import Documented
from basketry.results.models import Page

router = APIRouter(tags=["names"])

NameInPath = Annotated[str, Path(description=names.RULE, examples=["shop"])]


class Target(Documented):
    id: Annotated[str, Field(max_length=100)]
    """The `id` of a succeeded job or a ready data set, or another name of it."""


class Name(Documented):
    name: str
    """It works wherever `id` does."""
    id: str
    """The job or data set that it names."""
    type: Literal["job", "dataset"]
    """Which of the two that is."""
    links: dict[str, str]
    """The paths of the name, and of what it names."""


class NameList(Page[Name]):
    """Names, in alphabetical order."""


def _show_name(name: str, record: Job | Dataset) -> Name:
    links = {"self": f"/v1/names/{quote(name)}", record.type: resources.path_of(record)}
    return Name(name=name, id=record.id, type=record.type, links=links)


@router.get("/v1/names")
def list_names(
    store: TheStore,
    owner: Owner,
    limit: resources.Limit = 100,
    cursor: Annotated[str, Query(description="A page's `next_cursor`.")] = "",
) -> NameList:
    """Your names, of jobs and of data sets."""
    every = names.list_names(store, owner)
    start = bisect_right(every, cursor)
    page = every[start : start + limit]
    return NameList(
        results=[_show_name(*named) for named in names.find_many(store, owner, *page).items()],
        total=len(every),
        next_cursor=page[-1] if start + limit < len(every) else None,
    )


@router.get("/v1/names/{name}")
def get_name(store: TheStore, owner: Owner, name: NameInPath) -> Name:
    """What a name stands for now."""
    return _show_name(name, names.find(store, owner, name))


_BODY = {"application/json": {"schema": Target.model_json_schema()}}


@router.put("/v1/names/{name}", openapi_extra={"requestBody": {"required": True, "content": _BODY}})
async def put_name(request: Request, store: TheStore, owner: Owner, name: NameInPath) -> Name:
    """Name a succeeded job or a ready data set, or move the name to it.

    The name works throughout the move. What has a name does not expire, and cannot be deleted.
    """
    names.check(name)
    target = validate(Target, await read_fields(request, Target))
    record = await run_in_threadpool(names.find_nameable, store, target.id, owner)
    if isinstance(record, Job):
        await _preload_rules(request, store, name, record)
    return _show_name(name, await run_in_threadpool(names.assign, store, name, record.id, owner))


async def _preload_rules(request: Request, store: Store, name: str, job: Job) -> None:
    """Gets the job's rules into memory while the name's callers are still served by the old job."""
    if (rules := find_table(store, job, "rules")) is None:
        return
    recommenders: Recommenders = request.app.state.recommenders
    variants: set[tuple[str | None, int]] = {(None, 0)} if job.kind == "recommender" else set()
    old = (await run_in_threadpool(names.find_many, store, job.owner, name)).get(name)
    if isinstance(old, Job) and (old_rules := find_table(store, old, "rules")) is not None:
        variants |= recommenders.variants_held(old_rules)
    for variant in variants:
        await wait_for_recommender(recommenders.get(job.owner, rules, *variant))


@router.delete("/v1/names/{name}", status_code=204, response_class=Response)
def delete_name(store: TheStore, owner: Owner, name: NameInPath) -> None:
    """Remove a name. What it named stays, and can expire again."""
    names.remove(store, name, owner)
