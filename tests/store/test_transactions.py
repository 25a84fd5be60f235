import pytest

from app.settings import Settings
from app.store import Store, lifecycle
from app.store.transaction import Transaction, atomic
from basketry.errors import NotFoundError
from tests.api.common import TEA, queue


@pytest.fixture
def store(start_service):
    service = start_service(workers=0)
    store = Store(Settings(redis_url=service.redis_url))
    store.service = service
    with store.redis:
        yield store


def test_a_job_that_ends_between_two_reads_of_a_cancel_is_no_error(store, monkeypatch):
    job, read = queue(store.service, TEA), Transaction.record

    def read_after_the_job_has_ended(tx, record_id):
        if record_id == job["dataset_id"]:
            store.service.client.post(f"/v1/jobs/{job['id']}/cancel")
        return read(tx, record_id)

    monkeypatch.setattr(Transaction, "record", read_after_the_job_has_ended)
    assert lifecycle.cancel(store, job["id"], "local").status == "cancelled"


def test_an_error_from_consistent_reads_is_raised_and_writes_nothing(store):
    @atomic
    def change(tx):
        tx.writes.set("written", tx.get("read") or "")
        raise NotFoundError("It is not there.")

    with pytest.raises(NotFoundError):
        change(store)
    assert not store.redis.exists("written")
