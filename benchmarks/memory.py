"""The peak memory of a process of ours and its children."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.02


class PeakMemory:
    """Follows the kernel's high-water marks as the block runs, for a task process may not last."""

    def __init__(self, child):
        self._process = psutil.Process(child.pid)
        self._first, self._highest = {}, {}
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._follow)

    def __enter__(self):
        self._sample()
        self._sampler.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._sampler.join()
        self._sample()

    @property
    def peak(self):
        """Of the largest process. A task process's includes what it shares with its worker."""
        return max(self._highest.values())

    @property
    def above_idle(self):
        return max(self._highest[pid] - first for pid, first in self._first.items())

    def _follow(self):
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self):
        for process in [self._process, *self._process.children()]:
            with suppress(OSError, KeyError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                sizes = {
                    name: int(kb) * 1024 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)
                }
                self._highest[process.pid] = sizes["VmHWM"]
                self._first.setdefault(process.pid, sizes["VmRSS"])
