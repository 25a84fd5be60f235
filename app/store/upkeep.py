"""Finding tasks that no worker has."""

from typing import cast

from app.store import Store, keys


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
