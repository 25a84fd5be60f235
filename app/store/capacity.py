"""How much Redis may hold, and which workers there are."""

from typing import NamedTuple

from rq.worker_registration import get_keys

from app.domain.errors import StorageFullError
from app.store import Store


class Storage(NamedTuple):
    used_bytes: int
    budget_bytes: int


class WorkerState(NamedTuple):
    machine: str
    busy: bool


def storage(store: Store) -> Storage:
    memory = store.redis.info("memory")
    budget = store.settings.max_storage_bytes or memory.get("total_system_memory", 2**63) // 2
    # At its own limit Redis would evict, or refuse even the write that ends a job.
    if maxmemory := memory.get("maxmemory"):
        budget = min(budget, maxmemory * 4 // 5)
    return Storage(memory["used_memory"], budget)


def require_room(store: Store, more_bytes: int = 0) -> None:
    used, budget = storage(store)
    if used + more_bytes > budget:
        raise StorageFullError


def live_workers(store: Store) -> list[WorkerState]:
    """RQ lists a killed worker for a while, but its hash expires with its lease."""
    with store.redis.pipeline(transaction=False) as pipeline:
        for key in get_keys(queue=store.queues["quick"]):
            pipeline.hmget(key, ["machine", "state"])
        found = pipeline.execute()
    return [WorkerState(machine.decode(), state == b"busy") for machine, state in found if machine]
