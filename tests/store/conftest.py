import pytest

from app.settings import Settings
from app.store import Store


@pytest.fixture
def store(service):
    # Another database, which the shared service does not use.
    store = Store(Settings(redis_url=f"{service.redis_url}?db=2"))
    with store.redis:
        yield store
        store.redis.flushdb()
