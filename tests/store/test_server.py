from contextlib import suppress

import pytest
import redis
from redis.connection import AbstractConnection

from app.launch.private_redis import private_redis
from app.settings import Settings
from app.store import OUTAGES, Store, server
from harness.service import eventually


def _info(store):
    with suppress(redis.ConnectionError):
        return store.redis.info("persistence")
    return {}


def test_a_redis_that_is_loading_is_not_taken_for_one_that_loses_data(tmp_path):
    with private_redis(tmp_path) as (child, url):
        hasty, patient = (
            Store(Settings(redis_url=url), waits_out_outages=each) for each in (False, True)
        )
        child.start()
        try:
            with patient.redis.pipeline(transaction=False) as writes:
                for number in range(40_000):
                    writes.set(number, "")
                writes.execute()
            child.kill()
            child.command = [*child.command, "--key-load-delay", "10"]
            child.start()
            eventually(lambda: _info(hasty).get("loading"))
            with pytest.raises(OUTAGES):
                server.status(hasty)
            assert server.status(patient)["aof_enabled"]
        finally:
            child.kill()
            hasty.redis.close()
            patient.redis.close()


def test_a_worker_outlasts_a_redis_that_dies_again_just_as_it_has_reconnected(service, monkeypatch):
    can_read, deaths = AbstractConnection.can_read, iter(range(2))

    def die_twice(connection, *arguments, **options):
        if next(deaths, None) is not None:
            raise redis.ConnectionError("Connection closed by server.")
        return can_read(connection, *arguments, **options)

    monkeypatch.setattr(AbstractConnection, "can_read", die_twice)
    store = Store(Settings(redis_url=service.redis_url), waits_out_outages=True)
    with store.redis:
        assert store.redis.ping()
    assert next(deaths, None) is None
