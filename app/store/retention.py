"""How long ended records are kept: for the retention period after their last use."""

from datetime import datetime, timedelta
from typing import cast

from app.records import Job, Record, now
from app.store import Store, keys, suppress_redis_errors
from app.store.transaction import Transaction, atomic

_REMOVALS_AT_ONCE = 100
_MIN_EXTENSION_SECONDS = 60


def keep_from_expiring(store: Store, record: Record) -> None:
    """Keeps a record in use, and a job's data set with it, from expiring. It never fails.

    It writes only if that extends the expiry by a minute, or by 1% of a short retention period.
    """
    seconds = store.settings.retention_seconds
    until = now() + timedelta(seconds=seconds)
    extension = (until - record.expires_at).total_seconds()
    if record.ended and extension > min(_MIN_EXTENSION_SECONDS, seconds / 100):
        record.expires_at = until
        ids = [record.id, record.dataset_id] if isinstance(record, Job) else [record.id]
        with suppress_redis_errors():
            _extend_expiry(store, ids, until)


@atomic
def _extend_expiry(tx: Transaction, record_ids: list[str], until: datetime) -> None:
    for record in filter(None, map(tx.record, record_ids)):
        record.expires_at = max(record.expires_at, until)


def remove_expired(store: Store) -> None:
    due = store.redis.zrangebyscore(keys.EXPIRY, 0, now().timestamp(), 0, _REMOVALS_AT_ONCE)
    for record_id in cast(list[bytes], due):
        _remove_if_expired(store, record_id.decode())


@atomic
def _remove_if_expired(tx: Transaction, record_id: str) -> None:
    if (record := tx.record(record_id)) and record.expired:
        tx.remove(record)
