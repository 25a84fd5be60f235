import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store.bundles import PIECE_BYTES
from tests.api.common import TEA, UNKNOWN_ID, problem

FILE = ("file", ("tea.csv", TEA))


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"min_support": 0}, "min_count=1"),
        ({"min_support": 20}, "send min_count"),
        ({"min_support": "nan"}, "min_support"),
        ({"min_count": "many"}, "min_count"),
        ({"min_suport": 0.1}, "Did you mean min_support?"),
        ({"max_confidence": 0.9}, "for a job's result"),
        ({"min_top_k": 9}, "Did you mean top_k?"),
        ({"max_suport": 0.1}, "It takes file, "),
        ({"min_count": [1, 2]}, "more than once"),
        ({"min_count": 1, "top_k": 5}, "only one"),
        ({"layout": "wide"}, "layout"),
        ({"dataset_id": UNKNOWN_ID}, "not both"),
    ],
)
def test_bad_fields_are_named(service, fields, told):
    assert told in problem(service.submit(TEA, **fields), 422, "invalid_parameter")


@pytest.mark.parametrize(
    ("request_", "told"),
    [
        ({}, "either a file"),
        ({"files": [FILE, ("catalog", FILE[1]), ("catalog", FILE[1])]}, "more than once"),
        ({"files": {"file": (None, "tea.csv")}}, "put @"),
        ({"files": {"upload": FILE[1]}}, "field named file"),
        ({"files": [FILE, ("must_contain", (None, b"\xff"))]}, "UTF-8"),
        ({"files": [FILE], "params": {"min_count": 2}}, "Fields go in the body"),
        ({"files": [FILE], "data": {"wait": 5}}, "goes in the URL"),
        ({"files": [FILE], "params": {"wait": [1, 2]}}, "more than once"),
        ({"files": [FILE], "params": {"wait": 301}}, "wait"),
        ({"files": [FILE], "params": {"wait": "nan"}}, "wait"),
        ({"json": {"dataset_id": UNKNOWN_ID, "layout": "long"}}, "Read options"),
        ({"json": {"dataset_id": UNKNOWN_ID, "min_count": {"a": 1}}}, "min_count"),
        ({"json": {"dataset_id": UNKNOWN_ID, "min_count": True}}, "min_count"),
        ({"json": [1]}, "JSON object"),
    ],
)
def test_bad_requests_are_explained(client, request_, told):
    assert told in problem(client.post("/v1/jobs", **request_), 422, "invalid_parameter")


@pytest.mark.parametrize(
    ("content_type", "body", "status", "code"),
    [
        ("application/json", "{", 422, "invalid_parameter"),
        ("application/json", "[" * 100_000, 422, "invalid_parameter"),
        ("application/json", '{"dataset_id": "\\ud800"}', 422, "invalid_parameter"),
        ("application/json", '{"\\ud800": 1}', 422, "invalid_parameter"),
        ("application/json", '{"top_k": 1, "top_k": 2}', 422, "invalid_parameter"),
        ("application/json", " " * 20_000_000, 413, "too_large"),
        ("multipart/form-data", "tea", 422, "invalid_request"),
        ("multipart/form-data; boundary=x", "--x\r\n\r\ntea", 422, "invalid_request"),
        ("application/x-www-form-urlencoded", TEA, 415, "unsupported_media_type"),
        ("text/csv", TEA, 415, "unsupported_media_type"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_bodies(client, content_type, body, status, code):
    response = client.post("/v1/jobs", content=body, headers={"Content-Type": content_type})
    problem(response, status, code)


def test_every_route_has_a_cap_on_its_body(client):
    response = client.post(f"/v1/jobs/{UNKNOWN_ID}/recommendations", content=" " * 20_000_000)
    problem(response, 413, "too_large")


def test_a_misspelt_filter_is_refused(service, client):
    response = client.get(service.mine(TEA)["links"]["itemsets_csv"], params={"contain": "tea"})
    assert "Did you mean contains?" in problem(response, 422, "invalid_parameter")


def test_routing_errors_are_problems(client):
    problem(client.get("/v2/jobs"), 404, "not_found")
    refused = client.put(f"/v1/jobs/{UNKNOWN_ID}")
    problem(refused, 405, "method_not_allowed")
    assert refused.headers["allow"] == "DELETE, GET, HEAD"


def test_json_is_read_when_curl_calls_it_a_form(service, client):
    body = f'{{"dataset_id": "{service.upload(TEA)["id"]}", "drop_redundant": false, "top_k": 2}}'
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    job = client.post("/v1/jobs?wait=60", content=body, headers=headers).json()
    assert job["result"]["itemsets"] == 2


def test_an_empty_cursor_is_the_first_page(client):
    assert client.get("/v1/jobs?cursor=&limit=1").is_success


def test_empty_fields_are_absent(service):
    job = service.mine(TEA, min_support="", dataset_id="", header="", must_contain=["", "oat"])
    assert (job["parameters"]["top_k"], job["parameters"]["must_contain"]) == (1000, ["oat"])


@pytest.mark.parametrize(("support", "count"), [("0.07", 7), ("0.07000000000000000000001", 8)])
def test_json_numbers_reach_the_worker_exactly(service, client, support, count):
    dataset = service.upload(["ab"] * 7 + ["c"] * 93)
    body = f'{{"dataset_id": "{dataset["id"]}", "min_support": {support}, "top_k": null}}'
    headers = {"Content-Type": "application/json"}
    job = client.post("/v1/jobs?wait=60", content=body, headers=headers).json()
    assert job["result"]["min_count"] == count


@pytest.mark.parametrize("size", [PIECE_BYTES - 4, PIECE_BYTES, 3 * PIECE_BYTES + 4])
def test_uploads_arrive_whole_around_the_size_of_a_piece(service, size):
    dataset = service.upload("1 2\n" * (size // 4))
    assert (dataset["upload_bytes"], dataset["transactions"]) == (size, size // 4)


def test_a_repeated_request_gets_the_first_answer(client):
    headers = {"Idempotency-Key": secrets.token_hex()}

    def post(path="/v1/jobs", content=TEA, **fields):
        return client.post(path, files={"file": content}, data=fields, headers=headers)

    with ThreadPoolExecutor(8) as pool:
        [location] = {each.headers["location"] for each in pool.map(lambda _: post(), range(8))}
    for different in (post(min_count=2), post(content=TEA + "jam\n"), post("/v1/datasets")):
        problem(different, 422, "idempotency_key_reused")
    client.delete(location)
    assert post().headers["location"] != location
