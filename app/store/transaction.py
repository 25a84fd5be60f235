"""Changes to records and tasks that take effect together or not at all."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from redis import WatchError
from redis.client import Pipeline
from rq.job import Job as RQJob

from app.domain.errors import NotFoundError
from app.domain.records import Dataset, Job, Record, Task, now
from app.store import Store, keys
from app.store.bundles import Draft
from app.store.records import ID, AnyRecord, listing_entry, owned, parse

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Transaction:
    """Whatever is read is watched, and `writes` run only if none of it has changed.

    Records are saved, with the indexes that follow from them, if they were changed.
    """

    def __init__(self, store: Store, reads: Pipeline) -> None:
        self.store = store
        self.settings = store.settings
        self.writes = store.redis.pipeline()
        self.writes.multi()
        self._reads = reads
        self._records: dict[str, Job | Dataset | None] = {}
        self._watched: set[str] = set()
        self._strings: dict[str, bytes | None] = {}

    def watching(self, *names: str) -> Pipeline:
        if new := set(names) - self._watched:
            self._reads.watch(*new)  # type: ignore[no-untyped-call]
            self._watched |= new
        return self._reads

    def read_ahead(self, *names: str) -> None:
        """Watches keys, and gets those that are strings, in two round trips for all."""
        values = cast(list[bytes | None], self.watching(*names).mget(names))
        self._strings = dict(zip(names, values, strict=True)) | self._strings

    def get(self, key: str) -> bytes | None:
        if key not in self._strings:
            self.read_ahead(key)
        return self._strings[key]

    def record(self, record_id: str) -> Job | Dataset | None:
        if record_id not in self._records:
            self._records[record_id] = parse(self.get(keys.record(record_id)))
        return self._records[record_id]

    def id_of(self, reference: str, owner: str) -> str:
        """The id that an id or a name stands for. Empty if it is no name of this owner's."""
        if ID.fullmatch(reference):
            return reference
        named = self.watching(keys.names(owner)).hget(keys.names(owner), reference)
        return cast(bytes, named or b"").decode()

    def find(self, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
        return owned(self.record(self.id_of(reference, owner)), kind, owner)

    def retain(self, record: Record) -> None:
        record.expires_at = now() + timedelta(seconds=self.settings.retention_seconds)

    def add(self, record: Job | Dataset) -> None:
        self._records[record.id] = record
        self.writes.zadd(keys.listing(record.owner, type(record)), {listing_entry(record): 0})
        if record.idempotency:
            self.writes.set(keys.idempotency(record.owner, record.idempotency.key), record.id)

    def remove(self, record: Record) -> None:
        """The one place where an ended record goes, and with it all that it has."""
        self._records[record.id] = None
        self.drop_bundles(record, record.bundles)
        self.writes.delete(keys.record(record.id))
        self.writes.zrem(keys.listing(record.owner, type(record)), listing_entry(record))
        self.writes.zrem(keys.EXPIRY, record.id)
        self.writes.srem(keys.QUEUED, record.id)
        if record.idempotency:
            self.writes.delete(keys.idempotency(record.owner, record.idempotency.key))

    def attach(self, record: Record, name: str, draft: Draft) -> None:
        """Makes a flushed draft into a bundle of the record."""
        if self.watching(draft.key).hlen(draft.key) != draft.pieces:
            raise NotFoundError("The data expired before all of it was written. Send it again.")
        bundle = keys.bundle(record.id, name)
        self.writes.rename(draft.key, bundle)
        self.writes.persist(bundle)
        record.bundles.append(name)

    def drop_bundles(self, record: Record, names: list[str]) -> None:
        for name in names:
            self.writes.unlink(keys.bundle(record.id, name))
        record.bundles = [name for name in record.bundles if name not in names]

    def task(self, task_id: str) -> Task | None:
        stored = self.get(keys.task(task_id))
        return Task.model_validate_json(stored) if stored else None

    def save_task(self, task: Task) -> None:
        self.writes.set(keys.task(task.id), task.model_dump_json())

    def enqueue(self, record: Record, task: Task, *, at_front: bool = False) -> None:
        record.tasks[task.id] = 0
        self.save_task(task)
        self.writes.sadd(keys.TASKS, task.id)
        self.store.queues[task.lane].enqueue_call(
            "workers.tasks.perform",
            args=(task.id,),
            job_id=task.id,
            timeout=-1,
            at_front=at_front,
            pipeline=self.writes,
        )

    def drop_task(self, record: Record, task_id: str) -> None:
        """The one place where a task goes. A worker that still runs it finds out and stops."""
        del record.tasks[task_id]
        self.writes.srem(keys.TASKS, task_id)
        self.writes.unlink(
            keys.task(task_id), keys.lease(task_id), keys.draft(task_id), RQJob.key_for(task_id)
        )
        for queue in self.store.queues.values():
            queue.remove(task_id, pipeline=self.writes)

    def _save(self, record: Record) -> None:
        stored = record.model_dump_json().encode()
        if stored == self._strings.get(keys.record(record.id)):
            return
        self.writes.set(keys.record(record.id), stored)
        if record.can_expire:
            self.writes.zadd(keys.EXPIRY, {record.id: record.expires_at.timestamp()})
        else:
            self.writes.zrem(keys.EXPIRY, record.id)
        # A job that waits for its data set stands for both in the queue's length.
        if record.status == "queued" and not record.dependents:
            self.writes.sadd(keys.QUEUED, record.id)
        else:
            self.writes.srem(keys.QUEUED, record.id)

    def commit(self) -> None:
        for record in filter(None, self._records.values()):
            self._save(record)
        self._reads.multi()
        self._reads.command_stack = self.writes.command_stack
        self._reads.execute()


def atomic(
    change: Callable[Concatenate[Transaction, _Arguments], _Result],
) -> Callable[Concatenate[Store, _Arguments], _Result]:
    """Runs `change` in a transaction, and again whenever another one got in between."""

    @wraps(change)
    def run(store: Store, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        # After a conflict a process's threads take turns, or most of their tries would be lost.
        turn: AbstractContextManager[object] = nullcontext()
        while True:
            with turn, store.redis.pipeline() as reads, suppress(WatchError):
                transaction = Transaction(store, reads)
                result = change(transaction, *args, **kwargs)
                transaction.commit()
                return result
            turn = store.turn

    return run
