"""Runs work on a thread of its own.

Compiled code does not see signals. So the caller's thread only waits, which leaves it free to draw
the progress bar and to take Ctrl-C.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from basketry.cancellation import client_left
from basketry.interface.first_use import watch_compiling
from basketry.interface.progress import ProgressBar

_Result = TypeVar("_Result")
Report = Callable[[str, float], None]

_REDRAW_SECONDS = 0.1
# After Ctrl-C, a step that cannot be stopped is left to end in the background.
_STOPPING_SECONDS = 2


def supervise(work: Callable[[Report], _Result], stage: str) -> _Result:
    """`work` is given the function to report its progress to. Until it does, `stage` is shown."""
    outcome: Future[_Result] = Future()
    interrupted = threading.Event()
    progress = stage, 0.0

    def report(stage: str, fraction: float) -> None:
        nonlocal progress
        if interrupted.is_set():
            raise ConnectionAbortedError("The caller has left.")
        progress = stage, fraction

    def run() -> None:
        client_left.set(interrupted)
        try:
            with watch_compiling():
                result = work(report)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    with ProgressBar() as bar:
        try:
            threading.Thread(target=run, name="basketry", daemon=True).start()
            while not wait([outcome], _REDRAW_SECONDS).done:
                bar.show(*progress)
        except BaseException:
            interrupted.set()
            wait([outcome], _STOPPING_SECONDS)
            raise
    return outcome.result()
