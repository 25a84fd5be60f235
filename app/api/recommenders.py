"""The recommenders that an API process keeps in memory.

A request still looks its job up first, so a deleted result, or another caller's, is never served.
"""

import threading
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor

from cachetools import TTLCache

from basketry.recommending.recommender import Recommender
from basketry.recommending.warmup import warm_up
from basketry.results.stored_table import StoredTable

_MAX_IDLE_SECONDS = 3600
# While its index is built, a rule takes about this much.
_BYTES_PER_RULE = 200

# A table's key, a measure, and the fewest customers that a rule may rest on.
_Key = tuple[str, str | None, int]


class Recommenders:
    def __init__(self, most_bytes: int) -> None:
        self._max_rules = most_bytes // _BYTES_PER_RULE
        # A recommender that is larger than the whole cache is still kept, alone.
        self._ready: TTLCache[_Key, Future[Recommender]] = TTLCache(
            most_bytes, _MAX_IDLE_SECONDS, getsizeof=lambda it: min(it.result().nbytes, most_bytes)
        )
        self._loading: dict[_Key, Future[Recommender]] = {}
        self._loaders: dict[str, ThreadPoolExecutor] = defaultdict(
            lambda: ThreadPoolExecutor(1, "recommenders")
        )
        self._lock = threading.Lock()

    def get(
        self, owner: str, table: StoredTable, measure: str | None, min_customers: int = 0
    ) -> Future[Recommender]:
        """Never waits. A load goes on when its request is abandoned, since the next will need it.

        Each owner's loads take turns, which bounds their memory and delays no other owner.
        """
        key = table.key, measure, min_customers
        with self._lock:
            if ready := self._ready.get(key):
                self._ready[key] = ready
                return ready
            if key not in self._loading:
                self._loading[key] = self._loaders[owner].submit(self._load, table, key)
            return self._loading[key]

    def variants_held(self, table: StoredTable) -> set[tuple[str | None, int]]:
        """Each `measure` and `min_customers` with which the table is in memory."""
        with self._lock:
            return {key[1:] for key in self._ready if key[0] == table.key}

    def _load(self, table: StoredTable, key: _Key) -> Recommender:
        _, measure, min_customers = key
        ready: Future[Recommender] = Future()
        try:
            ready.set_result(_warm(Recommender(table, measure, self._max_rules, min_customers)))
        finally:
            with self._lock:
                del self._loading[key]
                if ready.done():
                    self._ready[key] = ready
        return ready.result()


def _warm(recommender: Recommender) -> Recommender:
    """Does what a first use would, since that may be on the event loop, where nothing may wait."""
    warm_up()
    # Looking up an unknown name builds the case-insensitive table too.
    recommender.items.codes([""])
    return recommender
