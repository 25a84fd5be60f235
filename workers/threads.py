"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


# Threads do not survive a fork, so a work-horse makes its own.
os.register_at_fork(after_in_child=_pool.cache_clear)


def in_threads(
    work: Callable[[_Part], _Result], parts: Iterable[_Part], threads: int
) -> list[_Result]:
    """`work` applied to each part, in order. It must not call `in_threads` itself."""
    parts = list(parts)
    if threads == 1 or len(parts) <= 1:
        return [work(part) for part in parts]
    return list(_pool(threads).map(work, parts))


def spans(length: int, pieces: int) -> list[tuple[int, int]]:
    """`range(length)` cut into this many (start, stop) pairs of about equal size."""
    return list(pairwise(length * piece // pieces for piece in range(pieces + 1)))
