"""Items to suggest for baskets."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from app.api.access import Owner
from app.api.dependencies import JobId, required_table, succeeded_job
from app.api.heavy import HeavyWork
from app.api.recommenders import Recommenders
from app.records import Job
from app.store.recent import RecentJobs
from basketry.errors import InvalidParameterError, from_validation_errors
from basketry.recommending.answers import RecommendationAnswer, Recommendations
from basketry.recommending.recommender import Recommender
from basketry.recommending.request import RecommendationRequest
from basketry.results.stored_table import StoredTable

# Reading this much takes about as long as handing it to a thread would.
_SMALL_BODY_BYTES = 8192
_BODY = {"application/json": {"schema": RecommendationRequest.model_json_schema()}}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    settings = app.state.store.settings
    app.state.recommenders = Recommenders(settings.max_index_bytes)
    async with aclosing(RecentJobs(settings)) as app.state.recent_jobs:
        yield


router = APIRouter(tags=["results"], lifespan=_lifespan)


@router.post(
    "/v1/jobs/{job_id}/recommendations",
    response_model=Recommendations,
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def recommend_items(request: Request, owner: Owner, job_id: JobId) -> Response:
    """For each basket, the best items that it lacks, from the rules whose antecedent it holds.

    Each item comes once, with its best rule.
    """
    body = await request.body()
    job = await _find_job(request.app, job_id, owner)
    return Response(await _answer(request, job, body), media_type="application/json")


async def _find_job(app: FastAPI, reference: str, owner: str) -> Job:
    recent: RecentJobs = app.state.recent_jobs
    if not (job := await recent.get(reference, owner)):
        job = await run_in_threadpool(succeeded_job, app.state.store, owner, reference)
        recent.add(reference, job)
    return job


async def _answer(request: Request, job: Job, body: bytes) -> bytes:
    """A small request is answered on the event loop, so that it never waits for a thread."""
    rules = required_table(request.app.state.store, job, "rules")
    recommenders: Recommenders = request.app.state.recommenders
    if len(body) > _SMALL_BODY_BYTES:
        return await _answer_batch(HeavyWork(request, job.owner), rules, body)

    query = _parse_body(body)
    loading = recommenders.get(job.owner, rules, query.measure)
    answer = RecommendationAnswer(
        loading.result() if loading.done() else await wait_for_recommender(loading), query
    )
    if answer.is_quick:
        return answer.json()
    return await HeavyWork(request, job.owner).run(answer.json)


async def _answer_batch(heavy: HeavyWork, rules: StoredTable, body: bytes) -> bytes:
    recommenders: Recommenders = heavy.request.app.state.recommenders

    def answer_if_loaded() -> bytes | Future[Recommender]:
        query = _parse_body(body)
        loading = recommenders.get(heavy.owner, rules, query.measure)
        return RecommendationAnswer(loading.result(), query).json() if loading.done() else loading

    async with heavy.until_disconnect():
        answer = await heavy.step(answer_if_loaded, heavy.capacity.page_slots)
        if isinstance(answer, bytes):
            return answer
        # A load cannot be stopped, so no thread waits for it. The body is parsed again afterwards,
        # because a waiting request would take many times the memory with its body parsed.
        ready = await wait_for_recommender(answer)
        return await heavy.step(
            lambda: RecommendationAnswer(ready, _parse_body(body)).json(), heavy.capacity.page_slots
        )


async def wait_for_recommender(loading: Future[Recommender]) -> Recommender:
    # Other requests wait for the same load, so this one must not cancel it.
    return await asyncio.shield(asyncio.wrap_future(loading))


def _parse_body(body: bytes) -> RecommendationRequest:
    """As JSON whatever its content type, since `curl -d` labels everything as a form."""
    try:
        return RecommendationRequest.model_validate_json(body)
    except ValidationError as error:
        errors = error.errors(include_input=False)
        cause = from_validation_errors(errors).detail if body else "The body is empty."
        example = '{"baskets": [["tea", "jam"]], "limit": 5}'
        raise InvalidParameterError(f"{cause} Send JSON such as {example}.") from None
