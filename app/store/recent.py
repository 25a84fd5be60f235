"""A one-second cache of jobs, checked by one Redis call. It speeds up recommendations."""

from contextlib import suppress

from cachetools import TTLCache
from redis import RedisError
from redis.asyncio import Redis

from app.records import Job
from app.settings import Settings
from app.store import keys, resolved_names

_MAX_JOBS = 1000


class RecentJobs:
    """Not thread-safe. It holds succeeded jobs, which can be deleted but never change."""

    def __init__(self, settings: Settings) -> None:
        self._redis = Redis.from_url(settings.redis_url, socket_timeout=1)
        # Only a cache miss extends the job's expiry, so entries must expire well before the job.
        seconds = min(1, settings.retention_seconds / 10)
        self._jobs: TTLCache[tuple[str, str], Job] = TTLCache(_MAX_JOBS, seconds)

    def add(self, reference: str, job: Job) -> None:
        self._jobs[job.owner, reference] = job

    async def get(self, reference: str, owner: str) -> Job | None:
        """The cached job, if Redis confirms that this id or name still refers to it."""
        if job := self._jobs.get((owner, reference)):
            with suppress(RedisError):
                if reference == job.id:
                    return job if await self._redis.exists(keys.record(job.id)) else None
                # A job with a name cannot be deleted, so checking the name is enough.
                if await self._redis.hget(keys.names(owner), reference) == job.id.encode():
                    resolved_names.note(owner, reference, job.id)
                    return job
        return None

    async def aclose(self) -> None:
        await self._redis.aclose()
