"""A POST that makes a job or a data set."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from app.api.access import Owner
from app.api.bodies import Fields, validate
from app.api.dependencies import TheStore
from app.api.multipart import Upload
from app.api.resources import path_of, record_response
from app.api.waiting import MAX_WAIT_SECONDS, Wait, get_when_ended, wait_for_end, watch_for_end
from app.records import Dataset, Idempotency, Job
from app.store import lifecycle
from app.store.capacity import Share, require_room
from basketry.data.read_options import ReadOptions
from basketry.errors import InvalidParameterError

Reference = Annotated[str, Field(max_length=100)]
_IdempotencyKey = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Repeating a request with the same key gives the first one's job or data set.",
    ),
]


class BaseDatasetField(BaseModel):
    base_id: Reference | None = Field(
        default=None,
        description="A data set to build on. The new one has its lines and those of the files, "
        "which are read as its own were. With no file, it can add a `catalog`, a `lookup`, "
        "labels or money.",
    )


class _Submission:
    def __init__(
        self, request: Request, store: TheStore, owner: str, key: str, wait: float
    ) -> None:
        self.request, self.store, self.owner = request, store, owner
        self._key, self._wait = key, wait
        self._share = Share(owner, store.settings.owner_share)
        self._upload: tuple[Dataset, Upload] | None = None

    @asynccontextmanager
    async def receiving_files(self) -> AsyncIterator[Upload]:
        upload = Upload(self.store, with_digest=bool(self._key))
        upload.draft.share = self._share
        try:
            yield upload
        except Exception:
            if upload.draft.pieces:
                await run_in_threadpool(upload.draft.discard)
            raise

    def new_dataset(self, upload: Upload, fields: Fields) -> Dataset:
        base_id = validate(BaseDatasetField, fields).base_id
        if not (upload.files or base_id):
            raise InvalidParameterError("Send a file, as with curl -F file=@baskets.csv.")
        dataset = Dataset(
            owner=self.owner,
            files=upload.files,
            catalog=upload.catalog,
            lookup_files=upload.lookups,
            base_id=base_id,
            options=validate(ReadOptions, fields),
        )
        self._upload = dataset, upload
        return dataset

    async def accept(
        self, requested: Job | Dataset, fields: Fields, then: str | None = None
    ) -> Response:
        """Submits the record and responds with it, or redirects to its result named by `then`."""
        seconds = self._wait or (MAX_WAIT_SECONDS if then else 0)
        with watch_for_end(self.request, requested.id) as end_event:
            record = await run_in_threadpool(self._submit, requested, fields)
            if record.id == requested.id:
                record = await wait_for_end(self.request, record, end_event, seconds)
            else:
                # The request was a repeat, so this is the record that the original one made.
                kind = type(record)
                record = await get_when_ended(self.request, kind, record.id, self.owner, seconds)
        if then:
            return RedirectResponse(f"{path_of(record)}/{then}", HTTPStatus.SEE_OTHER)
        return record_response(record, 202)

    def _submit(self, requested: Job | Dataset, fields: Fields) -> Job | Dataset:
        new_dataset, files_digest = None, None
        if self._upload:
            dataset, upload = self._upload
            upload.draft.wait()
            new_dataset = lifecycle.NewDataset(dataset, upload.draft)
            files_digest = upload.digest.hexdigest() if upload.digest else None
            require_room(self.store, upload.draft.unsent_bytes, upload.draft.share)
        else:
            require_room(self.store, 0, self._share)
        if self._key:
            content = json.dumps([self.request.scope["path"], fields, files_digest], sort_keys=True)
            requested.idempotency = Idempotency(key=_digest(self._key), request=_digest(content))
        return lifecycle.submit(self.store, requested, new_dataset)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


async def _get_submission(
    request: Request, store: TheStore, owner: Owner, wait: Wait = 0, key: _IdempotencyKey = ""
) -> _Submission:
    return _Submission(request, store, owner, key, wait)


Submission = Annotated[_Submission, Depends(_get_submission)]
