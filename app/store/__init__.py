"""The only code that speaks to Redis and to RQ's queues."""

import threading

from redis import ConnectionError, ReadOnlyError, Redis, TimeoutError
from redis.backoff import ConstantBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer

from app.domain.records import Lane
from app.settings import Settings

# What redis-py raises while Redis is down, starting or failing over.
OUTAGES = (ConnectionError, TimeoutError, ReadOnlyError)
_LANES: tuple[Lane, ...] = ("quick", "long")
_FOREVER = -1


class Store:
    """A connection to Redis. A `patient` one waits out an outage; any other raises at once."""

    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        self.settings = settings
        self.redis = Redis.from_url(
            settings.redis_url,
            retry=Retry(ConstantBackoff(0.25), _FOREVER if patient else 0),
            socket_connect_timeout=2,
            socket_timeout=15,
            socket_read_size=2**18,
        )
        self.turn = threading.Lock()
        self.queues = {
            lane: Queue(f"basketry-{lane}", self.redis, serializer=JSONSerializer)
            for lane in _LANES
        }
