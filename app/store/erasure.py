"""Erases deleted data from the disk, where it stays in Redis's append-only file until a rewrite."""

import time
from typing import cast

from redis import Redis

from app import logs
from app.settings import MIB
from app.store import Store, keys, requirements, server
from app.store.capacity import storage_usage


def note_deletion(writes: Redis) -> None:
    writes.set(keys.ERASURE, time.time(), nx=True)


def erase_when_due(store: Store) -> None:
    """Starts a rewrite once something has been deleted for a while, or the room is needed."""
    status = server.status(store)
    if not status["aof_enabled"]:
        return
    deleted_at, size = _oldest_deletion(store, status), status["aof_current_size"]
    overdue = deleted_at and time.time() - deleted_at > store.settings.erase_seconds
    has_waste = store.redis.exists(keys.ERASURE) or size - status["aof_base_size"] > MIB
    usage = storage_usage(store, status)
    if overdue or (has_waste and max(0, size - usage.used_bytes) > usage.disk_room):
        _rewrite(store, status)


def erase_now(store: Store) -> None:
    """Returns when all that has been deleted is off the disk."""
    status = _wait_for_rewrite(store)
    if status["aof_enabled"] and _oldest_deletion(store, status):
        _rewrite(store, status)
        if _oldest_deletion(store, _wait_for_rewrite(store)):
            logs.warning("deleted data is still on disk: a rewrite was denied, or had no room")


def _oldest_deletion(store: Store, status: server.Info) -> float | None:
    """The earliest time at which data that is still in the file may have been deleted."""
    recorded = cast(bytes | None, store.redis.get(keys.ERASURE))
    times = [float(recorded)] if recorded else []
    # The key is deleted when a rewrite starts, but the rewrite may have failed or been killed.
    if not status["aof_rewrites"]:
        times.append(time.time() - store.redis.info("server")["uptime_in_seconds"])
    if status["aof_last_bgrewrite_status"] != "ok":
        note_deletion(store.redis)
        times.append(time.time())
    return min(times, default=None)


def _is_rewriting(status: server.Info) -> bool:
    return bool(status["aof_rewrite_in_progress"] or status["aof_rewrite_scheduled"])


def _wait_for_rewrite(store: Store) -> server.Info:
    while _is_rewriting(status := server.status(store)):
        time.sleep(0.02)
    return status


def _rewrite(store: Store, status: server.Info) -> None:
    has_room = storage_usage(store, status).disk_bytes_during_rewrite > 0
    if has_room and not _is_rewriting(status) and requirements.allows_rewrites(store):
        with store.redis.pipeline() as pipeline:
            pipeline.delete(keys.ERASURE)
            pipeline.bgrewriteaof()
            pipeline.execute()
