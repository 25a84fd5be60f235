"""What the store refuses, and why."""

import redis

from app.domain.errors import BasketryError

# What redis-py raises while Redis is down, starting or failing over.
OUTAGES = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)


class NotFoundError(BasketryError):
    status = 404
    code = "not_found"
    title = "It does not exist"


class InUseError(BasketryError):
    status = 409
    code = "in_use"
    title = "An unfinished job needs it"


class AlreadyEndedError(BasketryError):
    status = 409
    code = "already_ended"
    title = "The job has already ended"


class DatasetFailedError(BasketryError):
    status = 409
    code = "dataset_failed"
    title = "The data set could not be read"


class IdempotencyKeyReusedError(BasketryError):
    code = "idempotency_key_reused"
    title = "The Idempotency-Key belongs to another request"


class QueueFullError(BasketryError):
    status = 429
    code = "queue_full"
    title = "The queue is full"


class StorageFullError(BasketryError):
    status = 507
    code = "storage_full"
    title = "Storage is full"

    def __init__(self) -> None:
        super().__init__(
            "Redis has no room left within BASKETRY_MAX_STORAGE_BYTES. Delete jobs or data sets "
            "that are no longer needed, ask for a smaller result, or raise the limit.",
            limit="BASKETRY_MAX_STORAGE_BYTES",
        )


class WorkerDiedError(BasketryError):
    status = 500
    code = "worker_died"
    title = "The work kept ending its worker"


class InternalError(BasketryError):
    status = 500
    code = "internal_error"
    title = "Basketry has a fault"


class SupersededError(Exception):
    """The task was cancelled or handed to another worker, so its work is not wanted."""
