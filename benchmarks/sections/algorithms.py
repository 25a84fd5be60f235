"""Our own choices against each other: VBM, DHP, `auto`, `top_k` and the number of threads."""

from dataclasses import replace

from benchmarks.tables import Table, ratio
from harness.data import EVERY_KIND

TOP_K = 10_000


def run(bench):
    algorithms, top_k, threads = [], [], []
    with bench.private_service(threads=1) as single_threaded:
        for workload in bench.chosen(EVERY_KIND):
            name = {"Data, min count": str(workload)}
            auto = bench.ours(workload)
            algorithms.append(name | _algorithms(bench, workload, auto))
            threads.append(name | _threads(bench, workload, auto, single_threaded))
    for workload in bench.chosen({workload.data: workload for workload in EVERY_KIND}.values()):
        top_k.append({"Data": workload.data} | _top_k(bench, workload))
    yield Table("Algorithms: mining", algorithms)
    yield Table("Threads: mining", threads)
    yield Table(f"top_k={TOP_K}", top_k)


def _algorithms(bench, workload, auto):
    vbm, dhp = (bench.ours(workload, algorithm=name) for name in ("vbm", "dhp"))
    assert vbm.answer == dhp.answer == auto.answer, workload
    apriori = bench.theirs("pyfim Apriori", workload, dhp.answer)
    return {
        "auto (ms)": auto.mine,
        "vbm (ms)": vbm.mine,
        "dhp (ms)": dhp.mine,
        "pyfim Apriori (ms)": apriori.mine,
        "auto over the better (x)": ratio(auto.mine, min(vbm.mine, dhp.mine)),
        "dhp's speed-up on Apriori (x)": ratio(apriori.mine, dhp.mine),
    }


def _threads(bench, workload, auto, single_threaded):
    one = bench.ours(workload, single_threaded)
    return {
        "One thread (ms)": one.mine,
        "All cores (ms)": auto.mine,
        "Speed-up (x)": ratio(one.mine, auto.mine),
    }


def _top_k(bench, workload):
    with bench.job(bench.file(workload.data), top_k=TOP_K) as (_, job):
        workload = replace(workload, min_count=job["result"]["min_count"])
    top, given = bench.ours(workload, top_k=TOP_K), bench.ours(workload)
    return {
        "Min count": workload.min_count,
        "top_k (ms)": top.mine,
        "Given that count (ms)": given.mine,
        "Cost in mining (x)": ratio(top.mine, given.mine),
        "Cost from upload to CSV (x)": ratio(top.total, given.total),
    }
