"""Closed and maximal sets against pyfim's better miner."""

from benchmarks.tables import Table, ratio
from harness.data import MAIN_SEVEN, workloads

GENERATED = workloads(dense=[4000], sparse=[40], long=[300])
WORKLOADS = {
    "closed": MAIN_SEVEN + workloads(chess=[1279], connect=[20268]) + GENERATED,
    "maximal": MAIN_SEVEN + workloads(chess=[1279], retail=[5]) + GENERATED,
}


def run(bench):
    for target, cases in WORKLOADS.items():
        rows = [_row(bench, workload, target) for workload in bench.chosen(cases)]
        yield Table(f"{target.capitalize()} sets: mining", rows)


def _row(bench, workload, target):
    ours = bench.ours(workload, target=target)
    pyfim = bench.theirs("pyfim", workload, ours.answer, target=target)
    return {
        "Data, min count": str(workload),
        "Itemsets": ours.answer[0],
        "Basketry (ms)": ours.mine,
        "pyfim (ms)": pyfim.mine,
        "Speed-up (x)": ratio(pyfim.mine, ours.mine),
    }
