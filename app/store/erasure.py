"""Getting deleted data off the disk. It stays in Redis's append-only file until a rewrite."""

import time
from typing import cast

from redis import Redis

from app import logs
from app.settings import MIB
from app.store import Store, keys, server
from app.store.capacity import storage


def note_deletion(writes: Redis) -> None:
    writes.set(keys.ERASURE, time.time(), nx=True)


def erase_when_due(store: Store) -> None:
    """Starts a rewrite once something has been deleted for a while, or the room is needed."""
    status = server.status(store)
    if not status["aof_enabled"]:
        return
    deleted_at, size = _deleted_at(store, status), status["aof_current_size"]
    overdue = deleted_at and time.time() - deleted_at > store.settings.erase_seconds
    has_waste = store.redis.exists(keys.ERASURE) or size - status["aof_base_size"] > MIB
    now = storage(store, status)
    if overdue or (has_waste and max(0, size - now.used_bytes) > now.disk_room):
        _rewrite(store, status)


def erase_now(store: Store) -> None:
    """Returns when all that has been deleted is off the disk."""
    status = _status_between_rewrites(store)
    if status["aof_enabled"] and _deleted_at(store, status):
        _rewrite(store, status)
        if _deleted_at(store, _status_between_rewrites(store)):
            logs.warning("deleted data is still on disk, which may have no room for a rewrite")


def _deleted_at(store: Store, status: server.Status) -> float | None:
    """When the oldest deletion that is still in the file may have been."""
    noted = cast(bytes | None, store.redis.get(keys.ERASURE))
    times = [float(noted)] if noted else []
    # The note goes as a rewrite starts, and that rewrite may have failed or died with its server.
    if not status["aof_rewrites"]:
        times.append(time.time() - store.redis.info("server")["uptime_in_seconds"])
    if status["aof_last_bgrewrite_status"] != "ok":
        note_deletion(store.redis)
        times.append(time.time())
    return min(times, default=None)


def _is_rewriting(status: server.Status) -> bool:
    return bool(status["aof_rewrite_in_progress"] or status["aof_rewrite_scheduled"])


def _status_between_rewrites(store: Store) -> server.Status:
    while _is_rewriting(status := server.status(store)):
        time.sleep(0.02)
    return status


def _rewrite(store: Store, status: server.Status) -> None:
    if not _is_rewriting(status) and storage(store, status).disk_bytes_beside_copy > 0:
        with store.redis.pipeline() as pipeline:
            pipeline.delete(keys.ERASURE)
            pipeline.bgrewriteaof()
            pipeline.execute()
