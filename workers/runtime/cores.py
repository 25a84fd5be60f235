"""How many threads a task gets."""

import math
import os
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from app.store import Store
from app.store.worker_registry import live_workers


@cache
def machine_id() -> str:
    """The same for all the containers on a host, unlike the host name."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return socket.gethostname()


@cache
def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def usable_cores() -> int:
    """The cores, or fewer if this container has a CPU quota."""
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(_core_count(), math.ceil(int(quota) / int(period)))
    return _core_count()


def fair_threads(store: Store) -> int:
    """This worker's share of the host's cores among the workers that are busy now."""
    if store.settings.threads:
        return store.settings.threads
    busy = sum(worker.busy for worker in live_workers(store) if worker.machine == machine_id())
    return max(1, min(usable_cores(), _core_count() // max(1, busy)))
