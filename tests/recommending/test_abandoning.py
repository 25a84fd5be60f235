from contextlib import ExitStack

from harness.recommending import raw_request, send_unread
from harness.service import eventually
from tests.recommending.common import ask
from tests.results.conftest import random_baskets

ABANDONED = 50


def test_abandoned_requests_are_not_worked_through(cramped):
    """This service reads the rules from Redis for each request, so its reads count the work."""
    service, items = cramped, "abcdefghij"
    job = service.mine([items, *random_baskets(2, 400, items)], min_count=1, min_confidence=0)
    request = {"baskets": random_baskets(3, 10_000, items), "limit": 3}
    key = f"\r\nAuthorization: {service.client.headers['Authorization']}\r\n".encode()
    raw = raw_request(job["id"], **request).replace(b"\r\n", key, 1)

    def reads():
        return service.redis.info("commandstats")["cmdstat_hmget"]["calls"]

    def ended():
        return service.log().count("/recommendations")

    assert ask(service, job, **request).is_success
    before = reads()
    with send_unread(service, raw) as connection, connection.makefile("rb") as answer:
        assert b" 200 " in answer.readline()
    of_one = reads() - before
    assert of_one

    before, ended_before = reads(), ended()
    with ExitStack() as connections:
        for _ in range(ABANDONED):
            connections.enter_context(send_unread(service, raw))
        assert service.client.get("/readyz").is_success
    eventually(lambda: ended() >= ended_before + ABANDONED)
    assert reads() - before < ABANDONED // 2 * of_one
    assert ask(service, job, **request).is_success
