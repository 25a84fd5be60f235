"""How many threads a task gets."""

import math
import os
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from app.store import Store
from app.store.workers import WorkerState, live_workers


@cache
def machine() -> str:
    """The same for all the containers on a host, unlike the host name."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return socket.gethostname()


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def usable_cores() -> int:
    """The cores, or fewer if this container may use only so many cores' worth of time."""
    with suppress(OSError, ValueError):
        allowed, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(_cores(), math.ceil(int(allowed) / int(period)))
    return _cores()


def workers_here(store: Store) -> list[WorkerState]:
    return [worker for worker in live_workers(store) if worker.machine == machine()]


def fair_threads(store: Store, *, is_alone: bool) -> int:
    """This worker's share of the host's cores among the workers that are busy now."""
    if store.settings.threads or is_alone:
        return store.settings.threads or usable_cores()
    busy = sum(worker.busy for worker in workers_here(store))
    return max(1, min(usable_cores(), _cores() // max(1, busy)))
