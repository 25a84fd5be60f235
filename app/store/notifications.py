"""Waking the requests that wait for a record to end, from one subscription."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError
from redis.asyncio import Redis

from app.settings import Settings
from app.store import keys


class News(asyncio.Event):
    """Set when a record may have ended. An outage can lose the news."""

    stored = b""
    """The ended record, if it came with the news."""


class Notifications:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.redis_url
        self._waiters: dict[str, set[News]] = {}

    @contextmanager
    def watch(self, record_id: str) -> Iterator[News]:
        event = News()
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
        async with Redis.from_url(self._url, socket_timeout=None) as redis, redis.pubsub() as news:
            await news.subscribe(keys.ENDINGS_CHANNEL)
            async for message in news.listen():
                if message["type"] == "subscribe":
                    # Whatever ended before the subscription began was missed, so all look again.
                    for record_id in self._waiters:
                        self._tell(record_id, b"")
                else:
                    ended, _, stored = message["data"].partition(b" ")
                    self._tell(ended.decode(), stored)

    def _tell(self, record_id: str, stored: bytes) -> None:
        for event in self._waiters.get(record_id, ()):
            event.stored = stored
            event.set()
