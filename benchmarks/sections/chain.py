"""A chain's whole year of lines: read, mined, and added to each night."""

import hashlib
import os
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.memory import PeakMemory
from benchmarks.tables import Table
from harness import chain, data
from harness.retail import RETAIL_OPTIONS

YEARS = {"30M": 30_000_000, "100M": 100_000_000}
RETAIL = data.SHARED.parent / "real" / "OnlineRetail_full.csv.gz"
NIGHTS = 60
# Generating the years takes longer than measuring them.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "basketry-benchmarks"


def run(bench):
    yield Table("A chain's year", [_year(bench, name) for name in bench.chosen(YEARS)])
    if RETAIL.exists():
        yield Table("Daily appends", [_nights(bench) for _ in bench.chosen(["Online Retail"])])


def _year_file(name, seed):
    version = hashlib.sha256(b"".join(Path(each.__file__).read_bytes() for each in (chain, data)))
    path = CACHE / f"chain-{name}-{seed}-{version.hexdigest()[:8]}.parquet"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        for outdated in CACHE.glob(f"chain-{name}-*"):
            outdated.unlink()
        unfinished = path.with_suffix(".part")
        chain.write_days(unfinished, range(chain.DAYS), YEARS[name], seed)
        unfinished.rename(path)
    return path


def _stored_bytes(service):
    """All that the data sets take in Redis, with their records."""
    return sum(
        service.redis.memory_usage(key, 0) or 0 for key in service.redis.scan_iter("basketry:*")
    )


def _year(bench, name):
    path, day = _year_file(name, bench.seed), bench.folder / "day.parquet"
    with bench.private_service() as service:
        with PeakMemory(service.workers[0]) as worker:
            reading, dataset = bench.post("/v1/datasets", path, service)
        stored = _stored_bytes(service)
        mining, _ = bench.post("/v1/jobs", None, service, dataset_id=dataset["id"])
        _, latest = bench.post(
            "/v1/datasets", None, service, base_id=dataset["id"], price_column="price"
        )
        with_money, _ = bench.post("/v1/jobs", None, service, dataset_id=latest["id"])
        before, appending = _stored_bytes(service), []
        for night in range(bench.repeats):
            chain.write_days(day, [chain.DAYS + night], YEARS[name], bench.seed)
            seconds, latest = bench.post("/v1/datasets", day, service, base_id=latest["id"])
            appending.append(seconds)
        assert latest["transactions"] > dataset["transactions"]
        return {
            "Lines": name,
            "File (MB)": path.stat().st_size,
            "Upload to ready (s)": reading,
            "Worker (MB)": worker.peak,
            "Stored (MB)": stored,
            "Default job (s)": mining,
            "With money (s)": with_money,
            "Appending a day (s)": median(appending),
            "Stored for a day (MB)": (_stored_bytes(service) - before) / bench.repeats,
        }


def _nights(bench):
    sales = pd.read_csv(RETAIL, dtype=str, encoding="latin-1")
    days = pd.to_datetime(sales["InvoiceDate"]).dt.normalize()
    last_days, path = sorted(set(days))[-NIGHTS:], bench.folder / "sales.csv"
    with bench.private_service() as service:
        sales[days < last_days[0]].to_csv(path, index=False)
        latest = service.upload(path, **RETAIL_OPTIONS)
        before, appending = _stored_bytes(service), []
        for day in last_days:
            sales[days == day].to_csv(path, index=False)
            seconds, latest = bench.post("/v1/datasets", path, service, base_id=latest["id"])
            appending.append(seconds)
        return {
            "Data": "Online Retail",
            "Appends, all kept": NIGHTS,
            "Each (ms)": median(appending),
            "Stored before (MB)": before,
            "Stored after (MB)": _stored_bytes(service),
        }
