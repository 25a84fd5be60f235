"""Faults for a service to meet: a small disk to fill, and a Redis that fails over."""

import errno
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis

from app.launch.private_redis import private_redis
from harness.service import eventually

_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def can_mount():
    return bool(shutil.which("unshare")) and not subprocess.run([*_OWN_MOUNTS, "true"]).returncode


@contextmanager
def small_disk(folder, mebibytes):
    """A file system that only one process has mounted, which needs no root and goes with it."""
    folder.mkdir()
    script = f'mount -t tmpfs -o size={mebibytes}m small "$0" && echo mounted && cat'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*_OWN_MOUNTS, "sh", "-c", script, folder], **pipes) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield Path(f"/proc/{holder.pid}/root{folder}")


def fill(disk):
    """Takes every free byte of a small disk, as another program might. Returns that file."""
    assert shutil.disk_usage(disk).total <= 2**32, "this is not a small disk"
    with (disk / "filler").open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    return disk / "filler"


class RedisPair:
    """A primary and its replica. `url` leads new connections to the primary, as DNS would."""

    def __init__(self, folder, ports):
        self._folder, self._ports = folder, ports
        self._link = folder / "primary.sock"
        self.url = f"unix://{self._link}"
        self.servers, self._clients = [], []

    def __enter__(self):
        with ExitStack() as cleanup:
            for port in self._ports:
                server, url = cleanup.enter_context(private_redis(self._folder / str(port)))
                server.command += ["--bind", "127.0.0.1", "--port", str(port)]
                server.start()
                cleanup.callback(server.kill)
                eventually(Path(url.removeprefix("unix://")).exists)
                self.servers.append(server)
                self._clients.append(cleanup.enter_context(redis.Redis.from_url(url)))
            self._take_roles()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def fail_over(self):
        """The replica catches up and takes over. Open connections stay with the old primary."""
        primary = self._clients[0]
        primary.execute_command("FAILOVER")
        eventually(lambda: primary.info()["master_failover_state"] == "no-failover")
        self._ports.reverse()
        self._clients.reverse()
        self._take_roles()

    def _take_roles(self):
        primary, replica = self._clients
        (new := self._folder / "new.sock").symlink_to(primary.get_connection_kwargs()["path"])
        new.replace(self._link)
        replica.replicaof("127.0.0.1", self._ports[0])
        eventually(lambda: primary.info().get("slave0", {}).get("state") == "online")
