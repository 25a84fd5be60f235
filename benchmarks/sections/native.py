"""From upload to the last byte of `itemsets.txt`, against C. Borgelt's `fpgrowth` and `eclat`.

They are used if they are on PATH. Both sides start from the same file and write the same text to
nowhere: theirs to the null device, ours over a kept-alive connection to a client that drops it.
"""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial
from statistics import median
from time import perf_counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from app.store import keys
from benchmarks.repeats import repeated
from benchmarks.tables import Table, ratio
from harness.data import MAIN_SEVEN, workloads

PROGRAMS = ["fpgrowth", "eclat"]
WORKLOADS = MAIN_SEVEN + workloads(BMS=[36], dense=[4000], sparse=[40], long=[300])
TARGETS = ["frequent", "closed", "maximal"]
_BOUNDARY = "a3f1c96e0b7d"
_RECEIVED = bytearray(2**20)


def run(bench):
    programs = list(filter(None, map(shutil.which, PROGRAMS)))
    if not programs:
        print(f"skipping, since {' and '.join(PROGRAMS)} are not on PATH", file=sys.stderr)
        return
    rows = [
        _row(bench, programs, workload, target)
        for target in TARGETS
        for workload in bench.chosen(WORKLOADS)
    ]
    yield Table("Upload to the last byte of `itemsets.txt`", rows)


def _row(bench, programs, workload, target):
    path, client = bench.file(workload.data), bench.service.client
    fields = {"min_count": workload.min_count, "target": target}
    commands = [
        [
            program,
            f"-t{target[0].replace('f', 's')}",
            f"-s-{workload.min_count}",
            "-v #SUP: %a",
            path,
        ]
        for program in programs
    ]
    # The first run of each tells which is the faster. The slower is timed again if it is close.
    firsts = [_native(command) for command in commands]
    close = [c for c, first in zip(commands, firsts, strict=True) if first < 1.5 * min(firsts)]
    native = min(bench.median(partial(_native, command)) for command in close)

    with bench.job(path, **fields) as (_, job):
        result = job["result"]
        stored = bench.service.redis.memory_usage(keys.bundle(job["id"], "result"), samples=0)
        ours = bench.curl(f"/v1/jobs/{job['id']}/itemsets.txt").body
    _native(close[0], theirs := bench.folder / "native.txt")
    answers = [_answer(text, result["transactions"]) for text in (ours, theirs)]
    assert answers[0] == answers[1], f"{workload}, {target}: {answers}"

    with closing(http.client.HTTPConnection("127.0.0.1", bench.service.port)) as connection:
        connection.connect()
        runs = repeated(partial(_ours, connection, client, path, fields), bench.repeats)
    times = {name: median(run[name] for run in runs) for name in runs[0]}
    return {
        "Data, min count, target": f"{workload} {target}",
        "Itemsets": result["itemsets"],
        "Native (ms)": native,
        **{f"{name} (ms)": seconds for name, seconds in times.items()},
        "In Redis (MB)": stored,
        "Speed-up (x)": ratio(native, times["Basketry"]),
    }


def _native(command, output=os.devnull):
    started = perf_counter()
    subprocess.run([*command, output], check=True, stderr=subprocess.DEVNULL)
    return perf_counter() - started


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


def _answer(text, transactions):
    """The rows, the sum of their counts and the size of their items.

    The programs leave out some of the sets that are in every transaction, so these do not count.
    """
    rows = pyarrow.csv.read_csv(
        text,
        pyarrow.csv.ReadOptions(column_names=["items", "count"]),
        pyarrow.csv.ParseOptions(delimiter=":"),
        pyarrow.csv.ConvertOptions(column_types={"items": pa.string(), "count": pa.int64()}),
    ).filter(pc.field("count") < transactions)
    return len(rows), pc.sum(rows["count"]).as_py(), pc.sum(pc.binary_length(rows["items"])).as_py()
