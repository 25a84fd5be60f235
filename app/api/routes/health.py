"""Liveness, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field

from app.api.access import Owner
from app.api.dependencies import TheStore
from app.store import server, suppress_redis_errors
from app.store.metrics import Collector
from app.store.worker_registry import live_workers
from basketry.errors import UnavailableError

router = APIRouter(tags=["health"])


class Alive(BaseModel):
    status: Literal["alive"] = "alive"


class Ready(BaseModel):
    status: Literal["ready"] = "ready"
    workers: int = Field(description="The warm workers, busy or idle.")


@router.get("/healthz")
async def check_health() -> Alive:
    """The API process is alive. This asks nothing of Redis."""
    return Alive()


@router.get("/readyz")
def check_readiness(store: TheStore) -> Ready:
    """Redis answers as a primary that keeps its data, and at least one warm worker is there."""
    server.require_durable(store, server.status(store))
    if not (workers := len(live_workers(store))):
        raise UnavailableError(
            "No worker is warm yet. Wait for one to load its kernels, or run `basketry worker`."
        )
    return Ready(workers=workers)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request, store: TheStore, owner: Owner) -> Response:
    """For Prometheus: queues, workers, outcomes and storage, and your own requests and names."""
    with suppress_redis_errors():
        request.app.state.request_metrics.save()
    return Response(generate_latest(Collector(store, owner)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
