"""Holding an answer until a job or data set has ended."""

import asyncio
from contextlib import AbstractContextManager, suppress
from typing import Annotated

from fastapi import Query, Request

from app.store import OUTAGES, resolved_names
from app.store.lookups import look_up
from app.store.notifications import News, Notifications
from app.store.records import AnyRecord, owned, parse

LONGEST_WAIT = 300
_SECONDS_BETWEEN_LOOKS = 2

Wait = Annotated[
    float,
    Query(
        ge=0,
        le=LONGEST_WAIT,
        description="Hold the answer until it has ended, for at most this long.",
    ),
]


async def once_ended(
    request: Request, kind: type[AnyRecord], reference: str, owner: str, seconds: float
) -> AnyRecord:
    """The record when it ends, or as last seen when the time is up. Waiting holds no thread."""
    with watching(request, reference) as news:
        record = await look_up(request.app.state.store, kind, reference, owner)
        return await follow(request, record, news, seconds)


def watching(request: Request, record_id: str) -> AbstractContextManager[News]:
    notifications: Notifications = request.app.state.notifications
    return notifications.watch(record_id)


async def follow(request: Request, record: AnyRecord, news: News, seconds: float) -> AnyRecord:
    """As `once_ended`, for a record that was read while `news` was being watched for."""
    # The request may have made this record, so it must not be repeated if the record is deleted.
    resolved_names.forget()
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    while not record.ended and (left := deadline - clock()) > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_SECONDS_BETWEEN_LOOKS, left)):
                await news.wait()
        if news.stored:
            return owned(parse(news.stored), type(record), record.owner)
        news.clear()
        with suppress(*OUTAGES):
            record = await look_up(request.app.state.store, type(record), record.id, record.owner)
    return record
