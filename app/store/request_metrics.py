"""Counts and times of requests. Each API process adds its own to Redis every few seconds."""

import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import cast

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from app.store import Store, keys

# The owner of requests that had no valid key, or needed none.
NOBODY = "nobody"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_BOUNDS = (*(str(float(seconds)) for seconds in _BUCKETS), "+Inf")
_MICROSECONDS = 1_000_000


class RequestMetrics:
    """A hash for each owner, with the fields `METHOD ROUTE status STATUS`, `METHOD ROUTE bucket
    BOUND` and `METHOD ROUTE sum microseconds`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def count(self, owner: str, method: str, route: str, status: int, seconds: float) -> None:
        bound = _BOUNDS[bisect_left(_BUCKETS, seconds)]
        with self._lock:
            self._unsaved[owner, f"{method} {route} status {status}"] += 1
            self._unsaved[owner, f"{method} {route} bucket {bound}"] += 1
            self._unsaved[owner, f"{method} {route} sum microseconds"] += round(
                seconds * _MICROSECONDS
            )

    def save(self) -> None:
        """What Redis does not take is kept for the next time, so an outage's 503s are counted."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, Counter()
        try:
            with self._store.redis.pipeline() as pipeline:
                for (owner, field), amount in unsaved.items():
                    pipeline.hincrby(keys.request_metrics(owner), field, amount)
                pipeline.execute()
        except Exception:
            with self._lock:
                self._unsaved.update(unsaved)
            raise


def collect(store: Store, owner: str) -> Iterator[Metric]:
    """This owner's requests, and those that were nobody's."""
    totals: dict[tuple[str, str], dict[str, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for each in owner, NOBODY:
        stored = cast(dict[bytes, bytes], store.redis.hgetall(keys.request_metrics(each)))
        for field, amount in stored.items():
            method, route, part, value = field.decode().split()
            totals[method, route][part][value] += int(amount)

    labels = ["method", "route"]
    requests = CounterMetricFamily(
        "basketry_requests", "Requests that were answered.", labels=[*labels, "status"]
    )
    latency = HistogramMetricFamily(
        "basketry_request_seconds", "Time to the end of the answer.", labels=labels
    )
    for operation, parts in sorted(totals.items()):
        for status, count in sorted(parts["status"].items()):
            requests.add_metric([*operation, status], count)
        counts = accumulate(parts["bucket"][bound] for bound in _BOUNDS)
        seconds = parts["sum"]["microseconds"] / _MICROSECONDS
        latency.add_metric(operation, list(zip(_BOUNDS, counts, strict=True)), seconds)
    yield from (requests, latency)
