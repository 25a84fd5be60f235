"""The Redis server's status, and whether it is configured to keep its data."""

import time
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from redis import ConnectionError, ResponseError

from app.settings import is_loopback
from app.store import RETRY_SECONDS, Store, requirements
from basketry.errors import UnavailableError

Info = dict[str, Any]


def status(store: Store) -> Info:
    """Redis's INFO, from a primary that has loaded its data. A worker's store waits for one.

    The first call also checks that the server has what Basketry needs.
    """
    requirements.check_server(store)
    for attempt in count():
        info: Info = store.redis.info("memory", "persistence", "replication")
        # While it loads, Redis answers INFO, and says that it has no append-only file.
        if info["role"] == "master" and not info["loading"]:
            requirements.check_permissions(store)
            return info
        # After a failover, the open connections still lead to the old primary.
        store.redis.connection_pool.disconnect(inuse_connections=False)
        if attempt and not store.waits_out_outages:
            break
        time.sleep(RETRY_SECONDS if attempt else 0)
    raise ConnectionError("Redis is a replica, or is loading its data")


def require_durable(store: Store, status: Info) -> None:
    faults = []
    if not status["aof_enabled"]:
        faults.append("forgets its data when it restarts, so set `appendonly yes`")
    if status["maxmemory_policy"] != "noeviction":
        faults.append("evicts keys, so set `maxmemory-policy noeviction`")
    if faults and not store.settings.allow_data_loss:
        raise UnavailableError(
            f"The Redis at BASKETRY_REDIS_URL {'; and it '.join(faults)}. "
            "If losing jobs and results is fine, set BASKETRY_ALLOW_DATA_LOSS=true."
        )


def is_on_this_machine(store: Store) -> bool:
    address = store.redis.get_connection_kwargs()
    return "path" in address or is_loopback(address.get("host", "localhost"))


@cache
def folder(store: Store) -> Path | None:
    """A folder on the disk that Redis writes to, if this machine has one."""
    if store.settings.redis_folder or not is_on_this_machine(store):
        return store.settings.redis_folder
    # A hosted Redis may refuse CONFIG, and one in a container has folders of its own.
    with suppress(ResponseError, OSError):
        if (path := Path(str(store.redis.config_get("dir").get("dir")))).is_absolute():
            return path if path.exists() else None
    return None
