from contextlib import suppress

import psutil
import pytest

from app.settings import MIB
from harness.service import eventually
from tests.api.common import ENDLESS, TEA, delete_everything, dense, keys_left, queue


def _twice(items):
    return [[str(item) for item in range(items)]] * 2


def _assert_unharmed(service):
    assert service.mine(TEA, min_count=2)["result"]["itemsets"] == 5
    delete_everything(service)
    eventually(lambda: not keys_left(service))


def test_row_and_time_limits(start_service):
    service = start_service(max_itemsets=1000, max_rules=100, max_job_seconds=1)
    dataset = service.upload(dense())
    for limit, source, fields in [
        ("BASKETRY_MAX_ITEMSETS", _twice(40), {"min_count": 2}),
        ("BASKETRY_MAX_ITEMSETS", _twice(40), {"min_count": 2, "shards": 3}),
        ("BASKETRY_MAX_RULES", _twice(8), {"min_count": 2, "min_confidence": 1}),
        ("BASKETRY_MAX_JOB_SECONDS", dataset, ENDLESS),
        ("BASKETRY_MAX_JOB_SECONDS", dataset, {**ENDLESS, "shards": 3}),
    ]:
        error = service.failure(source, **fields)
        assert (error["code"], error["limit"]) == ("limit_exceeded", limit)
        assert limit in error["detail"]
    assert '"attempt": 2' not in service.log()
    _assert_unharmed(service)


def test_the_memory_limit_holds_while_redis_is_frozen(start_service):
    service = start_service(max_job_memory_bytes=200 * MIB, max_itemsets=10**9, threads=1)
    [process] = psutil.Process(service.workers[0].pid).children()
    # Itemsets without end, found slowly enough for the test to get in between.
    job = queue(service, service.upload(dense(items=400)), min_count=20)
    eventually(lambda: service.get(job)["progress"]["stage"] == "mine")
    server = psutil.Process(service.server.pid)
    server.suspend()
    try:
        sizes = []
        with suppress(psutil.NoSuchProcess):
            eventually(lambda: sizes.append(process.memory_info().rss) or not sizes[-1], 120)
    finally:
        server.resume()
    assert sizes[0] + 20 * MIB < max(sizes) < sizes[0] + 300 * MIB
    assert service.wait(job)["error"]["limit"] == "BASKETRY_MAX_JOB_MEMORY_BYTES"


def test_memory_that_the_system_refuses_is_a_limit_and_no_fault(start_service):
    service = start_service(threads=8)
    dataset = service.upload(dense())
    [process] = psutil.Process(service.workers[0].pid).children()
    process.rlimit(psutil.RLIMIT_AS, [process.memory_info().vms + 16 * MIB] * 2)
    assert service.failure(dataset, **ENDLESS)["limit"] == "BASKETRY_MAX_JOB_MEMORY_BYTES"
    _assert_unharmed(service)


@pytest.mark.parametrize(
    ("setting", "mebibytes", "code"),
    [("max_job_memory_bytes", 40, "limit_exceeded"), ("max_storage_bytes", 8, "storage_full")],
)
def test_a_large_result_passes_a_limit_on_bytes(start_service, setting, mebibytes, code):
    service = start_service(**{setting: mebibytes * MIB})
    error = service.failure(dense(), min_count=200, max_length=3)
    assert (error["code"], error["limit"]) == (code, f"BASKETRY_{setting.upper()}")
    eventually(lambda: service.submit(TEA).is_success)
    _assert_unharmed(service)
