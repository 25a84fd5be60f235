"""One long search, split over single-threaded workers."""

import json
from statistics import median

from benchmarks.tables import Table, ratio
from harness.data import Workload

# A long search with a small result, which is what shards are for.
WORKLOAD = Workload("long", 36)
FIELDS = {"min_count": WORKLOAD.min_count, "min_length": 13}
WORKERS_AND_SHARDS = [(1, 1), (2, 2), (2, 8), (2, 32), (1, 32)]


def run(bench):
    rows, results = [], set()
    for workers, shards in WORKERS_AND_SHARDS:
        # `quick_seconds` is long, so that a worker never runs two tasks at once.
        with bench.private_service(workers, threads=1, quick_seconds=3600) as service:
            source = {"dataset_id": service.upload(bench.file(WORKLOAD.data))["id"]}
            runs = [
                bench.post("/v1/jobs", None, service, shards=shards, **source, **FIELDS)
                for _ in range(bench.repeats)
            ]
            job = runs[-1][1]
            results.add(service.download(job, "itemsets.csv"))
            steps = _seconds_by_step(service.log(), job)
        seconds = median(seconds for seconds, _ in runs)
        rows.append(
            {
                "Workers, shards": f"{workers}, {job['result']['shards']}",
                "Job (s)": seconds,
                "Speed-up (x)": ratio(rows[0]["Job (s)"] if rows else seconds, seconds),
                "Split (s)": steps["work"][0] if steps["part"] else None,
                "All shards (s)": sum(steps["part"]) or None,
                "Longest shard (s)": max(steps["part"], default=None),
                "Merge (s)": sum(steps["join"]) or None,
            }
        )
    assert len(results) == 1, "the number of shards changed the result"
    yield Table(
        f"Shards: {WORKLOAD}, {job['result']['itemsets']:,} itemsets", rows, summarise=False
    )
    each = ", ".join(f"{seconds:.2f}" for seconds in sorted(steps["part"], reverse=True))
    yield f"\nThe seconds of each shard in the last row: {each}."


def _seconds_by_step(log, job):
    entries = [json.loads(line) for line in log.splitlines() if job["id"] in line]
    step_of = {entry["task_id"]: entry["step"] for entry in entries if "step" in entry}
    seconds = {"work": [], "part": [], "join": []}
    for entry in entries:
        if entry["message"] == "task done":
            seconds[step_of[entry["task_id"]]].append(entry["seconds"])
    return seconds
