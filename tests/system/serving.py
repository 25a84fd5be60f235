"""`basketry serve`, run as a user runs it."""

import subprocess
import sys
from pathlib import Path

import psutil

from app.launch.children import Child
from harness.service import START_SECONDS, Caller, environment, eventually, free_port

PROGRAM = (sys.executable, "-P", "-m", "basketry")


class Served(Caller):
    """A context manager. The service is started on entering, and can be started again."""

    def __init__(self, folder, *flags, data=None, program=PROGRAM, **settings):
        super().__init__(free_port(), key=settings.get("api_keys"))
        self.data = data or folder / "data"
        self._log = folder / f"log-{self.port}"
        command = [*program, "serve", f"--port={self.port}", f"--data-dir={self.data}", *flags]
        self.supervisor = Child("serve", command, environment(**settings))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.supervisor.stop()

    def start(self):
        with self._log.open("wb") as self.supervisor.output:
            self.supervisor.start()
        eventually(lambda: "is ready" in self.log() or not self.supervisor.running, START_SECONDS)
        assert self.supervisor.running, self.log()

    def log(self):
        return self._log.read_text()

    def processes(self):
        """The processes in each role."""
        roles = {"redis": [], "api": [], "worker": [], "task": []}
        for child in psutil.Process(self.supervisor.pid).children():
            if not is_alive(child):
                continue
            command = child.cmdline()
            if "workers.main" in command:
                roles["worker"].append(child)
                roles["task"] += child.children()
            elif "serve" not in command:
                roles["api" if "api" in command else "redis"].append(child)
        return roles


def refusal(*arguments, variables=(), **settings):
    """What the installed command says as it gives up."""
    command = [Path(sys.executable).with_name("basketry"), *map(str, arguments)]
    env = environment(**settings) | dict(variables)
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=30)
    assert ended.returncode != 0
    assert "Traceback" not in ended.stderr
    return ended.stderr


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
