"""Long polling: delays a response until a job or data set has ended."""

import asyncio
from contextlib import AbstractContextManager, suppress
from typing import Annotated

from fastapi import Query, Request

from app.store import OUTAGES, resolved_names
from app.store.finding import AnyRecord, parse, require_owned
from app.store.lookups import look_up
from app.store.notifications import EndEvent, Notifications

MAX_WAIT_SECONDS = 300
_RECHECK_SECONDS = 2

Wait = Annotated[
    float,
    Query(
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="Hold the answer until it has ended, for at most this long.",
    ),
]


async def get_when_ended(
    request: Request, kind: type[AnyRecord], reference: str, owner: str, seconds: float
) -> AnyRecord:
    """The record when it ends, or as last seen when the time is up. Waiting holds no thread."""
    with watch_for_end(request, reference) as end_event:
        record = await look_up(request.app.state.store, kind, reference, owner)
        return await wait_for_end(request, record, end_event, seconds)


def watch_for_end(request: Request, record_id: str) -> AbstractContextManager[EndEvent]:
    notifications: Notifications = request.app.state.notifications
    return notifications.watch(record_id)


async def wait_for_end(
    request: Request, record: AnyRecord, end_event: EndEvent, seconds: float
) -> AnyRecord:
    """Like `get_when_ended`, for a record that was read after `watch_for_end` began."""
    # The request may have made this record, so it must not be repeated if the record is deleted.
    resolved_names.forget()
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    while not record.ended and (left := deadline - clock()) > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_RECHECK_SECONDS, left)):
                await end_event.wait()
        if end_event.stored:
            return require_owned(parse(end_event.stored), type(record), record.owner)
        end_event.clear()
        with suppress(*OUTAGES):
            record = await look_up(request.app.state.store, type(record), record.id, record.owner)
    return record
