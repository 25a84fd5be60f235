"""Waking the requests that wait for a record to end, from one subscription."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError
from redis.asyncio import Redis

from app.settings import Settings
from app.store import keys


class EndEvent(asyncio.Event):
    """Set when a record may have ended. During an outage it may not be set at all."""

    # The ended record as JSON, if the notification included it.
    stored = b""


class Notifications:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.redis_url
        self._waiters: dict[str, set[EndEvent]] = {}

    @contextmanager
    def watch(self, record_id: str) -> Iterator[EndEvent]:
        event = EndEvent()
        waiters = self._waiters.setdefault(record_id, set())
        waiters.add(event)
        try:
            yield event
        finally:
            waiters.remove(event)
            if not waiters:
                del self._waiters[record_id]

    async def listen(self) -> None:
        """Runs until it is cancelled."""
        while True:
            with suppress(RedisError):
                await self._listen_until_outage()
            await asyncio.sleep(0.1)

    async def _listen_until_outage(self) -> None:
        client = Redis.from_url(self._url, socket_timeout=None)
        async with client, client.pubsub() as pubsub:
            await pubsub.subscribe(keys.ENDINGS_CHANNEL)
            async for message in pubsub.listen():
                if message["type"] == "subscribe":
                    # Messages before the subscription were missed, so every waiter checks again.
                    for record_id in self._waiters:
                        self._wake(record_id, b"")
                else:
                    ended, _, stored = message["data"].partition(b" ")
                    self._wake(ended.decode(), stored)

    def _wake(self, record_id: str, stored: bytes) -> None:
        for event in self._waiters.get(record_id, ()):
            event.stored = stored
            event.set()
