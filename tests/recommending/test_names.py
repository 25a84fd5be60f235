import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from harness.service import Caller, eventually
from tests.api.common import UNKNOWN_ID, delete_everything, keys_left, problem
from tests.recommending.common import KEYS, ask, build, evaluate, suggested


def put(caller, name, record):
    return caller.client.put(f"/v1/names/{name}", json={"id": record["id"]})


def test_a_name_works_wherever_the_id_does(start_service):
    service = start_service()
    client, dataset = service.client, service.upload(["ab", "ab", "ac"])
    assert put(service, "sales", dataset).json()["links"]["dataset"] == dataset["links"]["self"]
    job = build(service, {"id": "sales"})
    named = put(service, "shop.v-1_A", job).json()
    assert (named["id"], named["type"], job["dataset_id"]) == (job["id"], "job", dataset["id"])
    assert client.get(named["links"]["self"]).json() == named

    shop = {"id": "shop.v-1_A"}
    assert service.get(shop)["names"] == ["shop.v-1_A"]
    assert service.rows(shop, "rules") == service.rows(job, "rules")
    assert suggested(service, shop, ["a"]) == [["b", "c"]]
    put(service, "later", service.upload(["ab"]))
    assert evaluate(service, shop, dataset_id="later")["hit_rate"] == 1
    problem(ask(service, {"id": "sales"}, baskets=[]), 404, "not_found")

    first = client.get("/v1/names", params={"limit": 2}).json()
    rest = client.get("/v1/names", params={"cursor": first["next_cursor"]}).json()
    listed = [(each["name"], each["type"]) for each in first["results"] + rest["results"]]
    assert listed == [("later", "dataset"), ("sales", "dataset"), ("shop.v-1_A", "job")]
    assert (first["total"], rest["next_cursor"]) == (3, None)

    assert "has the name" in problem(client.delete(job["links"]["self"]), 409, "in_use")
    for name, _ in listed:
        assert client.delete(f"/v1/names/{name}").status_code == 204
    problem(client.get("/v1/names/sales"), 404, "not_found")
    problem(ask(service, shop, baskets=[]), 404, "not_found")
    delete_everything(service)
    assert keys_left(service) == []


@pytest.mark.parametrize("name", ["Продажи-2026", "बिक्री", "été"])
def test_a_name_can_be_in_any_script(service, name):
    dataset = service.upload(["ab"])
    path = put(service, name, dataset).json()["links"]["self"]
    assert service.client.get(f"/v1/datasets/{name}").json()["names"] == [name]
    assert path.isascii()
    assert service.client.delete(path).status_code == 204


@pytest.mark.parametrize(
    "name", [UNKNOWN_ID, "A" * 32, "x" * 65, ".x", "a b", "a%3Fb", "a%0A", "e%CC%81"]
)
def test_a_name_cannot_look_like_an_id_or_break_a_path(service, name):
    assert "cannot be a name" in problem(put(service, name, {"id": "x"}), 422, "invalid_parameter")


def test_only_what_is_ready_can_be_named(service):
    problem(put(service, "nothing", {"id": UNKNOWN_ID}), 404, "not_found")
    failed = service.submit(["ab"], must_contain="unknown").json()
    problem(put(service, "nothing", failed), 409, "result_not_available")
    problem(service.client.put("/v1/names/nothing", json={}), 422, "invalid_parameter")
    for unknown in ("nothing", failed["id"]):
        problem(service.client.get(f"/v1/names/{unknown}"), 404, "not_found")
        problem(service.client.delete(f"/v1/names/{unknown}"), 404, "not_found")


def test_names_and_rules_in_memory_belong_to_their_key(cramped):
    service, other, shop = cramped, Caller(cramped.port, KEYS[1]), {"id": "shop"}
    with other.client:
        job = build(service, ["ab"])
        put(service, "shop", job)
        assert suggested(service, shop, ["a"]) == suggested(service, job, ["a"]) == [["b"]]
        for response in (
            ask(other, shop, baskets=[]),
            ask(other, job, baskets=[]),
            put(other, "x", job),
        ):
            problem(response, 404, "not_found")
        assert other.client.get("/v1/names").json()["total"] == 0
        put(other, "shop", build(other, ["ac"]))
        assert [suggested(caller, shop, ["a"]) for caller in (service, other)] == [[["b"]], [["c"]]]


def test_a_name_keeps_what_it_names_until_it_moves_on(start_service):
    service = start_service(retention_seconds=1)
    old = build(service, ["ab"])
    put(service, "shop", old)
    time.sleep(1.2)
    problem(service.client.get(old["links"]["dataset"]), 404, "not_found")
    assert suggested(service, {"id": "shop"}, ["a"]) == [["b"]]

    put(service, "shop", build(service, ["ac"]))
    assert service.get(old)["names"] == []
    eventually(lambda: service.client.get("/v1/jobs").json()["total"] == 1)


def test_callers_meet_no_gap_while_a_name_moves_and_its_old_job_is_deleted(either):
    service, shop, done = either, {"id": "shop"}, threading.Event()
    jobs = [service.mine([["tea", f"day {day:02}"]], min_confidence=1) for day in range(15)]
    put(service, "shop", jobs[0])

    def call():
        days = []
        while not done.is_set():
            [[day]] = suggested(service, shop, ["tea"])
            days.append(day)
            assert service.client.get("/v1/names/shop").status_code == 200
        return days

    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(call) for _ in range(3)]
        try:
            for day, (old, new) in enumerate(pairwise(jobs), 1):
                assert put(service, "shop", new).status_code == 200
                assert service.client.delete(old["links"]["self"]).status_code == 204
                assert suggested(service, shop, ["tea"]) == [[f"day {day:02}"]]
        finally:
            done.set()
    for days in (caller.result() for caller in callers):
        assert days == sorted(days)
        assert len(set(days)) > 1
    assert service.client.delete("/v1/names/shop").status_code == 204
