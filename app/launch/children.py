"""Starting the service's processes, which never outlive the one that started them."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

STOP_SECONDS = 15
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)
# Outside Linux, which has PR_SET_PDEATHSIG, this script kills process $1 once its parent $2 ends.
_WATCHER = """
trap '' INT
while parent=$(ps -o ppid= -p "$1"); do
    [ $parent = "$2" ] || { kill -KILL "$1"; exit; }
    sleep 0.5
done
"""


def python_module(name: str, *arguments: str) -> list[str]:
    """The command that runs a module of the service. `-P` keeps the current folder off the path."""
    return [sys.executable, "-P", "-m", "basketry.command.service", name, *arguments]


def reuse_freed_memory() -> None:
    """glibc maps each large block afresh, at a fault for each page, until it has freed one of
    that size. This is about the largest that it takes note of.
    """
    bytes(31 * 2**20)


def die_with_parent() -> None:
    """Have this process killed when the one that started it ends, however that ends."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        arguments = ["sh", "-c", _WATCHER, "watcher", str(os.getpid()), str(os.getppid())]
        os.posix_spawn("/bin/sh", arguments, {"PATH": os.defpath})


@dataclass
class Child:
    """A command that can be started again after it ends."""

    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None
    output: IO[bytes] | None = None
    inherited_fds: Sequence[int] = ()
    before_start: Callable[[], None] = lambda: None
    process: subprocess.Popen[bytes] = field(init=False)

    def start(self) -> None:
        self.before_start()
        # In a session of its own, a child gets Ctrl-C only through us, in the order we choose.
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
            pass_fds=self.inherited_fds,
            umask=0o077,
            start_new_session=True,
            preexec_fn=die_with_parent,
        )

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        stop_all([self])


def stop_all(children: Sequence[Child]) -> None:
    """Ask each child to stop, and kill those that have not within STOP_SECONDS."""
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.process.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(deadline - time.monotonic())
        child.kill()
