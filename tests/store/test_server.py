from contextlib import suppress

import pytest
import redis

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
