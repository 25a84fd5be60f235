"""Finding again a job that was found a moment ago, with one short question and no thread."""

from contextlib import suppress

from cachetools import TTLCache
from redis import RedisError
from redis.asyncio import Redis

from app.records import Job
from app.settings import Settings
from app.store import keys, resolved_names

_MOST_JOBS = 1000


class RecentJobs:
    """For the event loop alone. It holds succeeded jobs, which can go but never change."""

    def __init__(self, settings: Settings) -> None:
        self._redis = Redis.from_url(settings.redis_url, socket_timeout=1)
        # Only a full look-up counts as a use, so one must come long before the job could expire.
        seconds = min(1, settings.retention_seconds / 10)
        self._jobs: TTLCache[tuple[str, str], Job] = TTLCache(_MOST_JOBS, seconds)

    def remember(self, reference: str, job: Job) -> None:
        self._jobs[job.owner, reference] = job

    async def confirmed(self, reference: str, owner: str) -> Job | None:
        """The remembered job, if Redis says that this id or name still stands for it."""
        if job := self._jobs.get((owner, reference)):
            with suppress(RedisError):
                if reference == job.id:
                    return job if await self._redis.exists(keys.record(job.id)) else None
                # What has a name cannot be deleted.
                if await self._redis.hget(keys.names(owner), reference) == job.id.encode():
                    resolved_names.note(owner, reference, job.id)
                    return job
        return None

    async def aclose(self) -> None:
        await self._redis.aclose()
