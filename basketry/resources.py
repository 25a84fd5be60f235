"""What a job may use: threads, limits and the progress callback."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# The defaults of the settings that hold both on a service and in a caller's own process.
DEFAULT_LIMITS = {
    "max_unpacked_bytes": 2 * 2**30,
    "max_nesting": 32,
    "max_line_bytes": 64 * 2**20,
    "max_itemsets": 20_000_000,
    "max_rules": 20_000_000,
}


@dataclass(frozen=True)
class Resources:
    threads: int
    max_itemsets: int
    max_rules: int
    # Takes a stage ("mine" or "rules") and a fraction, from any thread, a few times a second.
    report: Callable[[str, float], None] = lambda stage, fraction: None


@cache
def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def usable_cores() -> int:
    """The cores, or fewer if this container has a CPU quota."""
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(core_count(), math.ceil(int(quota) / int(period)))
    return core_count()
