"""A Redis server that keeps its data in one folder and listens only on a Unix socket."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from app.launch import data_folder
from app.launch.children import Child
from basketry.errors import LaunchError

# docker-compose.yml gives its Redis the same, and docs/operations.md explains them.
STORAGE_OPTIONS = {
    "appendonly": "yes",
    "appendfsync": "always",
    # Plain commands, which every Redis and Valkey can load. Their snapshot formats differ.
    "aof-use-rdb-preamble": "no",
    "auto-aof-rewrite-min-size": "512mb",
    "rdbcompression": "no",
    "save": "",
    "maxmemory-policy": "noeviction",
}

_INSTALL_LINES = {
    "apt-get": "sudo apt-get install redis-server",
    "dnf": "sudo dnf install redis",
    "pacman": "sudo pacman -S valkey",
    "zypper": "sudo zypper install redis",
    "apk": "sudo apk add redis",
    "brew": "brew install redis",
}


@contextmanager
def private_redis(folder: Path) -> Iterator[tuple[Child, str]]:
    """A server for this folder, not yet started, and its URL."""
    executable = _find_server()
    folder = folder.expanduser().absolute()
    with data_folder.locked(folder) as lock, _socket_path(folder) as socket:
        options = STORAGE_OPTIONS | {
            "dir": str(folder),
            "port": "0",
            "unixsocket": str(socket),
            "unixsocketperm": "600",
            "logfile": "redis.log",
            "loglevel": "warning",
            # By default, a snapshot for a backup would wait 5 s for other replicas.
            "repl-diskless-sync-delay": "0",
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
        # The server holds the lock too, so that two can never write to one file.
        prepare = partial(data_folder.prepare, folder)
        server = Child(
            "Redis", [executable, *arguments], inherited_fds=[lock], before_start=prepare
        )
        yield server, f"unix://{socket}"


def _find_server() -> str:
    if executable := shutil.which("redis-server") or shutil.which("valkey-server"):
        return executable
    line = next(
        (line for manager, line in _INSTALL_LINES.items() if shutil.which(manager)),
        "conda install -c conda-forge redis-server",
    )
    raise LaunchError(
        f"No redis-server is on PATH. Install one with\n\n    {line}\n\n"
        "or set BASKETRY_REDIS_URL to a Redis that is already running."
    )


@contextmanager
def _socket_path(folder: Path) -> Iterator[Path]:
    """A socket's path must be under 108 bytes, so the data folder holds only a link to it."""
    link = folder / "basketry.sock"
    # The prefix identifies the folder, so that a copy of it never removes the original's socket.
    prefix = f"basketry-{folder.stat().st_dev:x}-{folder.stat().st_ino:x}-"
    _remove_socket(link, prefix)
    socket = Path(tempfile.mkdtemp(prefix=prefix, dir="/tmp")) / link.name
    link.symlink_to(socket)
    try:
        yield socket
    finally:
        _remove_socket(link, prefix)


def _remove_socket(link: Path, prefix: str) -> None:
    with suppress(OSError):
        socket = link.readlink()
        link.unlink()
        if socket.parent.name.startswith(prefix):
            socket.unlink(missing_ok=True)
            socket.parent.rmdir()
