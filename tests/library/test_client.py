"""What only a client does: names, keys, and repeating a request whose answer was lost."""

import httpx
import pytest

import basketry
from harness.service import EXAMPLES

BASKETS = EXAMPLES / "baskets.csv"


def test_a_job_is_found_by_its_name_until_it_is_deleted(remote, service):
    data = remote.read(BASKETS)
    job = data.mine(min_count=20, min_confidence=0.5).name("library-shop")
    assert list(remote.job("library-shop").rules()) == list(job.rules())
    assert remote.dataset(data.id).profile["transactions"] == 1000
    with pytest.raises(basketry.BasketryError) as raised:
        job.delete()
    assert raised.value.code == "in_use"
    service.client.delete("/v1/names/library-shop")
    job.delete()
    for reference in job.id, "../datasets", "..":
        with pytest.raises(basketry.BasketryError) as raised:
            remote.job(reference)
        assert raised.value.code == "not_found"


def test_lost_answers_make_nothing_twice(start_service, monkeypatch):
    service = start_service(api_keys="a-key-that-is-long-enough-to-pass")
    send, answered = httpx.HTTPTransport.handle_request, set()

    def lose_each_first_answer(transport, request):
        response = send(transport, request)
        if (target := (request.method, request.url)) not in answered:
            answered.add(target)
            response.close()
            raise httpx.ReadError("The connection broke.")
        return response

    with monkeypatch.context() as patched:
        patched.setattr(httpx.HTTPTransport, "handle_request", lose_each_first_answer)
        with basketry.Client(service.url, "a-key-that-is-long-enough-to-pass") as client:
            rows = list(client.mine(BASKETS, min_count=50).itemsets())
    assert rows == list(basketry.mine(BASKETS, min_count=50).itemsets())
    for collection in "jobs", "datasets":
        assert service.client.get(f"/v1/{collection}").json()["total"] == 1
    with basketry.Client(service.url) as client, pytest.raises(basketry.BasketryError) as raised:
        client.read(BASKETS)
    assert raised.value.code == "unauthorized"


def test_a_service_that_does_not_answer_is_an_error(monkeypatch):
    def refuse(transport, request):
        raise httpx.ConnectError("Connection refused")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", refuse)
    client = basketry.Client("http://me:secret@127.0.0.1", retry_seconds=0.1)
    with client, pytest.raises(basketry.BasketryError) as raised:
        client.job("shop")
    assert raised.value.code == "unavailable"
    assert "secret" not in str(raised.value)


def test_a_data_set_from_elsewhere_is_refused(remote):
    with pytest.raises(basketry.BasketryError, match="same place"):
        remote.read(BASKETS, base=basketry.read(BASKETS))
