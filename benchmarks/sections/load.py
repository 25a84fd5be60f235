"""What one caller's heavy requests do to everyone else, and pages of a million rules."""

import json
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from statistics import median

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table
from harness.service import Caller, eventually

KEYS = "heavy-" + "a" * 32, "light-" + "b" * 32
MILLION_RULES = {"min_count": 4850, "min_confidence": 0.5}
THREE_MILLION_RULES = {"min_count": 4300, "min_confidence": 0.5}
PAGES = [
    "sort=-lift",
    "sort=p_value",
    "contains={item}&sort=-confidence",
    "min_lift=1.5&excludes={item}",
    "max_per_item=3&sort=-lift",
    "sample=true",
]
_SECONDS_BETWEEN_POLLS = 0.02


def run(bench):
    yield _pages(bench)
    rows = []
    for name in bench.chosen(LOADS):
        with (
            bench.private_service(api_keys=",".join(KEYS)) as service,
            closing((other := Caller(service.port, KEYS[1])).client),
        ):
            job = service.mine(bench.file("dense"), **THREE_MILLION_RULES)
            small = other.mine(bench.file("tiny"), min_support=0.01, min_confidence=0.5)
            # A report is the last thing that a new API process loads.
            other.download(small, "report")
            paths = ["/readyz", f"/v1/jobs/{small['id']}", f"/v1/jobs/{small['id']}/rules"]
            with PeakMemory(service.api) as memory, _timed_meanwhile(other, paths) as times:
                started = time.perf_counter()
                LOADS[name](bench, service, f"/v1/jobs/{job['id']}")
                seconds = time.perf_counter() - started
        checks, polls, pages = times.values()
        rows.append(
            {
                f"Load on {job['result']['rules']:,} rules": name,
                "It took (s)": seconds,
                "API above idle (MB)": memory.above_idle,
                "Median poll (ms)": median(polls),
                "Slowest poll (ms)": max(polls),
                "Slowest health check (ms)": max(checks),
                "Another key's slowest page (ms)": max(pages),
            }
        )
    yield Table("Under one caller's load", rows)


def _pages(bench):
    with bench.job(bench.file("dense"), **MILLION_RULES) as (_, job):
        item = bench.service.rows(job, max_length=1)[0]["items"][0]

        def seconds(query):
            return bench.curl(f"/v1/jobs/{job['id']}/rules?{query.format(item=item)}").seconds

        rows = [
            {"Query": f"`{query}`", "Time (ms)": bench.median(partial(seconds, query))}
            for query in bench.chosen(PAGES)
        ]
    return Table(f"A page of {job['result']['rules']:,} rules", rows)


@contextmanager
def _timed_meanwhile(caller, paths):
    times, done = {path: [] for path in paths}, threading.Event()

    def poll():
        while not done.wait(_SECONDS_BETWEEN_POLLS):
            for path in paths:
                times[path].append(
                    caller.client.get(path).raise_for_status().elapsed.total_seconds()
                )

    with ThreadPoolExecutor(1) as thread:
        polling = thread.submit(poll)
        try:
            yield times
        finally:
            done.set()
        polling.result()


def _downloads(bench, service, job):
    command = ["curl", "-sSf", "--noproxy", "*", "-H", f"Authorization: Bearer {KEYS[0]}"]
    command.append(f"{service.url}{job}/rules.csv?sort=-lift")
    clients = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(10)]
    assert [client.wait() for client in clients] == [0] * len(clients)


def _abandon(service, method, path, body=b""):
    """Fifty requests whose clients leave after a second, and the time until the last has ended."""
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEYS[0]}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    logged = service.log().count(ending := path.rpartition("/")[2].partition("?")[0] + '"')
    with ExitStack() as connections:
        for _ in range(50):
            client = connections.enter_context(
                socket.create_connection(("127.0.0.1", service.port))
            )
            client.sendall(head.encode() + body)
        time.sleep(1)
    eventually(lambda: service.log().count(ending) >= logged + 50)


def _recommendations(bench, service, job):
    baskets = [line.split() for line in bench.file("dense").read_text().splitlines()[:10_000]]
    _abandon(service, "POST", f"{job}/recommendations", json.dumps({"baskets": baskets}).encode())


LOADS = {
    "Ten sorted downloads": _downloads,
    "Fifty abandoned requests to recommend for 10,000 baskets": _recommendations,
    "Fifty abandoned reports": lambda _, service, job: _abandon(service, "GET", f"{job}/report"),
}
