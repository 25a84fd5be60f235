"""Finds records from the API's event loop. Concurrent look-ups are batched into one MGET."""

import asyncio
from functools import cache
from typing import cast

from app.records import Dataset, Job
from app.store import Store, keys
from app.store.finding import ID, AnyRecord, find, parse, require_owned

_RecordsById = dict[str, Job | Dataset | None]


async def look_up(store: Store, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
    """As `records.find`. Other requests may hold the same object, so it must not be changed."""
    loop = asyncio.get_running_loop()
    if not ID.fullmatch(reference):
        return await loop.run_in_executor(store.threads, find, store, kind, reference, owner)
    # Other requests share the read, so cancelling this one must not cancel it.
    found = await asyncio.shield(_BatchReader(store).add(reference))
    return require_owned(found[reference], kind, owner)


@cache
class _BatchReader:
    """One MGET runs at a time. The ids that are asked for meanwhile form the next batch."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = asyncio.Lock()
        self._ids: set[str] = set()
        self._next_batch: asyncio.Task[_RecordsById]

    def add(self, record_id: str) -> asyncio.Task[_RecordsById]:
        if not self._ids:
            self._next_batch = asyncio.create_task(self._read())
        self._ids.add(record_id)
        return self._next_batch

    async def _read(self) -> _RecordsById:
        async with self._lock:
            ids, self._ids = list(self._ids), set()
            stored = await asyncio.get_running_loop().run_in_executor(
                self._store.threads, self._store.redis.mget, [keys.record(each) for each in ids]
            )
        return dict(zip(ids, map(parse, cast(list[object], stored)), strict=True))
