from contextlib import ExitStack

import psutil

from harness.recommending import raw_request, send_unread
from tests.recommending.common import ask, suggested
from tests.results.conftest import random_baskets


def test_fifty_abandoned_requests_cost_less_than_ten_answered_ones(service):
    items = "abcdefghijkl"
    job = service.mine([items, *random_baskets(2, 400, items)], min_count=1, min_confidence=0)
    request = {"baskets": random_baskets(3, 10_000, items), "limit": 3}
    api = psutil.Process(service.api.pid)
    assert suggested(service, job, ["a"])

    def cpu_seconds_to_answer(abandoned):
        before = sum(api.cpu_times()[:2])
        with ExitStack() as connections:
            for _ in range(abandoned):
                connections.enter_context(send_unread(service, raw))
            assert service.client.get("/readyz").is_success
        # It takes its turn behind whichever of those are still being worked on.
        assert ask(service, job, **request).is_success
        return sum(api.cpu_times()[:2]) - before

    raw = raw_request(job["id"], **request)
    assert cpu_seconds_to_answer(abandoned=50) < 10 * cpu_seconds_to_answer(abandoned=0)
