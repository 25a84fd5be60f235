"""A real service: Redis, the API on loopback and warm workers, each its own process."""

import json
import os
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import redis

from app.launch.children import Child, python_module
from app.launch.private_redis import private_redis
from harness.template import ForkedChild

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
ENDED = ("succeeded", "failed", "cancelled")
# A first start compiles the kernels.
START_SECONDS = 600


def eventually(condition, seconds=30):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    """This process's environment, with these settings and none of the developer's own."""
    inherited = {name: value for name, value in os.environ.items() if "BASKETRY_" not in name}
    return inherited | {f"BASKETRY_{name.upper()}": str(value) for name, value in settings.items()}


def _request_body(source, fields):
    if isinstance(source, dict):
        return {"data": {"dataset_id": source["id"], **fields}}
    if isinstance(source, Path):
        file = (source.name, source.read_bytes())
    elif isinstance(source, str | bytes):
        file = ("upload", source)
    else:
        file = ("baskets.json", json.dumps([list(basket) for basket in source]))
    return {"data": fields, "files": {"file": file}}


class Caller:
    """Short ways to use a running service.

    A `source` is a list of baskets (`["ab", "c"]` or `[["tea", "jam"]]`), a file's content, a
    Path or a data set.
    """

    def __init__(self, port, key=None):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def ready_workers(self):
        with suppress(httpx.TransportError):
            return self.client.get("/readyz").json().get("workers", 0)
        return 0

    def submit(self, source, wait=60, **fields):
        return self.client.post("/v1/jobs", params={"wait": wait}, **_request_body(source, fields))

    def mine(self, source, **fields):
        job = self._accepted(self.submit(source, **fields))
        assert job["status"] == "succeeded", job
        return job

    def failure(self, source, **fields):
        job = self._accepted(self.submit(source, **fields))
        assert job["status"] == "failed", job
        return job["error"]

    def upload(self, source, **options):
        body = _request_body(source, options)
        return self._accepted(self.client.post("/v1/datasets", params={"wait": 60}, **body))

    def get(self, job, wait=0):
        return self._accepted(self.client.get(f"/v1/jobs/{job['id']}", params={"wait": wait}))

    def wait(self, job):
        job = self.get(job, wait=60)
        assert job["status"] in ENDED, job
        return job

    def download(self, job, name, **query):
        response = self.client.get(f"/v1/jobs/{job['id']}/{name}", params=query)
        assert response.is_success, response.text
        return response.content

    def rows(self, job, table="itemsets", **query):
        lines = self.download(job, f"{table}.jsonl", **query).splitlines()
        return [json.loads(line) for line in lines]

    def itemsets(self, job, **query):
        rows = self.rows(job, "itemsets", **query)
        return _without_repeats(rows, {frozenset(row["items"]): row["count"] for row in rows})

    def rules(self, job, **query):
        rows = self.rows(job, "rules", **query)
        by_sides = {(frozenset(r["antecedent"]), frozenset(r["consequent"])): r for r in rows}
        return _without_repeats(rows, by_sides)

    @staticmethod
    def _accepted(response):
        assert response.is_success, response.text
        return response.json()


def _without_repeats(rows, keyed):
    assert len(keyed) == len(rows), "a row came twice"
    return keyed


class Service(Caller):
    """A context manager that runs the service. Nothing restarts a process that a test kills.

    The API and workers are forks of a warm process. With `real_commands` they start as a user's
    do, which takes seconds. Use that to measure them, or to set a variable that is read on import.
    """

    def __init__(self, folder, workers=1, *, real_commands=False, **settings):
        super().__init__(free_port(), key=str(settings.get("api_keys", "")).split(",")[0])
        self.folder = folder
        self.workers = []
        self._first_workers = workers
        self._real_commands = real_commands
        self._settings = settings

    def __enter__(self):
        with ExitStack() as self._cleanup:
            self._cleanup.callback(self.client.close)
            self.server, self.redis_url = self._cleanup.enter_context(
                private_redis(self.folder / "data")
            )
            self._output = self._cleanup.enter_context((self.folder / "log").open("ab"))
            self.environment = environment(redis_url=self.redis_url, **self._settings)
            self.redis = self._cleanup.enter_context(redis.Redis.from_url(self.redis_url))
            self._start(self.server)
            # A process that finds no Redis pauses before it tries again.
            socket_file = Path(self.redis_url.removeprefix("unix://"))
            eventually(lambda: socket_file.exists() or not self.server.running)
            self.api = self._start(self._role("api", f"--port={self.port}"))
            for _ in range(self._first_workers):
                self.add_worker()
            self.wait_until_ready()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def add_worker(self):
        self.workers.append(self._start(self._role("worker")))
        return self.workers[-1]

    def wait_until_ready(self):
        """Wait for Redis, the API and every worker that is running."""

        def ready():
            assert self.server.running, self.log()
            assert self.api.running, self.log()
            running = sum(worker.running for worker in self.workers)
            assert running or not self.workers, self.log()
            with suppress(httpx.TransportError):
                return self.client.get("/v1/jobs").is_success and self.ready_workers() >= running
            return False

        eventually(ready, START_SECONDS)

    def log(self):
        return (self.folder / "log").read_text()

    def _role(self, role, *flags):
        if self._real_commands:
            command = python_module("app.cli", role, *flags)
            return Child(role, command, self.environment, self._output)
        # `basketry worker` would replace the warm process with a new `workers.main`.
        command = ["workers.main"] if role == "worker" else ["app.cli", role, *flags]
        return ForkedChild(role, command, self.environment, self._output)

    def _start(self, child):
        child.start()
        self._cleanup.callback(child.kill)
        return child
