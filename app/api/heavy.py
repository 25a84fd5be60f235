"""Work that grows with the data: pages, sorts, downloads, reports and recommendations.

It runs on a few threads of its own, which bounds its memory and leaves the other threads to polls
and health checks. One owner can take only half of them. The work stops when its client leaves.
Work that is inside one long call cannot stop at once, so it gives its slot to the next request.
"""

import asyncio
import contextvars
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import Annotated, TypeVar

from fastapi import Depends, FastAPI, Request
from starlette.requests import ClientDisconnect

from app.api.access import Owner
from basketry.cancellation import client_left
from basketry.errors import QueueFullError

_Result = TypeVar("_Result")

THREADS_PER_KEY = 2
ABANDONED_THREADS_PER_KEY = 4
DOWNLOADS_PER_KEY = 8
REQUESTS_PER_KEY = 256


class Slots:
    """A semaphore that is fair between owners: each can hold at most half of the slots."""

    def __init__(self, share: int) -> None:
        self._all = asyncio.Semaphore(2 * share)
        self._per_owner: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(share)
        )
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def acquire(self, owner: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            self._waiting[owner] += 1
            try:
                await held.enter_async_context(self._per_owner[owner])
                await held.enter_async_context(self._all)
            finally:
                self._waiting[owner] -= 1
            yield

    def has_free_slot_for(self, owner: str) -> bool:
        return not (self._per_owner[owner].locked() or self._all.locked())

    def has_waiters_for(self, owner: str) -> bool:
        """Whether a request waits for a slot that this owner could give up."""
        return bool(self._waiting.total() if self._all.locked() else self._waiting[owner])


@cache
class _SharedLimits:
    """The threads and slots that all requests to one application share."""

    def __init__(self, _: FastAPI) -> None:
        self.pool = ThreadPoolExecutor(4 * THREADS_PER_KEY + 2 * ABANDONED_THREADS_PER_KEY, "heavy")
        # Downloads have their own slots, so a page never waits for a whole result to be sorted.
        self.page_slots, self.writing = Slots(THREADS_PER_KEY), Slots(THREADS_PER_KEY)
        self.abandoned = Slots(ABANDONED_THREADS_PER_KEY)
        self.downloads = Slots(DOWNLOADS_PER_KEY)
        self.requests: Counter[str] = Counter()
        # A poll waits for the GIL many times, and by default a busy thread keeps it for 5 ms.
        sys.setswitchinterval(0.0005)


class HeavyWork:
    """Runs one request's heavy work. Use it only after the request's body has been read."""

    def __init__(self, request: Request, owner: str) -> None:
        self.request, self.owner = request, owner
        self.capacity = _SharedLimits(request.app)
        self._disconnected = threading.Event()
        self._context = contextvars.copy_context()
        self._context.run(client_left.set, self._disconnected)

    async def run(self, work: Callable[[], _Result]) -> _Result:
        async with self.until_disconnect():
            return await self.step(work, self.capacity.page_slots)

    @asynccontextmanager
    async def until_disconnect(self) -> AsyncIterator[None]:
        """Counts the request against its owner, and ends the block if its client leaves."""
        requests = self.capacity.requests
        if requests[self.owner] >= REQUESTS_PER_KEY:
            raise QueueFullError(
                f"You have {REQUESTS_PER_KEY} requests for rows under way, which is the most for "
                "one owner. Wait for some of their answers before you send more."
            )
        requests[self.owner] += 1
        try:
            async with asyncio.timeout(None) as deadline:
                watching = asyncio.create_task(self._expire_on_disconnect(deadline))
                try:
                    yield
                finally:
                    watching.cancel()
        except TimeoutError:
            if deadline.expired():
                raise ClientDisconnect from None
            raise
        finally:
            requests[self.owner] -= 1

    async def step(self, work: Callable[[], _Result], slots: Slots) -> _Result:
        async with AsyncExitStack() as slot:
            await slot.enter_async_context(slots.acquire(self.owner))
            loop = asyncio.get_running_loop()
            running = loop.run_in_executor(self.capacity.pool, self._context.run, work)
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                # A thread cannot be cancelled, so it holds a slot until it sees the flag and stops.
                self._disconnected.set()
                if self.capacity.abandoned.has_free_slot_for(self.owner):
                    await slot.aclose()
                    await slot.enter_async_context(self.capacity.abandoned.acquire(self.owner))
                await asyncio.gather(running, return_exceptions=True)
                raise

    async def _expire_on_disconnect(self, deadline: asyncio.Timeout) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(0)


async def _get_heavy_work(request: Request, owner: Owner) -> HeavyWork:
    return HeavyWork(request, owner)


Heavy = Annotated[HeavyWork, Depends(_get_heavy_work)]
