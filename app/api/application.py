"""The FastAPI application."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from redis import RedisError
from starlette.exceptions import HTTPException

from app import logs
from app.api import access, openapi, problems, query_parameters
from app.api.middleware import RequestMiddleware
from app.api.moved_names import RetryOnMovedName
from app.api.routes import (
    datasets,
    docs_page,
    health,
    items_and_transactions,
    job_creation,
    jobs,
    keys,
    names,
    recommendations,
    reports,
    results,
    session,
    workbench,
)
from app.settings import Settings
from app.store import Store
from app.store.notifications import Notifications
from app.store.request_metrics import RequestMetrics

_METRICS_SECONDS = 5
_DESCRIPTION = """
Frequent itemsets and association rules.

1. Open **POST /v1/jobs**, choose a file, set `wait` to 30 and press Execute. With no other field,
   its rules are the strongest findings.
2. Take the job's `id` to its rules, itemsets or report.

The [workbench](.) does the same without a form.

Every error is a problem document, whose `detail` names the cause and the way out.
"""


def _warm_up() -> None:
    """Loads what a first request would wait for, while the API already answers."""
    for package in ("basketry.kernels", "basketry.recommending"):
        import_module(f"{package}.warmup").warm_up()
    # A full collection over all the imported libraries would stall every request under way.
    gc.freeze()
    logs.info("api warm")


def _save_metrics(app: FastAPI) -> None:
    with suppress(RedisError):
        app.state.request_metrics.save()


async def _keep_saving_metrics(app: FastAPI) -> None:
    while True:
        await asyncio.sleep(_METRICS_SECONDS)
        await run_in_threadpool(_save_metrics, app)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    listening = asyncio.create_task(app.state.notifications.listen())
    warming = asyncio.create_task(run_in_threadpool(_warm_up))
    saving = asyncio.create_task(_keep_saving_metrics(app))
    yield
    listening.cancel()
    saving.cancel()
    await asyncio.wait([listening, saving, warming])
    _save_metrics(app)
    app.state.store.redis.close()


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    logs.configure(settings.log_level)
    app = FastAPIOffline(
        title="Basketry",
        version=version("basketry"),
        description=_DESCRIPTION,
        # Relative to the document, so that it holds under a proxy's prefix.
        servers=[{"url": "."}],
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        dependencies=[Depends(access.guard), Depends(query_parameters.check_query)],
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store = Store(settings)
    app.state.notifications = Notifications(settings)
    app.state.request_metrics = RequestMetrics(app.state.store)
    # The last one added is the outermost.
    app.add_middleware(RetryOnMovedName)
    app.add_middleware(RequestMiddleware)
    # All other errors reach RequestMiddleware, which answers them in the same way.
    app.add_exception_handler(HTTPException, problems.respond)
    app.add_exception_handler(RequestValidationError, problems.respond)
    job_routes = job_creation, jobs, recommendations, results, reports
    for routes in (
        *job_routes,
        datasets,
        items_and_transactions,
        names,
        keys,
        session,
        workbench,
        docs_page,
        health,
    ):
        app.include_router(routes.router)
    openapi.add_problem_responses(app)
    return app
