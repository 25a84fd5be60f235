"""How many threads a task gets."""

import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from app.store import Store
from app.store.worker_registry import live_workers
from basketry.resources import core_count, usable_cores


@cache
def machine_id() -> str:
    """The same for all the containers on a host, unlike the host name."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return socket.gethostname()


def fair_threads(store: Store) -> int:
    """This worker's share of the host's cores among the workers that are busy now."""
    if store.settings.threads:
        return store.settings.threads
    busy = sum(worker.busy for worker in live_workers(store) if worker.machine == machine_id())
    return max(1, min(usable_cores(), core_count() // max(1, busy)))
