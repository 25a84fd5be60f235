"""Starts an API or a worker quickly, as a fork of a template process that is already warm.

Importing the code and loading the kernels takes seconds, so the template does it once. It then
answers requests, each a line of JSON: to fork a process, or to tell how one ended.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import cache
from importlib import import_module
from pathlib import Path

from app.launch.children import Child, die_with_parent
from app.settings import Settings

_asking = threading.Lock()


class ForkedChild(Child):
    """Its `command` is a module with a `main` function, followed by that module's arguments."""

    def start(self):
        pid = _ask(command=self.command, environment=self.environment, log=self.output.name)
        self.process = _ForkedProcess(pid)


class _ForkedProcess:
    """As much of `subprocess.Popen` as a `Child` uses, for a child of the template."""

    def __init__(self, pid):
        self.pid = pid
        self.returncode = None

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(str(self.pid), timeout)
            time.sleep(0.005)
        return self.returncode

    def send_signal(self, number):
        # The template reaps a process only when polled, so the id cannot be another's yet.
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _ask(**request):
    with _asking:
        template = _template()
        print(json.dumps(request), file=template.stdin, flush=True)
        answer = template.stdout.readline()
    assert answer, "the template process has ended; its error is in the first test's stderr"
    return json.loads(answer)


@cache
def _template():
    """It ends when its input closes, and its forks end with it."""
    template = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parent.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    atexit.register(template.communicate)
    return template


# The rest runs in the template process.


class _WithoutTestLibraries:
    """Arrow and Numba load these if they are installed, and a user's installation lacks them."""

    def find_spec(self, name, *_):
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(name=name)


def _warm_up():
    sys.meta_path.insert(0, _WithoutTestLibraries())
    for module in ("uvicorn", "app.cli", "app.api.application", "workers.main"):
        import_module(module)
    import_module("workers.runtime.warmup").load_kernels()
    _spare_the_forks()
    # A collection in a fork would copy every page that holds an object.
    gc.freeze()


def _spare_the_forks():
    """Each would spend a second on warming up again, or on making the same OpenAPI document."""
    import_module("workers.main").load_kernels = lambda: None
    create_app = import_module("app.api.application").create_app
    document = create_app(Settings.model_construct()).openapi()
    import_module("fastapi.applications").get_openapi = lambda **_: document


def _answer_requests(answers):
    for line in sys.stdin:
        request = json.loads(line)
        if "poll" in request:
            has_ended, status = os.waitpid(request["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if has_ended else None
        elif (answer := os.fork()) == 0:
            answers.close()
            _run_in_fork(**request)
        print(json.dumps(answer), file=answers, flush=True)


def _run_in_fork(command, environment, log):
    """Sets the process up as `Child.start` does, runs the command and exits."""
    os.setsid()
    os.umask(0o077)
    die_with_parent()
    with Path(os.devnull).open("rb") as nothing, Path(log).open("ab") as output:
        for descriptor, file in enumerate([nothing, output, output]):
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    sys.exit(import_module(command[0]).main())


def _main():
    # Whatever a library prints must not be taken for an answer.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        _warm_up()
        _answer_requests(answers)


if __name__ == "__main__":
    _main()
