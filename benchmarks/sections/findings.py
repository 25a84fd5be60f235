"""What matched chance costs, and `chance=independent` against OPUS Miner if it is on PATH.

That program of G. Webb's is the search of CRAN's opusminer package behind a `main`.
`opus_miner FILE K` reads a FIMI file, and prints the seconds of its search alone, then a line for
each set: its count and items. Our time is also the search alone, but it includes building the
vectors.
"""

import shutil
import subprocess
import sys
from statistics import median
from time import perf_counter

from benchmarks.repeats import repeated
from benchmarks.tables import Table, ratio
from harness.data import JOURNEY_OPTIONS, JOURNEY_WHERE, SHARED, Workload
from harness.retail import RETAIL_OPTIONS

TOP = 100
DATA = ["chess", "mushroom", "connect", "retail", "T10", "BMS", "dense", "sparse", "tiny"]
REAL = SHARED.parent / "real"
JOURNEY_LEVELS = {
    "products": {},
    "types": {"level": "product_type"},
    "categories": {"level": "product_category"},
    "departments": {"level": "department"},
    "types, given the month": {"level": "product_type", "given": "transaction_timestamp:month"},
}


def run(bench):
    if REAL.is_dir():
        yield Table("The default job on a data set that is already read", list(_chance_rows(bench)))
    program = shutil.which("opus_miner")
    if not program:
        print("opus_miner is not on PATH, so only Basketry is timed", file=sys.stderr)
    cases = bench.chosen(Workload(name, TOP) for name in DATA)
    yield Table(f"The top {TOP} findings", [_row(bench, case.data, program) for case in cases])


def _chance_rows(bench):
    service, folder = bench.service, REAL / "complete_journey"
    names = {"file": "transactions.parquet", "catalog": "products.parquet"}
    files = {field: (name, (folder / name).read_bytes()) for field, name in names.items()}
    journey = service.client.post("/v1/datasets?wait=60", files=files, data=JOURNEY_OPTIONS).json()
    cases = {
        "Groceries": (service.upload(REAL / "groceries.csv"), {}),
        "Online Retail": (service.upload(REAL / "OnlineRetail_full.csv.gz", **RETAIL_OPTIONS), {}),
    }
    for name, fields in JOURNEY_LEVELS.items():
        cases[f"Journey, {name}"] = journey, {"where": JOURNEY_WHERE, **fields}
    for name in bench.chosen(cases):
        dataset, fields = cases[name]
        seconds, result = _timed(bench, dataset, **fields)
        row = {"Data": name, "Findings": result["rules"], "Matched (ms)": seconds}
        row["Lengths searched"] = result["searched_length"] or "all"
        row["Independent (ms)"] = row["By money (ms)"] = row["Lengths by money"] = None
        if "given" not in fields:
            row["Independent (ms)"], _ = _timed(bench, dataset, chance="independent", **fields)
        if name != "Groceries":
            row["By money (ms)"], result = _timed(bench, dataset, rank_by="excess_value", **fields)
            row["Lengths by money"] = result["searched_length"] or "all"
        yield row


def _timed(bench, dataset, **fields):
    """The median seconds from the POST to the finished job, and that job's result."""

    def measure():
        started = perf_counter()
        job = bench.service.mine(dataset, **fields)
        return perf_counter() - started, job["result"]

    seconds, results = zip(*repeated(measure, bench.repeats), strict=True)
    return median(seconds), results[-1]


def _row(bench, name, program):
    def ours():
        with bench.job(bench.file(name), top_rules=TOP, chance="independent") as (seconds, job):
            rules = bench.service.rows(job, "rules")
        found = {frozenset(rule["antecedent"] + rule["consequent"]) for rule in rules}
        return job["result"]["seconds"]["rules"], seconds, found

    searches, totals, answers = zip(*repeated(ours, bench.repeats), strict=True)
    theirs, their_sets = _opus_miner(program, bench.file(name)) if program else (None, None)
    return {
        "Data": name,
        "Findings": len(answers[0]),
        # OPUS Miner ranks in single precision, and breaks ties in its own way.
        "Shared with OPUS Miner": len(answers[0] & their_sets) if program else None,
        "Basketry (ms)": median(searches),
        "OPUS Miner (ms)": theirs,
        "Speed-up (x)": ratio(theirs, median(searches)),
        "Upload to the finished job (ms)": median(totals),
    }


def _opus_miner(program, path):
    """The best time of up to three runs, and the sets."""
    times = []
    while len(times) < 3 and sum(times) < 2:
        seconds, *sets = subprocess.check_output([program, path, str(TOP)], text=True).splitlines()
        times.append(float(seconds))
    return min(times), {frozenset(line.split()[1:]) for line in sets}
