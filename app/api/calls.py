"""What the routes for jobs and data sets have in common: submitting, waiting and answering."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.access import Owner
from app.api.bodies import Fields, validate
from app.api.dependencies import TheStore
from app.api.multipart import Upload
from app.api.resources import path_of, show_dataset, show_job
from app.domain.reading import ReadOptions
from app.domain.records import Dataset, Idempotency, Job
from app.store import OUTAGES, lifecycle
from app.store.capacity import require_room
from app.store.notifications import Notifications
from app.store.records import find

_SECONDS_BETWEEN_LOOKS = 2
_Record = TypeVar("_Record", bound=Job | Dataset)

Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Hold the answer until it has ended, for at most this long."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries on the page.")]
Cursor = Annotated[
    str, Query(pattern=r"^(\d{20}-[0-9a-f]{32})?$", description="A page's `next_cursor`.")
]
_IdempotencyKey = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Repeating a request with the same key gives the first one's job or data set.",
    ),
]


def answer(record: Job | Dataset, status: int = 200) -> Response:
    shown = show_job(record) if isinstance(record, Job) else show_dataset(record)
    response = Response(shown.model_dump_json(), status, media_type="application/json")
    if status == 202:
        response.headers["Location"] = path_of(record)
    if not record.ended:
        response.headers["Retry-After"] = "1"
    return response


async def once_ended(
    request: Request,
    kind: type[_Record],
    record_id: str,
    owner: str,
    seconds: float,
    known: _Record | None = None,
) -> _Record:
    """The record when it ends, or as last seen when the time is up. Waiting holds no thread."""
    notifications: Notifications = request.app.state.notifications
    look = partial(find, request.app.state.store, kind, record_id, owner)
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with notifications.watch(record_id) as news:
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


class _Submission:
    """A POST that makes a job or a data set."""

    def __init__(
        self, request: Request, store: TheStore, owner: str, key: str, wait: float
    ) -> None:
        self.request, self.store, self.owner = request, store, owner
        self._key, self._wait = key, wait
        self._upload: tuple[Dataset, Upload] | None = None

    @asynccontextmanager
    async def receiving_file(self) -> AsyncIterator[Upload]:
        upload = Upload(self.store, with_digest=bool(self._key))
        try:
            yield upload
        except Exception:
            if upload.draft.pieces:
                await run_in_threadpool(upload.draft.discard)
            raise

    def new_dataset(self, upload: Upload, fields: Fields) -> Dataset:
        dataset = Dataset(
            owner=self.owner,
            filename=upload.filename or "",
            upload_bytes=upload.size,
            options=validate(ReadOptions, fields),
        )
        self._upload = dataset, upload
        return dataset

    async def accept(self, asked: Job | Dataset, fields: Fields) -> Response:
        record = await run_in_threadpool(self._submit, asked, fields)
        if self._wait and not record.ended:
            record = await once_ended(
                self.request, type(record), record.id, self.owner, self._wait, known=record
            )
        return answer(record, 202)

    def _submit(self, asked: Job | Dataset, fields: Fields) -> Job | Dataset:
        require_room(self.store)
        file, file_digest = None, None
        if self._upload:
            dataset, upload = self._upload
            upload.finish()
            file, file_digest = (dataset, upload.draft), upload.digest and upload.digest.hexdigest()
        if self._key:
            whole = json.dumps([self.request.scope["path"], fields, file_digest], sort_keys=True)
            asked.idempotency = Idempotency(key=_digest(self._key), request=_digest(whole))
        return lifecycle.submit(self.store, asked, file)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


async def _submission(
    request: Request, store: TheStore, owner: Owner, wait: Wait = 0, key: _IdempotencyKey = ""
) -> _Submission:
    return _Submission(request, store, owner, key, wait)


Submission = Annotated[_Submission, Depends(_submission)]
