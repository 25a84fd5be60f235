"""Finding records for the API's event loop. All who ask at one moment share one read."""

import asyncio
from functools import cache
from typing import cast

from app.records import Dataset, Job
from app.store import Store, keys
from app.store.records import ID, AnyRecord, find, parse, require_owned

_Found = dict[str, Job | Dataset | None]


async def look_up(store: Store, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
    """As `records.find`. Other requests may hold the same object, so it must not be changed."""
    loop = asyncio.get_running_loop()
    if not ID.fullmatch(reference):
        return await loop.run_in_executor(store.threads, find, store, kind, reference, owner)
    # A request that is cancelled leaves the read to the others.
    found = await asyncio.shield(_Reads(store).join(reference))
    return require_owned(found[reference], kind, owner)


@cache
class _Reads:
    """One read is under way at a time, and the next gathers ids meanwhile."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = asyncio.Lock()
        self._ids: set[str] = set()
        self._next: asyncio.Task[_Found]

    def join(self, record_id: str) -> asyncio.Task[_Found]:
        if not self._ids:
            self._next = asyncio.create_task(self._read())
        self._ids.add(record_id)
        return self._next

    async def _read(self) -> _Found:
        async with self._turn:
            ids, self._ids = list(self._ids), set()
            stored = await asyncio.get_running_loop().run_in_executor(
                self._store.threads, self._store.redis.mget, [keys.record(each) for each in ids]
            )
        return dict(zip(ids, map(parse, cast(list[object], stored)), strict=True))
