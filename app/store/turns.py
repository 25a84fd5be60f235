"""Owners take turns in each queue, so that a long line of one's tasks holds up no other."""

import time
from collections.abc import Sequence
from typing import Any, cast

from pydantic_core import from_json
from redis import Redis
from redis.client import Pipeline
from rq import Queue

from app.store import keys


def note_waiting(writes: Pipeline, queue: Queue, owner: str) -> None:
    writes.zadd(keys.turns(queue.key), {owner: 0}, nx=True)


def note_turn(writes: Pipeline, queue: Queue, owner: str) -> None:
    writes.zadd(keys.turns(queue.key), {owner: time.time()})


def _take_next(redis: Redis, queue_key: str) -> bytes | None:
    """Takes the first task of the owner whose last turn was the longest ago."""
    last_turns = dict(cast(Any, redis.zrange(keys.turns(queue_key), 0, -1, withscores=True)))
    if len(last_turns) <= 1:
        return cast(bytes | None, redis.lpop(queue_key))
    while task_ids := cast(list[bytes], redis.lrange(queue_key, 0, -1)):
        tasks = cast(list[bytes | None], redis.mget(keys.task(each.decode()) for each in task_ids))
        owners = [from_json(task or b"{}").get("owner", "").encode() for task in tasks]
        times = [last_turns.get(owner, 0) for owner in owners]
        task_id = task_ids[times.index(min(times))]
        # Another worker may have taken it meanwhile.
        if redis.lrem(queue_key, 1, task_id.decode()):
            return task_id
    return None


def _take_from_any(redis: Redis, queue_keys: Sequence[str]) -> tuple[str, bytes] | None:
    return next(((key, task_id) for key in queue_keys if (task_id := _take_next(redis, key))), None)


class FairQueue(Queue):
    """RQ's own ways to take a job are left to wait on empty queues, where order cannot matter."""

    @classmethod
    def lpop(
        cls, queue_keys: Sequence[str], timeout: int | None, connection: Redis | None = None
    ) -> Any:
        assert connection
        return _take_from_any(connection, queue_keys) or super().lpop(
            queue_keys, timeout, connection
        )

    @classmethod
    def lmove(cls, connection: Redis, queue_key: str, timeout: int | None) -> Any:
        return _take_from_any(connection, [queue_key]) or super().lmove(
            connection, queue_key, timeout
        )
