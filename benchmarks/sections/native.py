"""From upload to the last byte of `itemsets.txt`, against C. Borgelt's `fpgrowth` and `eclat`.

They are used if they are on PATH. Both sides start from the same file and write the same text to
nowhere: theirs to the null device, ours over a kept-alive connection to a client that drops it.
"""

import http.client
import json
from contextlib import closing
from functools import partial
from statistics import median
from time import perf_counter

from app.store import keys
from benchmarks import programs
from benchmarks.repeats import repeated
from benchmarks.tables import Table, ratio
from harness.data import MAIN_SEVEN, searches, workloads

WORKLOADS = MAIN_SEVEN + workloads(BMS=[36], dense=[4000], sparse=[40], long=[300], clicks=[50])
SEARCHES = searches(WORKLOADS, "frequent", "closed", "maximal")
_BOUNDARY = "a3f1c96e0b7d"
_RECEIVED = bytearray(2**20)


def run(bench):
    if programs.are_installed():
        rows = [compare(bench, search) for search in bench.chosen(SEARCHES)]
        yield Table("Upload to the last byte of `itemsets.txt`", rows)


def compare(bench, search):
    path, client = bench.file(search.data), bench.service.client
    fields = {"min_count": search.min_count, "target": search.target}
    with bench.job(path, **fields) as (_, job):
        result = job["result"]
        stored = bench.service.redis.memory_usage(keys.bundle(job["id"], "result"), samples=0)
        text = bench.curl(f"/v1/jobs/{job['id']}/itemsets.txt").body
    native = programs.race(bench, search, text, result["transactions"])

    with closing(http.client.HTTPConnection("127.0.0.1", bench.service.port)) as connection:
        connection.connect()
        runs = repeated(partial(_ours, connection, client, path, fields), bench.repeats)
    times = {name: median(run[name] for run in runs) for name in runs[0]}
    return {
        "Data, min count, target": str(search),
        "Itemsets": result["itemsets"],
        "Native (ms)": native,
        **{f"{name} (ms)": seconds for name, seconds in times.items()},
        "In Redis (MB)": stored,
        "Speed-up (x)": ratio(native, times["Basketry"]),
    }


def _ours(connection, client, path, fields):
    started = perf_counter()
    job = _post(connection, path, fields)
    finished = perf_counter()
    connection.request("GET", f"/v1/jobs/{job['id']}/itemsets.txt")
    with connection.getresponse() as text:
        assert text.status == 200
        while text.readinto(_RECEIVED):
            pass
    downloaded = perf_counter()
    client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    client.delete(f"/v1/datasets/{job['dataset_id']}").raise_for_status()
    stages = job["result"]["seconds"]
    return {
        "Basketry": downloaded - started,
        "Reading": stages["read"],
        "Mining": stages["mine"],
        "Storing": stages["store"],
        "Download": downloaded - finished,
        "The rest": finished - started - sum(stages.values()),
    }


def _post(connection, path, fields):
    part = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
    head = "".join(f'{part}"{name}"\r\n\r\n{value}\r\n' for name, value in fields.items())
    head += f'{part}"file"; filename="{path.name}"\r\n\r\n'
    body = [head.encode(), path.read_bytes(), f"\r\n--{_BOUNDARY}--\r\n".encode()]
    headers = {
        "Content-Type": f"multipart/form-data; boundary={_BOUNDARY}",
        "Content-Length": sum(map(len, body)),
    }
    connection.request("POST", "/v1/jobs?wait=300", body, headers)
    job = json.load(connection.getresponse())
    assert job["status"] == "succeeded", job
    return job
