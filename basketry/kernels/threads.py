"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from threading import Event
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
    on_tick: Callable[[], None] | None = None,
) -> list[_Result]:
    """`work` applied to each part, in order. It must not call `in_threads` itself.

    `on_tick` is called every so often, on another thread, until the work is done.
    """
    if on_tick:
        with _call_periodically(on_tick, threads):
            return in_threads(work, parts, threads)
    parts = list(parts)
    if threads == 1 or not parts:
        return [work(part) for part in parts]
    if len(parts) > threads:
        return list(_pool(threads).map(work, parts))
    # Waking a thread takes longer than a small part does, so this thread does the first part.
    others = _pool(threads).map(work, parts[1:])
    return [work(parts[0]), *others]


@contextmanager
def _call_periodically(action: Callable[[], None], threads: int) -> Iterator[None]:
    done = Event()

    def tick() -> None:
        while not done.wait(_TICK_SECONDS):
            action()

    ticking = _pool(threads).submit(tick)
    try:
        yield
    finally:
        done.set()
    if ticking.done():
        ticking.result()


def threads_for(steps: int, threads: int) -> int:
    """How many threads a loop of this many short steps is worth."""
    return max(1, min(threads, steps // _STEPS_PER_THREAD))


def spans(length: int, pieces: int) -> list[tuple[int, int]]:
    """`range(length)` cut into this many (start, stop) pairs of about equal size."""
    return list(pairwise(length * piece // pieces for piece in range(pieces + 1)))
