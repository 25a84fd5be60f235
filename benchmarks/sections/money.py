"""What money adds to a job, and how long rules take to recount in many segments."""

import numpy as np
import pyarrow as pa

from benchmarks.sections.selections import EXPORT
from benchmarks.tables import Table, ratio
from harness import data, formats
from harness.retail import RETAIL_OPTIONS, RETAIL_RULES

LINES = 1_000_000
STORES = 500
RULES = 1000
OPTIONS = {"transaction_column": "InvoiceNo", "item_column": "StockCode"}

RETAIL_JOBS = {
    "Online Retail, findings": {},
    "Online Retail, 1%": RETAIL_RULES,
    "Online Retail, many rules": RETAIL_RULES | {"min_count": 55},
    "Online Retail, many itemsets": {"min_count": 44},
}
GENERATED_JOBS = {
    "A million lines, findings": {},
    "A million lines, many rules": {"min_count": 5, "min_confidence": 0.5},
}
DENSE_JOBS = {"chess, with made-up prices": {"min_count": 1900}}


def _timed(bench, path, **fields):
    """The median seconds from the POST to the finished job, and that job's result."""
    results = []

    def run():
        seconds, job = bench.post(path, **fields)
        bench.service.client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
        results.append(job["result"])
        return seconds

    return bench.median(run), results[-1]


def _costs(bench, file, options, jobs):
    datasets = [
        bench.service.upload(file, **options | {"price_column": price})
        for price in ("", "UnitPrice")
    ]
    for name in bench.chosen(jobs):
        (plain, result), (priced, _) = (
            _timed(bench, "/v1/jobs", dataset_id=it["id"], **jobs[name]) for it in datasets
        )
        yield {
            "Job": name,
            "Itemsets": result["itemsets"],
            "Rules": result["rules"],
            "Without (ms)": plain,
            "With money (ms)": priced,
            "Cost (x)": ratio(priced, plain),
        }


def _in_stores(bench):
    lines, path = formats.invoices(LINES, bench.seed), bench.folder / "stores.csv"
    stores = np.random.default_rng(bench.seed).integers(0, STORES, LINES)
    formats.write_csv(lines.append_column("Store", [stores[lines["InvoiceNo"]]]), path)
    return path


def _priced_chess(bench):
    baskets, path = np.loadtxt(bench.file("chess"), np.int64), bench.folder / "chess.csv"
    columns = {
        "InvoiceNo": np.arange(baskets.size) // baskets.shape[1],
        "StockCode": baskets.ravel(),
        "UnitPrice": np.random.default_rng(bench.seed).integers(1, 5000, baskets.size) / 100,
    }
    formats.write_csv(pa.table(columns), path)
    return path


def _segments(bench, file, options, segment_by):
    job = bench.service.mine(bench.service.upload(file, **options), top_rules=RULES)
    seconds, result = _timed(bench, f"/v1/jobs/{job['id']}/comparisons", segment_by=segment_by)
    sizes = {name.capitalize(): result[name] for name in ("transactions", "rules", "segments")}
    return {"Segments of": f"{file.name} by {segment_by}", **sizes, "Time (ms)": seconds}


def run(bench):
    stores = _in_stores(bench)
    costs = [*_costs(bench, stores, OPTIONS, GENERATED_JOBS)]
    cases = {"Store": (stores, OPTIONS | {"price_column": "UnitPrice"})}
    if data.SHARED.is_dir():
        costs += _costs(bench, EXPORT, RETAIL_OPTIONS, RETAIL_JOBS)
        costs += _costs(bench, _priced_chess(bench), OPTIONS, DENSE_JOBS)
        cases |= dict.fromkeys(["Country", "InvoiceDate:month"], (EXPORT, RETAIL_OPTIONS))
    yield Table("A job on a stored data set, with and without money", costs, summarise=False)
    rows = [_segments(bench, *cases[name], name) for name in bench.chosen(cases)]
    yield Table("Findings recounted in each segment, with money", rows)
