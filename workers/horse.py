"""The work-horse: a fork of the warm worker that runs tasks, and can be killed at any moment.

RQ forks one for each job. Forking ahead, and keeping a horse until it has grown, takes the fork,
the page faults that follow it and the connection to Redis out of every small job's time.
"""

import json
import multiprocessing
import os
import signal
from contextlib import suppress
from typing import get_args

import psutil
from rq.job import Job
from rq.utils import import_attribute

from app import logs
from app.domain.records import Progress, Stage
from app.launch.children import die_with_parent
from app.settings import MIB, Settings
from app.store import Store
from workers.rehearsal import rehearse
from workers.tasks import Bench

_FORK = multiprocessing.get_context("fork")
_STAGES: tuple[Stage, ...] = get_args(Stage)
_NICENESS = 5
_MOST_GROWTH_KEPT = 128 * MIB


class Horse:
    def __init__(self, settings: Settings) -> None:
        # Shared memory, so that a kernel's thread can report without waiting for anything.
        self._stage_and_fraction = _FORK.RawArray("d", 2)
        self.pipe, self._far_end = _FORK.Pipe()
        self._process = _FORK.Process(target=self._serve, args=(settings,))
        self._process.start()
        self._far_end.close()
        self._usage = psutil.Process(self._process.pid)
        self._bytes_at_birth = self._bytes_at_start = self._resident_bytes()

    def start(self, job: Job, threads: int) -> None:
        self._report("read", 0)
        self._bytes_at_start = self._resident_bytes()
        # If the horse has just died, `collect` will tell.
        with suppress(OSError):
            self.pipe.send_bytes(json.dumps([job.func_name, job.args, threads]).encode())

    def collect(self) -> bool:
        """Once `pipe` can be read: whether the horse finished its task, rather than died."""
        try:
            self.pipe.recv_bytes()
        except (EOFError, OSError):
            return False
        return True

    @property
    def progress(self) -> Progress:
        stage, fraction = self._stage_and_fraction
        return Progress(stage=_STAGES[int(stage)], fraction=round(fraction, 3))

    @property
    def task_bytes(self) -> int:
        """Resident memory. The miners reserve far more address space than they touch."""
        return self._resident_bytes() - self._bytes_at_start

    @property
    def is_reusable(self) -> bool:
        alive = self._process.is_alive()
        return alive and self._resident_bytes() - self._bytes_at_birth < _MOST_GROWTH_KEPT

    def kill(self) -> str:
        """Returns how the process ended."""
        self._process.kill()
        self._process.join()
        self.pipe.close()
        code = self._process.exitcode or 0
        return f"it got signal {-code}" if code < 0 else f"it exited with status {code}"

    def _resident_bytes(self) -> int:
        try:
            return self._usage.memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def _report(self, stage: str, fraction: float) -> None:
        self._stage_and_fraction[:] = [_STAGES.index(stage), fraction]

    def _serve(self, settings: Settings) -> None:
        die_with_parent()
        # The worker decides what becomes of running work when it is asked to stop.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # Where they share cores, the API and Redis answer ahead of a search.
        os.nice(_NICENESS)
        self.pipe.close()
        try:
            store = Store(settings, patient=True)
            store.redis.ping()
            if not self._far_end.poll():
                rehearse(store)
            while True:
                function, arguments, threads = json.loads(self._far_end.recv_bytes())
                import_attribute(function)(Bench(store, threads, self._report), *arguments)
                self._far_end.send_bytes(b"")
        except EOFError:
            os._exit(0)
        except BaseException as error:
            logs.fault(error)
            os._exit(1)
