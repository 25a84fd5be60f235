"""How long a caller waits: small jobs, pages of large results, recommendations, and polls."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from time import perf_counter

from benchmarks.tables import Table

SMALL_JOB = {"min_support": 0.01, "min_confidence": 0.5}
FIVE_MILLION_ITEMSETS = {"min_count": 1930}
MILLION_RULES = {"min_count": 4850, "min_confidence": 0.5}
HUNDRED_THOUSAND_RULES = {"min_count": 31, "min_confidence": 0.5}
LONG_JOB = {"min_count": 300, "target": "maximal"}
CLIENTS = 200
POLL_SECONDS = 10
# Four times as often as Retry-After asks.
POLL_INTERVAL = 0.25


def run(bench):
    rows = [
        {"Path": path, "Time (ms)": seconds}
        for name in bench.chosen(MEASUREMENTS)
        for path, seconds in MEASUREMENTS[name](bench)
    ]
    yield Table("Latency", rows)


def small_jobs(bench):
    path = bench.file("tiny")
    times = [bench.post("/v1/jobs", path, **SMALL_JOB)[0] for _ in range(10 * bench.repeats)]
    yield "A 1,000-basket file to rules, POST with `wait`", median(times)
    content, jobs = path.read_bytes(), 50 * bench.repeats
    started = perf_counter()
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(lambda _: bench.service.mine(content, **SMALL_JOB), range(jobs)))
    each = (perf_counter() - started) / jobs
    yield f"The same from four clients, per job: {1 / each:.0f} jobs a second", each


def _first_read(bench, data, fields, table, path):
    """The size of a new job's table, and the median time of its first such request."""
    times = []
    for _ in range(bench.repeats):
        with bench.job(bench.file(data), **fields) as (_, job):
            times.append(bench.curl(f"/v1/jobs/{job['id']}/{path}").seconds)
    return f"{job['result'][table]:,} {table}", median(times)


def pages(bench):
    for name, fields, table, path in [
        ("The first page of", FIVE_MILLION_ITEMSETS, "itemsets", "itemsets"),
        ("The top 100 by lift of", MILLION_RULES, "rules", "rules?sort=-lift&limit=100"),
        ("The report on", MILLION_RULES, "rules", "report"),
    ]:
        size, seconds = _first_read(bench, "dense", fields, table, path)
        yield f"{name} {size}", seconds


def recommendations(bench):
    path = bench.file("sparse")
    baskets = [line.split() for line in path.read_text().splitlines()[: 50 * bench.repeats]]
    with bench.job(path, **HUNDRED_THOUSAND_RULES) as (_, job):
        route = f"/v1/jobs/{job['id']}/recommendations"
        flags = ["-H", "Content-Type: application/json", "-d"]
        times = [bench.curl(route, *flags, json.dumps({"baskets": [b]})).seconds for b in baskets]
    yield f"The first recommendation from {job['result']['rules']:,} rules", times[0]
    yield "Each later one", median(times[1:])


def polls(bench):
    """Half of the clients hold a `wait` and half poll, while the worker is kept busy."""
    with bench.private_service() as service:
        dataset = service.upload(bench.file("dense"))
        # A report is the last thing that a new API process loads.
        service.download(service.mine(dataset), "report")
        jobs = [service.submit(dataset, wait=0, **LONG_JOB).json() for _ in range(40)]
        times = asyncio.run(_crowd(service.port, f"/v1/jobs/{jobs[-1]['id']}"))
        assert service.get(jobs[-1])["status"] in ("queued", "running"), "the worker was idle"
    crowd = f"{CLIENTS} clients that connect at once"
    yield f"A poll among {crowd}, median of {len(times):,}", median(times)
    yield "Its 99th percentile", quantiles(times, n=100)[98]


async def _crowd(port, path):
    """Plain sockets, since an HTTP library would add more delay than the service does."""
    end = perf_counter() + POLL_SECONDS

    async def client(query):
        # The first poll's time includes connecting.
        started, times = perf_counter(), []
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while started < end:
            writer.write(f"GET {path}{query} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert head.startswith(b"http/1.1 200"), head
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            times.append(perf_counter() - started)
            await asyncio.sleep(POLL_INTERVAL)
            started = perf_counter()
        writer.close()
        return [] if query else times

    clients = [client(query) for query in ["", "?wait=2"] * (CLIENTS // 2)]
    return [seconds for times in await asyncio.gather(*clients) for seconds in times]


MEASUREMENTS = {each.__name__: each for each in [small_jobs, pages, recommendations, polls]}
