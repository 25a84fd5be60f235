"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

_TICK_SECONDS = 0.1
_STEPS_PER_THREAD = 100_000


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


# Threads do not survive a fork, so a task process makes its own.
os.register_at_fork(after_in_child=_pool.cache_clear)


def in_threads(
    work: Callable[[_Part], _Result],
    parts: Iterable[_Part],
    threads: int,
    meanwhile: Callable[[], None] | None = None,
) -> list[_Result]:
    """`work` applied to each part, in order. It must not call `in_threads` itself.

    `meanwhile` is called every so often until the work is done.
    """
    parts = list(parts)
    if not meanwhile and (threads == 1 or len(parts) <= 1):
        return [work(part) for part in parts]
    # Waking a thread takes longer than a small part does, so this one works too if it is free.
    own = parts[:1] if len(parts) <= threads and not meanwhile else []
    futures = [_pool(threads).submit(work, part) for part in parts[len(own) :]]
    results = [work(part) for part in own]
    while meanwhile and wait(futures, _TICK_SECONDS).not_done:
        meanwhile()
    return results + [future.result() for future in futures]


def threads_for(steps: int, threads: int) -> int:
    """How many threads a loop of this many short steps is worth."""
    return max(1, min(threads, steps // _STEPS_PER_THREAD))


def spans(length: int, pieces: int) -> list[tuple[int, int]]:
    """`range(length)` cut into this many (start, stop) pairs of about equal size."""
    return list(pairwise(length * piece // pieces for piece in range(pieces + 1)))
