"""Finding tasks that no worker has, and removing what has expired. Any worker does both."""

from typing import cast

from app.domain.records import now
from app.store import Store, keys
from app.store.transaction import Transaction, atomic

_MOST_REMOVALS_AT_ONCE = 100


def unattended_tasks(store: Store) -> set[str]:
    """The tasks that are in no queue and have no lease.

    This also covers a worker killed just as it took a task, which RQ's registries would miss.
    """
    with store.redis.pipeline() as pipeline:
        pipeline.smembers(keys.TASKS)
        for queue in store.queues.values():
            pipeline.lrange(queue.key, 0, -1)
        every, *queued = pipeline.execute()
    taken = [task_id.decode() for task_id in set(every).difference(*queued)]
    leases = cast(list[object], store.redis.mget(map(keys.lease, taken))) if taken else []
    return {task_id for task_id, lease in zip(taken, leases, strict=True) if lease is None}


def remove_expired(store: Store) -> None:
    due = store.redis.zrangebyscore(keys.EXPIRY, 0, now().timestamp(), 0, _MOST_REMOVALS_AT_ONCE)
    for record_id in cast(list[bytes], due):
        _remove_if_expired(store, record_id.decode())


@atomic
def _remove_if_expired(tx: Transaction, record_id: str) -> None:
    if (record := tx.record(record_id)) and record.expired:
        tx.remove(record)
