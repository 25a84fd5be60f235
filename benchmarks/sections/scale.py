"""From upload to downloaded rules, as the file grows a hundredfold."""

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table, ratio
from harness.data import GENERATED, workloads

WORKLOADS = workloads(**{"100k": [50], "1M": [500], "10M": [5000]})


def run(bench):
    rows = []
    for workload in bench.chosen(WORKLOADS):
        path = bench.file(workload.data)
        with (
            bench.private_service() as service,
            PeakMemory(service.workers[0]) as worker,
            PeakMemory(service.api) as api,
        ):
            ours = bench.ours(workload, service, min_confidence=0.5)
        previous = rows[-1] if rows else {}
        rows.append(
            {
                "Baskets": GENERATED[workload.data][1],
                "File (MB)": path.stat().st_size,
                "Rules": ours.answer[0],
                "Upload to rules (s)": ours.total,
                "Mining (s)": ours.mine,
                "Worker (MB)": worker.peak,
                "Above idle (MB)": worker.above_idle,
                "API (MB)": api.peak,
                "Growth in time (x)": ratio(ours.total, previous.get("Upload to rules (s)")),
                "Growth in memory (x)": ratio(worker.above_idle, previous.get("Above idle (MB)")),
            }
        )
    yield Table("Scale", rows, summarise=False)
