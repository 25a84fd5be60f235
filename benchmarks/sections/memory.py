"""Memory above idle on results of over a million rows, from the file to the end of mining."""

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table, ratio
from harness.data import Workload, workloads

WORKLOADS = workloads(chess=[1598], mushroom=[407], connect=[47290], dense=[2400])
PEERS = ["pyfim", "rusket"]


def run(bench):
    yield Table("Peak memory above idle", [_row(bench, case) for case in bench.chosen(WORKLOADS)])


def _row(bench, workload):
    # A new worker holds no memory from earlier jobs. Like the peers, it has made a first call.
    with bench.private_service() as service:
        bench.ours(Workload("tiny", 100), service)
        with PeakMemory(service.workers[0]) as worker:
            ours = bench.ours(workload, service)
    peers = {f"{p} (MB)": bench.theirs(p, workload, ours.answer).peak_bytes for p in PEERS}
    leanest = min(filter(None, peers.values()), default=None)
    return {
        "Data, min count": str(workload),
        "Itemsets": ours.answer[0],
        "Worker (MB)": worker.above_idle,
        **peers,
        "Share of the leanest (x)": ratio(worker.above_idle, leanest),
    }
