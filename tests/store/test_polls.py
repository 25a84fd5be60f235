from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.common import TEA, UNKNOWN_ID, problem


@pytest.mark.parametrize("link", ["self", "dataset"])
def test_a_plain_poll_gets_what_the_route_would_answer(service, link):
    path = service.mine(TEA)["links"][link]
    # A fraction of a second is left to the route.
    plain, routed = (service.client.get(path, params={"wait": wait}) for wait in (1, 0.5))
    assert plain.json() == routed.json()
    assert plain.headers.keys() == routed.headers.keys()
    problem(service.client.get(path, params={"wait": 301}), 422, "invalid_parameter")


def test_polls_that_share_a_read_each_get_their_own_answer(start_service):
    service = start_service(workers=0, api_keys="ours,theirs")
    ids = [service.submit(TEA, wait=0).json()["id"] for _ in range(3)]
    asked = [(each, key) for each in [*ids, UNKNOWN_ID] for key in ("ours", "theirs", "no")] * 10

    def poll(job_id, key):
        got = service.client.get(f"/v1/jobs/{job_id}", headers={"Authorization": f"Bearer {key}"})
        return got.json().get("id") or got.status_code

    with ThreadPoolExecutor(30) as callers:
        answers = list(callers.map(poll, *zip(*asked, strict=True)))
    ours = [*ids, 404]
    assert answers == [answer for each in ours for answer in (each, 404, 401)] * 10
