"""A recommender at scale: the job, and a shop's calls to it, also while its name is moved."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import median, quantiles
from time import perf_counter, sleep

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uvloop

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table
from harness import data
from harness.recommending import raw_request, send_unread

BASKETS, ITEMS = 1_000_000, 100_000
RATE, SECONDS = 500, 8
MOVES = 2
MANY_RULES = {"min_count": 5200, "min_confidence": 0.5}


def run(bench):
    for name in bench.chosen(MEASUREMENTS):
        with bench.private_service() as service:
            yield from MEASUREMENTS[name](bench, service)


def _shop(seed, count):
    dice = np.random.default_rng(seed)
    owners, items = data.shopping(dice, count, items=ITEMS, loose=5, patterns=1)
    pairs = np.unique(owners << 32 | items)
    offsets = np.searchsorted(pairs >> 32, np.arange(count + 1))
    return pa.LargeListArray.from_arrays(offsets, pairs.astype(np.int32))


def catalogue(bench, service):
    path = bench.folder / "catalogue.dat"
    data.write_fimi([_shop(bench.seed, BASKETS)], path)
    _, dataset = bench.post("/v1/datasets", path, service)
    later = _shop(bench.seed + 1, BASKETS // 10).to_pylist()
    tried = service.upload(later)["id"]
    with PeakMemory(service.workers[0]) as worker:
        route = f"/v1/datasets/{dataset['id']}/recommender"
        times, jobs = zip(
            *(bench.post(route, None, service) for _ in range(MOVES + 1)), strict=True
        )
    seconds, _ = bench.post(
        f"/v1/jobs/{jobs[0]['id']}/evaluations", None, service, dataset_id=tried
    )
    with PeakMemory(service.api) as api:
        naming = _move(service, jobs[:1], pause=0)
    title = "A recommender of {transactions:,} baskets, {items:,} items and {rules:,} rules"
    row = {
        "The job (s)": median(times),
        "Its peak (MB)": worker.peak,
        f"Evaluation on {len(later):,} baskets (s)": seconds,
        "Naming it (ms)": naming,
        "Its peak in the API, above idle (MB)": api.above_idle,
    }
    yield Table(title.format(**jobs[0]["result"]), [row])

    requests = [raw_request("shop", baskets=[basket], limit=10) for basket in later[:10_000]]
    rows = [_latencies("At rest", uvloop.run(_steady_calls(service.port, requests)))]
    with ThreadPoolExecutor(1) as pool:
        moving = pool.submit(_move, service, jobs[1:], pause=SECONDS / (MOVES + 2))
        times = uvloop.run(_steady_calls(service.port, requests))
        assert moving.done(), "the moves outlasted the calls"
        moving.result()
    rows.append(
        _latencies(f"While the name moves to {MOVES} new jobs, each old one deleted", times)
    )
    yield Table(f"One basket, ten items, {RATE} requests a second for {SECONDS} s", rows)


def customers(bench, service):
    """Two baskets for each of a million customers."""
    baskets, path = _shop(bench.seed, 2 * BASKETS), bench.folder / "customers.parquet"
    orders = baskets.value_parent_indices().to_numpy()
    pq.write_table(
        pa.table({"order": orders, "who": orders % BASKETS, "item": baskets.values}), path
    )
    options = {"transaction_column": "order", "item_column": "item", "customer_column": "who"}
    _, dataset = bench.post("/v1/datasets", path, service, **options)
    route = f"/v1/datasets/{dataset['id']}/recommender"
    seconds, job = bench.post(route, None, service, personal="true")
    naming = _move(service, [job], pause=0)
    requests = [
        raw_request("shop", baskets=[basket], limit=10, customer=97 * number)
        for number, basket in enumerate(_shop(bench.seed + 1, 10_000).to_pylist())
    ]
    row = _latencies("With a customer", uvloop.run(_steady_calls(service.port, requests)))
    title = f"{job['result']['customers']:,} customers, {RATE} requests a second for {SECONDS} s"
    yield Table(title, [row | {"The job (s)": seconds, "Naming it (ms)": naming}])


def _move(service, jobs, pause):
    """Returns the seconds that the last move took."""
    for job in jobs:
        sleep(pause)
        old, started = service.client.get("/v1/names/shop"), perf_counter()
        service.client.put("/v1/names/shop", json={"id": job["id"]}).raise_for_status()
        seconds = perf_counter() - started
        if old.is_success:
            service.client.delete(old.json()["links"]["job"]).raise_for_status()
    return seconds


def _latencies(case, times):
    return {
        "Case": case,
        "Median (ms)": median(times),
        "99th percentile (ms)": quantiles(times, n=100)[98],
        "Longest (ms)": max(times),
    }


async def _steady_calls(port, requests):
    """No request waits for an earlier answer: it opens a connection if none is idle."""
    idle, calls = [], []

    async def call(request):
        started = perf_counter()
        reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        assert head.startswith(b"http/1.1 200"), head
        await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        idle.insert(0, (reader, writer))
        return perf_counter() - started

    start = perf_counter()
    for number, request in enumerate(islice(cycle(requests), RATE * SECONDS)):
        await asyncio.sleep(start + number / RATE - perf_counter())
        calls.append(asyncio.create_task(call(request)))
    times = await asyncio.gather(*calls)
    for _, writer in idle:
        writer.close()
    return times


def many_rules(bench, service):
    """Dense data, where most rules apply to most baskets."""
    path = bench.file("dense")
    job = service.mine(path, **MANY_RULES)
    baskets = [line.split()[::2] for line in path.read_text().splitlines()[:10_000]]
    route = f"/v1/jobs/{job['id']}/recommendations"

    def seconds(method, route, **request):
        return (
            service.client.request(method, route, **request)
            .raise_for_status()
            .elapsed.total_seconds()
        )

    first, *later = (seconds("POST", route, json={"baskets": [it]}) for it in baskets[:100])
    rows = {"The first basket": first, "Each later one": median(later)}
    rows["10,000 baskets at once"] = seconds("POST", route, json={"baskets": baskets})
    request = raw_request(job["id"], baskets=baskets)
    with ExitStack() as connections:
        for _ in range(50):
            connections.enter_context(send_unread(service, request))
        checks = [seconds("GET", "/readyz") for _ in range(100)]
    checks += [seconds("GET", "/readyz") for _ in range(100)]
    rows["The slowest `/readyz`, while 50 such run and are abandoned"] = max(checks)
    shown = [{"Request": name, "Time (ms)": value} for name, value in rows.items()]
    yield Table(f"Recommending from {job['result']['rules']:,} ordinary rules", shown)


MEASUREMENTS = {each.__name__: each for each in [catalogue, customers, many_rules]}
