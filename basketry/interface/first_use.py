"""Kernels are compiled when they are first needed, in the middle of the caller's work."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from numba.core import event

from basketry.interface.progress import log

_Result = TypeVar("_Result")

_NEGLIGIBLE_SHARE = 0.1


class _CompileWatcher(event.Listener):  # type: ignore[misc]
    """Numba compiles on one thread at a time. Loading a kernel from the cache is no event."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._has_spoken = False
        # Compiling a kernel compiles its helpers, so these nest.
        self._starts: list[float] = []

    def on_start(self, compiling: Any) -> None:
        self._starts.append(time.monotonic())
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("basketry.") and not self._has_spoken:
            self._has_spoken = True
            log.warning(
                "Basketry is compiling the code that this needs, which can take a minute "
                "or two. Later runs reuse it."
            )

    def on_end(self, compiling: Any) -> None:
        if len(self._starts) == 1:
            self.seconds += time.monotonic() - self._starts[0]
        del self._starts[-1:]


_WATCHER = _CompileWatcher()


def watch_compiling() -> AbstractContextManager[object]:
    watching: AbstractContextManager[object] = event.install_listener("numba:compile", _WATCHER)
    return watching


def repeat_if_compiled(work: Callable[[], _Result]) -> _Result:
    """Some searches stop after a few seconds, and would find nothing if compiling used those up."""
    while True:
        started, compiling_before = time.monotonic(), _WATCHER.seconds
        result = work()
        if _WATCHER.seconds - compiling_before <= _NEGLIGIBLE_SHARE * (time.monotonic() - started):
            return result
