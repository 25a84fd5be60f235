"""Prometheus metrics. They are kept in Redis, so every API process reports the same."""

from collections.abc import Iterator
from typing import cast

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from redis.client import Pipeline

from app.records import Dataset, Job, now
from app.store import Store, keys, names, request_metrics, server
from app.store.capacity import storage_usage, stored_bytes
from app.store.worker_registry import live_workers
from basketry.jobs.kinds import kinds
from basketry.summaries import Seconds


def count_ending(writes: Pipeline, record: Job | Dataset) -> None:
    writes.hincrby(keys.METRICS, f"{record.kind}:{record.status}")
    if isinstance(record, Job) and record.result:
        for stage, seconds in record.result.seconds:
            writes.hincrbyfloat(keys.METRICS, stage, seconds)


class Collector:
    """The whole service's totals, and one owner's requests, names and storage."""

    def __init__(self, store: Store, owner: str) -> None:
        self._store, self._owner = store, owner

    def collect(self) -> Iterator[Metric]:
        yield from self._totals()
        yield from request_metrics.collect(self._store, self._owner)
        yield self._name_ages()

        depth = GaugeMetricFamily("basketry_queue_depth", "Tasks waiting.", labels=["queue"])
        for lane, queue in self._store.queues.items():
            depth.add_metric([lane], queue.count)
        yield depth

        busy = [worker.busy for worker in live_workers(self._store)]
        workers = GaugeMetricFamily("basketry_workers", "Warm workers.", labels=["state"])
        workers.add_metric(["busy"], busy.count(True))
        workers.add_metric(["idle"], busy.count(False))
        yield workers

        used, budget, *_ = storage_usage(self._store, server.status(self._store))
        yield GaugeMetricFamily("basketry_storage_used_bytes", "Redis memory in use.", used)
        yield GaugeMetricFamily("basketry_storage_budget_bytes", "The most it may use.", budget)
        own = stored_bytes(self._store, self._owner)
        yield GaugeMetricFamily("basketry_owner_storage_bytes", "What the caller stores.", own)

    def _name_ages(self) -> Metric:
        ages = GaugeMetricFamily(
            "basketry_name_age_seconds",
            "Time since the job or data set that a name stands for was finished.",
            labels=["name", "type"],
        )
        every = names.list_names(self._store, self._owner)
        for name, record in names.find_many(self._store, self._owner, *every).items():
            assert record.finished_at
            ages.add_metric([name, record.type], (now() - record.finished_at).total_seconds())
        return ages

    def _totals(self) -> Iterator[Metric]:
        stored = cast(dict[bytes, bytes], self._store.redis.hgetall(keys.METRICS))
        totals = {name.decode(): float(total) for name, total in stored.items()}

        ended = CounterMetricFamily(
            "basketry_ended", "Jobs and data sets that have ended.", labels=["kind", "status"]
        )
        for kind in ("dataset", *kinds()):
            for status in ("succeeded", "failed", "cancelled"):
                ended.add_metric([kind, status], totals.get(f"{kind}:{status}", 0))
        yield ended

        succeeded = sum(totals.get(f"{kind}:succeeded", 0) for kind in kinds())
        stages = SummaryMetricFamily(
            "basketry_stage_seconds", "Time per stage of the jobs that succeeded.", labels=["stage"]
        )
        for stage in Seconds.model_fields:
            stages.add_metric([stage], int(succeeded), totals.get(stage, 0))
        yield stages
