"""Questions about customers, items and money, on The Complete Journey."""

from functools import partial
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.tables import Table, ratio
from harness.data import JOURNEY_OPTIONS, JOURNEY_WHERE, SHARED

JOURNEY = SHARED.parent / "real" / "complete_journey"
CATEGORIES = {"level": "product_category"}
COPIES = 10
MIN_COUNT = 10

# name: (route, query)
QUESTIONS = {
    "Products by the money beside them": ("items", {"sort": "-attached_value", "measures": "all"}),
    "All products' measures, as CSV": ("items.csv", {"measures": "all", "columns": "department"}),
    "Categories by days between purchases": ("items", {"sort": "repeat_days", **CATEGORIES}),
    "The dearest receipts": ("transactions", {"sort": "-value"}),
    "Receipts with diapers and no baby care, as CSV": (
        "transactions.csv",
        {"contains": "DIAPERS & DISPOSABLES", "excludes": "BABY HBC", "show_items": "false"}
        | {"columns": "household_id", **CATEGORIES},
    ),
    "Households with diapers and no baby care, as CSV": (
        "transactions.csv",
        {"contains": "DIAPERS & DISPOSABLES", "excludes": "BABY HBC", "show_items": "false"}
        | {"basket_by": "household_id", **CATEGORIES},
    ),
}
# name: the fields of a job that asks for findings
FINDINGS = {
    "Findings in households' whole years, by category": {"basket_by": "household_id", **CATEGORIES},
    "Findings of one income band, from a lookup": {"where": "income=50-74K"},
    "Findings that mix products and categories": {"add_items": "product_category"},
    "Findings with the month, by category": {
        "add_items": "transaction_timestamp:month",
        **CATEGORIES,
    },
}


def _upload(bench, path):
    flags = ["-F", f"file=@{path}", "-F", f"catalog=@{JOURNEY / 'products.parquet'}"]
    flags += ["-F", f"lookup=@{JOURNEY / 'demographics.parquet'}"]
    dataset = bench.curl("/v1/datasets?wait=300", *flags, *_form(JOURNEY_OPTIONS.items())).json()
    assert dataset["status"] == "ready", dataset
    return dataset["links"]["self"]


def _form(fields):
    return [flag for name, value in fields for flag in ("--form-string", f"{name}={value}")]


def _job(bench, path, **fields):
    """The seconds until the job has succeeded, and the job."""
    flags = _form([*fields.items(), *(("where", condition) for condition in JOURNEY_WHERE)])
    reply = bench.curl(f"{path}?wait=300", *flags)
    job = reply.json()
    assert job["status"] == "succeeded", job
    return reply.seconds, job


def _get(bench, path, query):
    return bench.median(lambda: bench.curl(f"{path}?{urlencode(query, doseq=True)}").seconds)


def _questions(bench, dataset):
    for name in bench.chosen(QUESTIONS):
        route, query = QUESTIONS[name]
        yield name, _get(bench, f"{dataset}/{route}", query | {"where": JOURNEY_WHERE})
    for name in bench.chosen(["Rules with their departments, as a readable CSV"]):
        asked = {"dataset_id": dataset.rpartition("/")[2], "min_count": 20, "min_confidence": 0}
        _, job = _job(bench, "/v1/jobs", **asked)
        query = {"columns": "department", "readable": "true"}
        yield name, _get(bench, job["links"]["rules_csv"], query)


def _findings(bench, dataset):
    def run(fields):
        seconds, job = _job(bench, "/v1/jobs", dataset_id=dataset.rpartition("/")[2], **fields)
        bench.service.client.delete(job["links"]["self"]).raise_for_status()
        return seconds

    for name in bench.chosen(FINDINGS):
        yield name, bench.median(partial(run, FINDINGS[name]))


def _sequences(bench, dataset, min_count):
    """The median seconds, and the job's summary."""
    summaries = []

    def run():
        seconds, job = _job(bench, f"{dataset}/sequences", min_count=min_count)
        bench.service.client.delete(job["links"]["self"]).raise_for_status()
        summaries.append(job["result"])
        return seconds

    return bench.median(run), summaries[-1]


def _with_more_customers(bench):
    """Each household several times over, under new ids."""
    lines = pq.read_table(JOURNEY / "transactions.parquet")
    path = bench.folder / "more-customers.parquet"
    copies = []
    for copy in range(COPIES):
        columns = {name: lines[name] for name in lines.column_names}
        for name in ("basket_id", "household_id"):
            columns[name] = pc.add(pc.multiply(lines[name].cast(pa.int64()), COPIES), copy)
        copies.append(pa.table(columns))
    pq.write_table(pa.concat_tables(copies), path)
    return path


def run(bench):
    if not JOURNEY.is_dir():
        return
    dataset = _upload(bench, JOURNEY / "transactions.parquet")
    times = [*_questions(bench, dataset), *_findings(bench, dataset)]
    if rows := [{"Question": name, "Time (ms)": seconds} for name, seconds in times]:
        yield Table("The Complete Journey: items, receipts and rules", rows)
    for _ in bench.chosen(["Sequences"]):
        once = _sequences(bench, dataset, MIN_COUNT)
        many = _sequences(bench, _upload(bench, _with_more_customers(bench)), COPIES * MIN_COUNT)
        assert once[1]["rules"] == many[1]["rules"]
        rows = [
            {
                "Customers": summary["customers"],
                "Sequences": summary["rules"],
                "Time (s)": seconds,
                "Growth (x)": ratio(seconds, once[0]),
            }
            for seconds, summary in (once, many)
        ]
        yield Table("The Complete Journey: sequences of products", rows)
