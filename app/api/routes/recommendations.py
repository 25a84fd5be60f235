"""Items to suggest for baskets."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from app.api import cors
from app.api.access import Caller
from app.api.dependencies import JobId, SucceededJob, TheStore, required_table, succeeded_job
from app.api.heavy import Heavy, HeavyWork
from app.api.recommenders import Recommenders
from app.records import Job
from app.store import api_keys
from app.store.api_keys import ApiKey
from app.store.recent import RecentJobs
from basketry.errors import ForbiddenError, InvalidParameterError, from_validation_errors
from basketry.recommending.answers import RecommendationAnswer, Recommendations
from basketry.recommending.kept_items import KeptItemPage, KeptItemQuery, kept_item_page
from basketry.recommending.public_answers import MIN_CUSTOMERS, PublicAnswer, public_request
from basketry.recommending.recommender import Recommender
from basketry.recommending.request import BasketQuery, RecommendationRequest

_PATH = "/v1/jobs/{job_id}/recommendations"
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
    _PATH,
    response_model=Recommendations,
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def recommend_items(request: Request, key: Caller, job_id: JobId) -> Response:
    """For each basket, the best items that it lacks, from the rules whose antecedent it holds.

    Each item comes once, with its best rule.
    """
    body = await request.body()
    offers = _Offers(request, key, await _find_job(request.app, job_id, key.owner))
    is_small = len(body) <= _SMALL_BODY_BYTES
    answer = await (offers.answer(_parse_body(body)) if is_small else offers.answer_batch(body))
    return Response(answer, headers={"Cache-Control": "no-store"}, media_type="application/json")


@router.get(
    _PATH,
    response_model=Recommendations,
    responses={304: {"description": "The answer is still that of `If-None-Match`."}},
)
async def get_recommendations(
    request: Request, key: Caller, job_id: JobId, query: Annotated[BasketQuery, Query()]
) -> Response:
    """What the POST answers for one basket, with an `ETag`."""
    offers = _Offers(request, key, await _find_job(request.app, job_id, key.owner))
    answer = await offers.answer(query.as_request())
    # A cache must ask again each time, since a name can move and a key can end.
    caching = f"{'public' if key.is_public else 'private'}, no-cache"
    headers = {
        "Cache-Control": caching if query.customer is None else "no-store",
        # From the answer alone, so that it tells nothing more than that does.
        "ETag": f'"{hashlib.blake2b(answer, digest_size=16).hexdigest()}"',
        "Vary": "Authorization, Origin",
    }
    if _is_held(headers["ETag"], request):
        return Response(status_code=304, headers=headers)
    return Response(answer, headers=headers, media_type="application/json")


def _is_held(etag: str, request: Request) -> bool:
    """A proxy that compresses the answer makes its tag weak."""
    held = ",".join(request.headers.getlist("if-none-match")).split(",")
    return any(tag.strip().removeprefix("W/") in (etag, "*") for tag in held)


@router.options(_PATH, include_in_schema=False)
def answer_preflight(request: Request, store: TheStore) -> Response:
    """A preflight has no key, so any public key's origin passes. Its request is checked in full."""
    if not api_keys.has_origin(store, origin := request.headers.get("origin", "")):
        raise ForbiddenError("No key has this page's origin among its origins.")
    headers = cors.PREFLIGHT_HEADERS | {"Access-Control-Allow-Origin": origin}
    return Response(status_code=204, headers=headers)


@router.get("/v1/jobs/{job_id}/items", response_model=KeptItemPage)
async def list_kept_items(
    store: TheStore, job: SucceededJob, query: Annotated[KeptItemQuery, Query()], heavy: Heavy
) -> Response:
    """Search the items that a job can recommend, by name or label. It needs no data set."""
    rules = required_table(store, job, "rules")
    page = await heavy.run(lambda: kept_item_page(rules, query).model_dump_json())
    return Response(page, media_type="application/json")


async def _find_job(app: FastAPI, reference: str, owner: str) -> Job:
    recent: RecentJobs = app.state.recent_jobs
    if not (job := await recent.get(reference, owner)):
        job = await run_in_threadpool(succeeded_job, app.state.store, owner, reference)
        recent.add(reference, job)
    return job


class _Offers:
    """One job's recommendations, as far as one key may have them."""

    def __init__(self, request: Request, key: ApiKey, job: Job) -> None:
        self._request, self._key, self._job = request, key, job
        self._rules = required_table(request.app.state.store, job, "rules")

    async def answer(self, query: RecommendationRequest) -> bytes:
        """A small request is answered on the event loop, so that it never waits for a thread."""
        query = self._allowed(query)
        loading = self._load(query)
        ready = loading.result() if loading.done() else await wait_for_recommender(loading)
        answer = self._prepare(ready, query)
        if answer.is_quick:
            return answer.json()
        return await HeavyWork(self._request, self._key.owner).run(answer.json)

    async def answer_batch(self, body: bytes) -> bytes:
        def answer_if_loaded() -> bytes | Future[Recommender]:
            query = self._allowed(_parse_body(body))
            loading = self._load(query)
            return self._prepare(loading.result(), query).json() if loading.done() else loading

        heavy = HeavyWork(self._request, self._key.owner)
        async with heavy.until_disconnect():
            answer = await heavy.step(answer_if_loaded, heavy.capacity.page_slots)
            if isinstance(answer, bytes):
                return answer
            # A load cannot be stopped, so no thread waits for it. The body is parsed again
            # afterwards, because parsed it would take many times the memory while it waits.
            ready = await wait_for_recommender(answer)
            return await heavy.step(
                lambda: self._prepare(ready, self._allowed(_parse_body(body))).json(),
                heavy.capacity.page_slots,
            )

    def _allowed(self, query: RecommendationRequest) -> RecommendationRequest:
        return public_request(query, self._key.columns) if self._key.is_public else query

    def _load(self, query: RecommendationRequest) -> Future[Recommender]:
        recommenders: Recommenders = self._request.app.state.recommenders
        min_customers = MIN_CUSTOMERS if self._key.is_public else 0
        return recommenders.get(self._key.owner, self._rules, query.measure, min_customers)

    def _prepare(self, ready: Recommender, query: RecommendationRequest) -> RecommendationAnswer:
        if self._key.is_public:
            _require_counted_customers(self._job, ready)
            return PublicAnswer(ready, query)
        return RecommendationAnswer(ready, query)


def _require_counted_customers(job: Job, recommender: Recommender) -> None:
    """For a public key, baskets stand in for customers only where nothing tells who bought them.

    An added item may be a customer's id, and a job on another's rules has other data than they had.
    """
    has_customers = job.profile and job.profile.read_as.customer_column
    may_know_customers = has_customers or job.parameters.add_items or job.source_job_id
    if may_know_customers and not recommender.counts_customers:
        raise ForbiddenError(
            "A public key cannot use this job, since its rules do not count their customers and "
            "may be one household's. Give the name to a recommender."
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
