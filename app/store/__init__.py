"""The only code that reads and writes Basketry's data in Redis."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

from redis import ConnectionError, ConnectionPool, OutOfMemoryError, Redis, RedisError, TimeoutError
from redis.backoff import ConstantBackoff
from redis.connection import DefaultParser
from redis.retry import Retry
from rq.serializers import JSONSerializer

from app import logs
from app.lanes import Lane
from app.settings import Settings
from app.store.turns import FairQueue

# What redis-py raises while Redis is down, starting or failing over.
OUTAGES = (ConnectionError, TimeoutError)
RETRY_SECONDS = 0.25
_LANES: tuple[Lane, ...] = ("quick", "long")
_FOREVER = -1
_THREADS = 32


class _CannotSaveError(OutOfMemoryError, ConnectionError):
    """Redis cannot write its files. The API reports full storage, and a worker retries."""


class _Parser(DefaultParser):  # type: ignore[misc, valid-type]
    """Treats the errors of a failover as connection errors, so that redis-py reconnects."""

    EXCEPTION_CLASSES: ClassVar = DefaultParser.EXCEPTION_CLASSES | {
        "READONLY": ConnectionError,
        "UNBLOCKED": ConnectionError,
        "MASTERDOWN": ConnectionError,
        "NOREPLICAS": ConnectionError,
        "MISCONF": _CannotSaveError,
    }


class _Pool(ConnectionPool):
    def ensure_connection(self, connection: Any) -> None:
        """redis-py retries commands, but not its check of a connection that it has just made."""
        connection.retry.call_with_retry(
            partial(super().ensure_connection, connection), lambda _: connection.disconnect()
        )


class Store:
    """A connection to Redis. Unless it `waits_out_outages`, an outage raises at once."""

    def __init__(self, settings: Settings, *, waits_out_outages: bool = False) -> None:
        self.settings, self.waits_out_outages = settings, waits_out_outages
        pool = _Pool.from_url(
            settings.redis_url,
            parser_class=_Parser,
            retry=Retry(ConstantBackoff(RETRY_SECONDS), _FOREVER if waits_out_outages else 0),
            socket_connect_timeout=2,
            socket_timeout=15,
            socket_read_size=2**18,
        )
        self.redis = Redis.from_pool(pool)
        # Transactions that have met a conflict are retried one at a time.
        self.retry_lock = threading.Lock()
        # For calls to Redis in the background.
        self.threads = ThreadPoolExecutor(_THREADS)
        self.queues = {
            lane: FairQueue(f"basketry-{lane}", self.redis, serializer=JSONSerializer)
            for lane in _LANES
        }


@contextmanager
def suppress_redis_errors() -> Iterator[None]:
    """Logs and suppresses a Redis error, for work that is repeated later anyway."""
    try:
        yield
    except RedisError as error:
        logs.warning("a call to Redis failed", error=type(error).__name__)
