"""Frequent itemsets against the peers: the mining call, and the whole way from file to CSV."""

from matplotlib.figure import Figure

from benchmarks.tables import Table, ratio
from harness.data import EVERY_KIND

PEERS = ["pyfim", "rusket", "mlxtend"]
TITLES = {"mine": "Mining", "total": "Upload to the last byte of the CSV"}


def run(bench):
    ours = {workload: bench.ours(workload) for workload in bench.chosen(EVERY_KIND)}
    tables = [Table(title, compare(bench, ours, figure)) for figure, title in TITLES.items()]
    yield from tables
    if bench.chart:
        draw(tables, bench.chart)


def compare(bench, ours, figure):
    rows = []
    for workload, result in ours.items():
        seconds = getattr(result, figure)
        peers = {
            f"{peer} (ms)": getattr(bench.theirs(peer, workload, result.answer), figure)
            for peer in PEERS
        }
        fastest = min(filter(None, peers.values()), default=None)
        rows.append(
            {"Data, min count": str(workload), "Itemsets": result.answer[0]}
            | {"Basketry (ms)": seconds, **peers, "Speed-up (x)": ratio(fastest, seconds)}
        )
    return rows


def draw(tables, path):
    figure = Figure(figsize=(11, 6), layout="constrained")
    for table, axes in zip(tables, figure.subplots(1, len(tables), sharey=True), strict=True):
        names = [row["Data, min count"] for row in table.rows]
        for tool, marker in zip(["Basketry", *PEERS], "os^x", strict=True):
            seconds = [row[f"{tool} (ms)"] or float("nan") for row in table.rows]
            axes.plot(seconds, names, marker, label=tool)
        axes.set(title=table.title, xscale="log", xlabel="Seconds; further left is faster")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    axes.invert_yaxis()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=110)
