"""Holding an answer until a job or data set has ended."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

from app.store import OUTAGES
from app.store.notifications import Notifications
from app.store.records import AnyRecord, find

_SECONDS_BETWEEN_LOOKS = 2

Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Hold the answer until it has ended, for at most this long."),
]


async def once_ended(
    request: Request,
    kind: type[AnyRecord],
    reference: str,
    owner: str,
    seconds: float,
    known: AnyRecord | None = None,
) -> AnyRecord:
    """The record when it ends, or as last seen when the time is up. Waiting holds no thread."""
    notifications: Notifications = request.app.state.notifications
    look = partial(find, request.app.state.store, kind, reference, owner)
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with notifications.watch(reference) as news:
        while True:
            news.clear()
            try:
                known = await run_in_threadpool(look)
            except OUTAGES:
                if known is None:
                    raise
            if known.ended or clock() >= deadline:
                return known
            with suppress(TimeoutError):
                async with asyncio.timeout(min(_SECONDS_BETWEEN_LOOKS, deadline - clock())):
                    await news.wait()
