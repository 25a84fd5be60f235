"""What the caller is told while work runs: a progress bar, and notices in the log."""

import logging
import sys
import time
from collections.abc import Iterable
from typing import Self

from basketry.hints import Hint
from basketry.interface.display import printable

# With no logging set up, Python prints warnings to standard error.
log = logging.getLogger("basketry")

_QUIET_SECONDS = 1
_BAR_WIDTH = 30
_STAGE_NAMES = {
    "upload": "Uploading",
    "download": "Downloading",
    "queued": "Waiting",
    "read": "Reading",
    "mine": "Mining",
    "rules": "Making rules",
    "store": "Storing",
}


def log_hints(hints: Iterable[Hint]) -> None:
    for hint in hints:
        log.warning("Hint: %s", printable(str(hint)))


class ProgressBar:
    """One line that is redrawn, on a terminal or in a notebook, once the work has proved long."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._line = ""

    def show(self, stage: str, fraction: float) -> None:
        seconds = time.monotonic() - self._started
        if self._is_watched and seconds >= _QUIET_SECONDS:
            bar = ("#" * int(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
            name = _STAGE_NAMES.get(stage, "Working")
            self._draw(f"{name:<12} [{bar}] {fraction:4.0%} {seconds:.0f} s")

    def clear(self) -> None:
        if self._line:
            self._draw("")

    def _draw(self, line: str) -> None:
        if line != self._line:
            ending = "" if line else "\r"
            print(f"\r{line.ljust(len(self._line))}", end=ending, file=sys.stderr, flush=True)
            self._line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()
