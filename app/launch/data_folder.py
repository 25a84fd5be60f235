"""The folder in which the private Redis keeps its files."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.settings import MIB
from basketry.errors import LaunchError

_LOCK_SECONDS = 2
_RESERVE_BYTES = 16 * MIB
_MIN_FREE_BYTES = MIB
# The folder may be one that the user keeps other things in, and those are left alone.
_OUR_FILES = ("appendonly*", "appendonlydir/*", "redis.log", "basketry.lock", "basketry.reserve")
_SNAPSHOT_VERSION = re.compile(rb"(redis|valkey)-ver.([\d.]+)", re.DOTALL)


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """Makes the folder ready, and keeps any other service out of it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "basketry.lock").open("w") as lock:
        # The Redis of a service that was just killed takes a moment to release the lock.
        deadline = time.monotonic() + _LOCK_SECONDS
        while not _try_lock(lock.fileno()):
            if time.monotonic() > deadline:
                raise LaunchError(
                    f"The data folder {folder} is in use by another Basketry. "
                    "Stop that one, or choose another folder with --data-dir."
                )
            time.sleep(0.05)
        prepare(folder)
        yield lock.fileno()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def prepare(folder: Path) -> None:
    """Before each start of Redis: removes temporary files, reserves space and sets permissions."""
    for unfinished_rewrite in folder.glob("temp-rewriteaof-*.aof"):
        unfinished_rewrite.unlink(missing_ok=True)
    _adjust_reserve(folder / "basketry.reserve")
    for pattern in _OUR_FILES:
        for path in folder.glob(pattern):
            path.chmod(path.stat().st_mode & 0o700)


def _adjust_reserve(reserve: Path) -> None:
    """Reserves disk space in a file, since Redis exits if another program fills the disk.

    On a full disk only half is released at a time, because that program may fill it again.
    """
    free = shutil.disk_usage(reserve.parent).free
    reserved = reserve.stat().st_size if reserve.exists() else 0
    wanted_mib = min(_RESERVE_BYTES, (free + reserved) // 8) // MIB
    if reserved and free < _MIN_FREE_BYTES:
        os.truncate(reserve, reserved // 2)
    elif reserved < wanted_mib * MIB:
        # Random, so that a file system cannot compress it.
        with suppress(OSError):
            reserve.write_bytes(os.urandom(MIB) * wanted_mib)


def startup_advice(folder: Path) -> str:
    """What to do about a Redis that does not start on this folder."""
    folder = folder.expanduser()
    see_log = f"See {folder / 'redis.log'}."
    if shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
        return f"The disk that holds {folder} is full. Free a few megabytes."
    for path in (*folder.glob("appendonlydir/*.base.rdb"), *folder.rglob("appendonly.aof")):
        with path.open("rb") as file:
            if version := _SNAPSHOT_VERSION.search(file.read(64)):
                server = f"{version[1].decode().title()} {version[2].decode()}"
                return (
                    f"{see_log} The folder holds a snapshot by {server}, which other servers may "
                    f"not load. Start and stop Basketry once with {server} or later first on PATH; "
                    "after that any Redis or Valkey loads it."
                )
    return see_log
