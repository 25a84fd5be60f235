"""Asking an uploaded export again, beside pandas and pyfim on a frame that is already loaded."""

import gzip
from time import perf_counter

import fim
import pandas as pd

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table, ratio
from harness import data, formats
from harness.retail import RETAIL_OPTIONS

EXPORT = data.SHARED.parent / "real" / "OnlineRetail_full.csv.gz"
MANY_LINES = 10_000_000


def _small_invoices(frame):
    return frame[frame.groupby("InvoiceNo")["StockCode"].transform("nunique") <= 100]


# name: (our selection, the same in pandas, min_count)
CASES = {
    "Everything": ({}, lambda frame: frame, 198),
    "Two countries": (
        {"where": "Country~France|Germany"},
        lambda frame: frame[frame["Country"].isin(["France", "Germany"])],
        20,
    ),
    "One quarter": (
        {"where": "InvoiceDate>=2011-10-01"},
        lambda frame: frame[frame["InvoiceDate"] >= "2011-10-01"],
        70,
    ),
    "Dearer lines": ({"where": "UnitPrice>=2"}, lambda frame: frame[frame["UnitPrice"] >= 2], 100),
    "No wholesale": ({"max_basket_size": 100}, _small_invoices, 100),
    "Another level": (
        {"level": "Description"},
        lambda frame: frame.assign(StockCode=frame["Description"]),
        198,
    ),
}


def _script(frame, select, min_count):
    started = perf_counter()
    baskets = select(frame).groupby("InvoiceNo")["StockCode"].agg(list).tolist()
    rules = fim.fpgrowth(baskets, target="r", supp=-min_count, conf=50, zmin=2, mode="o")
    return perf_counter() - started, len(rules)


def _request(bench, dataset, **fields):
    """From the POST to the last byte of the rules, over a connection that is kept alive."""
    started = perf_counter()
    job = bench.service.mine(dataset, min_confidence=0.5, max_consequent_length=1, **fields)
    bench.service.download(job, "rules.csv")
    return perf_counter() - started, job["result"]["rules"]


def _stored_bytes(service, dataset):
    return service.redis.memory_usage(f"basketry:bundle:{dataset['id']}:baskets", samples=0)


def _selections(bench):
    frame = pd.read_csv(EXPORT, dtype={"InvoiceNo": str, "StockCode": str})
    fees = RETAIL_OPTIONS["where"][1].partition("~")[2].split("|")
    is_sale = (frame["Quantity"] > 0) & (frame["UnitPrice"] > 0)
    frame = frame[is_sale & ~frame["StockCode"].str.upper().isin(fees)]
    frame["Description"] = frame["Description"].str.split().str.join(" ").str.lower()
    with_money = bench.service.upload(EXPORT, **RETAIL_OPTIONS)
    plain = bench.service.upload(EXPORT, **RETAIL_OPTIONS | {"price_column": ""})
    rows = []
    for name in bench.chosen(CASES):
        selection, select, min_count = CASES[name]
        runs = [
            (
                _script(frame, select, min_count),
                *(
                    _request(bench, d, min_count=min_count, **selection)
                    for d in (plain, with_money)
                ),
            )
            for _ in range(bench.repeats)
        ]
        [rules] = {rules for run in runs for _, rules in run}
        theirs, ours, priced = (sorted(each)[len(each) // 2][0] for each in zip(*runs, strict=True))
        rows.append(
            {
                "Selection": name,
                "Rules": rules,
                "pandas and pyfim (ms)": theirs,
                "Basketry (ms)": ours,
                "With money (ms)": priced,
                "Speed-up (x)": ratio(theirs, ours),
                "Cost of money (x)": ratio(priced, ours),
            }
        )
    yield Table("Online Retail, from a selection to its rules", rows)
    size, stored = (
        len(gzip.decompress(EXPORT.read_bytes())),
        _stored_bytes(bench.service, with_money),
    )
    row = {"Data": "Online Retail", "CSV (MB)": size, "In Redis (MB)": stored}
    yield Table("The stored table", [row | {"Share (%)": 100 * stored / size}])


def _many_lines(bench):
    path = bench.folder / "invoices.csv"
    formats.write_csv(formats.invoices(MANY_LINES, bench.seed), path)
    options = {"transaction_column": "InvoiceNo", "item_column": "StockCode"}
    options |= {"label_column": "Description", "price_column": "UnitPrice"}
    with bench.private_service() as service, PeakMemory(service.api) as api:
        seconds, dataset = bench.post("/v1/datasets", path, service, **options)
        row = {"File (MB)": path.stat().st_size, "Ready (s)": seconds}
        top = dataset["top_items"][0]["item"]
        for name, query in {
            "Items (s)": "items?where=Quantity>2",
            "Receipts (s)": f"transactions?contains={top}&where=InvoiceDate>=2027-01-01",
            "All as CSV (s)": "transactions.csv",
        }.items():
            row[name] = bench.curl(f"/v1/datasets/{dataset['id']}/{query}", service=service).seconds
    path.unlink()
    yield Table("Ten million lines", [row | {"API (MB)": api.peak}])


def run(bench):
    if EXPORT.exists():
        yield from _selections(bench)
    for _ in bench.chosen(["Ten million lines"]):
        yield from _many_lines(bench)
