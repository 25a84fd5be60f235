"""From upload to a ready data set: against pandas and `split`, and in every format."""

from functools import partial
from statistics import median
from timeit import timeit

import pandas as pd

from benchmarks.tables import Table, ratio
from harness import formats
from harness.data import workloads

INVOICE_ROWS = {"small": 1_000, "large": 500_000}
BASKET_FILES = workloads(connect=[1], retail=[1], T10=[1], sparse=[1], long=[1])


def run(bench):
    invoices = {size: formats.invoices(rows, bench.seed) for size, rows in INVOICE_ROWS.items()}
    path = bench.folder / "upload"
    formats.write_csv(invoices["large"], path)
    rows = [
        _race(bench, f"Invoices, against {name}", path, peer, **formats.INVOICE_OPTIONS)
        for name, peer in {
            "pandas": _pandas,
            "pandas with pyarrow and usecols": partial(
                _pandas, engine="pyarrow", usecols=list(formats.INVOICE_OPTIONS.values())
            ),
        }.items()
    ]
    for case in bench.chosen(BASKET_FILES):
        rows.append(_race(bench, f"{case.data}, against split", bench.file(case.data), _split))
    yield Table("Reading", rows)

    rows = []
    for name in bench.chosen(formats.FORMATS):
        write, options = formats.FORMATS[name]
        row = {"Layout and format": name}
        for size, table in invoices.items():
            write(table, path)
            row[f"Upload to ready, {size} (ms)"] = _upload(bench, path, options)[0]
        rows.append(row | {"Large file (MB)": path.stat().st_size})
    yield Table("Every format", rows)


def _pandas(path, **options):
    key, item = formats.INVOICE_OPTIONS.values()
    table = pd.read_csv(path, **options).astype({item: object})
    return table.groupby(key, sort=False)[item].agg(list)


def _split(path):
    with path.open() as lines:
        return [line.split() for line in lines]


def _upload(bench, path, options):
    """The median seconds from upload to ready, and the number of transactions."""
    times = []
    for _ in range(bench.repeats):
        seconds, dataset = bench.post("/v1/datasets", path, **options)
        bench.service.client.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
        times.append(seconds)
    return median(times), dataset["transactions"]


def _race(bench, name, path, peer, **options):
    def parsing():
        with bench.job(path, min_support=1, **options) as (_, job):
            return job["result"]["seconds"]["read"]

    whole, transactions = _upload(bench, path, options)
    assert transactions == len(peer(path)), name
    # `timeit` turns the garbage collector off, and the result is kept so that freeing is not timed.
    kept = []
    theirs = bench.median(lambda: timeit(lambda: kept.append(peer(path)), kept.clear, number=1))
    ours = bench.median(parsing)
    return {
        "File": name,
        "Size (MB)": path.stat().st_size,
        "Upload to ready (ms)": whole,
        "Reading alone (ms)": ours,
        "Peer (ms)": theirs,
        "Speed-up with the upload (x)": ratio(theirs, whole),
        "Speed-up of reading (x)": ratio(theirs, ours),
    }
