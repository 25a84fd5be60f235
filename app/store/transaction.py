"""Changes to records and tasks that take effect together or not at all."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from redis import RedisError, WatchError
from rq.job import Job as RQJob

from app.records import Dataset, Job, Record, Task, now
from app.store import OUTAGES, RETRY_SECONDS, Store, block_users, keys, turns
from app.store.bundles import Draft
from app.store.erasure import note_deletion
from app.store.finding import ID, AnyRecord, listing_entry, parse, require_owned
from basketry.errors import NotFoundError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _stored_bytes(record: Record, stored: bytes) -> int:
    return 0 if record.bundle_bytes is None else len(stored) + sum(record.bundle_bytes.values())


class Transaction:
    """An optimistic transaction: `writes` are applied only if no key that was read has changed.

    Changed records are saved automatically, and the indexes are updated to match.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.settings = store.settings
        self.writes = store.redis.pipeline()
        self.writes.multi()
        # The ids of the records that end, which are announced as they are saved.
        self.ended_ids: list[str] = []
        self._connection: Any = store.redis.connection_pool.get_connection()
        self._records: dict[str, Job | Dataset | None] = {}
        self._replies: dict[tuple[str, ...], Any] = {}
        # By record: what it counted for in its owner's storage when it was read.
        self._charged_bytes: Counter[str] = Counter()
        # By data set: how many users of its fingerprints this transaction removes.
        self._users_removed: Counter[str] = Counter()
        # By block: the count that this transaction has set, which its own reads would not see.
        self.changed_block_users: dict[str, int] = {}

    def read(self, *reads: tuple[str, ...]) -> list[Any]:
        """Runs read commands, such as `("GET", key)`, and watches their keys.

        Replies are cached, so a caller can prefetch all that it needs in one round trip.
        """
        if new := [read for read in reads if read not in self._replies]:
            _, *replies = self._send([("WATCH", *(read[1] for read in new)), *new])
            self._replies.update(zip(new, replies, strict=True))
        return [self._replies[read] for read in reads]

    def get(self, key: str) -> bytes | None:
        return cast(bytes | None, self.read(("GET", key))[0])

    def record(self, record_id: str) -> Job | Dataset | None:
        if record_id not in self._records:
            stored = self.get(keys.record(record_id))
            record = self._records[record_id] = parse(stored)
            if record and stored:
                self._charged_bytes[record_id] = _stored_bytes(record, stored)
        return self._records[record_id]

    def id_of(self, reference: str, owner: str) -> str:
        """The id that an id or a name stands for. Empty if it is no name of this owner's."""
        if ID.fullmatch(reference):
            return reference
        [named] = self.read(("HGET", keys.names(owner), reference))
        return cast(bytes, named or b"").decode()

    def find(self, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
        return require_owned(self.record(self.id_of(reference, owner)), kind, owner)

    def extend_expiry(self, record: Record) -> None:
        record.expires_at = now() + timedelta(seconds=self.settings.retention_seconds)

    def add(self, record: Job | Dataset) -> None:
        self._records[record.id] = record
        self.writes.zadd(keys.listing(record.owner, type(record)), {listing_entry(record): 0})
        if record.idempotency:
            self.writes.set(keys.idempotency(record.owner, record.idempotency.key), record.id)

    def remove(self, record: Record) -> None:
        """Deletes an ended record, with its bundles and index entries."""
        self._records[record.id] = None
        if isinstance(record, Dataset):
            block_users.release(self, record)
        self.drop_bundles(record, record.bundles)
        self._release_fingerprints(record)
        self.writes.delete(keys.record(record.id))
        self.writes.zrem(keys.listing(record.owner, type(record)), listing_entry(record))
        self.writes.zrem(keys.EXPIRY, record.id)
        self._note_if_queued(record, is_queued=False)
        self.charge(record, -self._charged_bytes[record.id])
        if record.idempotency:
            self.writes.delete(keys.idempotency(record.owner, record.idempotency.key))

    def charge(self, record: Record, more_bytes: int) -> None:
        """Changes what the record's owner is counted as storing."""
        if more_bytes and record.bundle_bytes is not None:
            self.writes.hincrby(keys.USAGE, record.owner, more_bytes)

    def attach(self, record: Record, name: str, draft: Draft) -> None:
        """Makes a draft into a bundle of the record."""
        self._save_draft(draft, keys.bundle(record.id, name))
        record.bundles.append(name)
        self._note_size(record, name, draft)

    def _note_size(self, record: Record, name: str, draft: Draft) -> None:
        if record.bundle_bytes is not None:
            record.bundle_bytes[name] = draft.size

    def share_fingerprints(self, job: Job, draft: Draft | None) -> None:
        """Keeps its data set's fingerprints as long as the job. `draft` has any new ones."""
        if draft:
            self._save_draft(draft, keys.fingerprints(job.dataset_id))
            self._note_size(job, "fingerprints", draft)
        self.writes.sadd(keys.fingerprint_users(job.dataset_id), job.dataset_id, job.id)
        job.has_fingerprints = True

    def _release_fingerprints(self, record: Record) -> None:
        if isinstance(record, Job) and not record.has_fingerprints:
            return
        dataset_id = record.dataset_id if isinstance(record, Job) else record.id
        users = keys.fingerprint_users(dataset_id)
        self.writes.srem(users, record.id)
        self._users_removed[dataset_id] += 1
        if self.read(("SCARD", users))[0] <= self._users_removed[dataset_id]:
            self.writes.unlink(keys.fingerprints(dataset_id))

    def _save_draft(self, draft: Draft, bundle: str) -> None:
        if sent := draft.pieces - len(draft.unsent):
            if self.read(("HLEN", draft.key)) != [sent]:
                raise NotFoundError("The data expired before all of it was written. Send it again.")
            self.writes.rename(draft.key, bundle)
            self.writes.persist(bundle)
        if draft.unsent:
            self.writes.hset(bundle, mapping=draft.unsent)

    def drop_bundles(self, record: Record, names: list[str]) -> None:
        for name in names:
            self.writes.unlink(keys.bundle(record.id, name))
            (record.bundle_bytes or {}).pop(name, None)
        note_deletion(self.writes)
        record.bundles = [name for name in record.bundles if name not in names]

    def task(self, task_id: str) -> Task | None:
        stored = self.get(keys.task(task_id))
        return Task.model_validate_json(stored) if stored else None

    def save_task(self, task: Task) -> None:
        self.writes.set(keys.task(task.id), task.model_dump_json())

    def enqueue(self, record: Record, task: Task, *, at_front: bool = False) -> None:
        record.tasks[task.id], task.owner = 0, record.owner
        self.save_task(task)
        turns.note_waiting(self.writes, self.store.queues[task.lane], record.owner)
        self.writes.sadd(keys.TASKS, task.id)
        self.store.queues[task.lane].enqueue_call(
            "workers.tasks.perform",
            args=(task.id,),
            job_id=task.id,
            timeout=-1,
            failure_ttl=60,
            at_front=at_front,
            pipeline=self.writes,
        )

    def drop_task(self, record: Record, task_id: str) -> None:
        """Deletes a task. If it is running, its supervisor notices and kills the process."""
        del record.tasks[task_id]
        self.writes.srem(keys.TASKS, task_id)
        self.writes.unlink(
            keys.task(task_id),
            keys.lease(task_id),
            keys.draft(task_id),
            keys.draft(keys.fingerprints_draft_id(task_id)),
            RQJob.key_for(task_id),
        )
        for queue in self.store.queues.values():
            queue.remove(task_id, pipeline=self.writes)
        # RQ moves a job there when its worker listens to one queue alone.
        self.writes.lrem(self.store.queues["quick"].intermediate_queue_key, 1, task_id)

    def _save_all(self) -> None:
        for record_id, record in self._records.items():
            stored = record.model_dump_json().encode() if record else b""
            if record:
                self._save(record, stored)
            if record_id in self.ended_ids:
                self.writes.publish(keys.ENDINGS_CHANNEL, b"%b %b" % (record_id.encode(), stored))

    def _save(self, record: Record, stored: bytes) -> None:
        if stored == self._replies.get(("GET", keys.record(record.id))):
            return
        self.writes.set(keys.record(record.id), stored)
        self.charge(record, _stored_bytes(record, stored) - self._charged_bytes[record.id])
        if record.can_expire:
            self.writes.zadd(keys.EXPIRY, {record.id: record.expires_at.timestamp()})
        else:
            self.writes.zrem(keys.EXPIRY, record.id)
        # A job and the data set that it waits for count as one in the queue's length.
        self._note_if_queued(record, is_queued=record.status == "queued" and not record.dependents)

    def _note_if_queued(self, record: Record, *, is_queued: bool) -> None:
        for queued in keys.QUEUED, keys.owners_queued(record.owner):
            (self.writes.sadd if is_queued else self.writes.srem)(queued, record.id)

    def run(self, change: Callable[["Transaction"], _Result]) -> _Result:
        """Raises WatchError if something that `change` read has changed."""
        try:
            result = change(self)
            self._save_all()
        except OUTAGES:
            self._connection.disconnect()
            raise
        except Exception:
            # The error may come from inconsistent reads. If so, this raises WatchError to retry.
            self._commit([])
            raise
        else:
            self._commit([command for command, _ in self.writes.command_stack])
            return result
        finally:
            self.store.redis.connection_pool.release(self._connection)

    def _commit(self, commands: Sequence[Sequence[object]]) -> None:
        *_, outcomes = self._send([("MULTI",), *commands, ("EXEC",)])
        if outcomes is None:
            raise WatchError
        for outcome in outcomes:
            if isinstance(outcome, RedisError):
                raise outcome

    def _send(self, commands: Sequence[Sequence[object]]) -> list[Any]:
        """Sends the commands in one round trip.

        redis-py's pipeline is not used, because after WATCH it reports a connection error as a
        conflict. A Redis that refuses writes would then cause endless retries.
        """
        try:
            self._connection.send_packed_command(self._connection.pack_commands(commands))
            return [self._connection.read_response() for _ in commands]
        except RedisError:
            self._connection.disconnect()
            raise


def atomic(
    change: Callable[Concatenate[Transaction, _Arguments], _Result],
) -> Callable[Concatenate[Store, _Arguments], _Result]:
    """Runs `change` in a transaction, and retries it after a conflict."""

    @wraps(change)
    def run(store: Store, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        # After a conflict, retry under a lock, or this process's threads would keep conflicting.
        lock: AbstractContextManager[object] = nullcontext()
        may_reconnect = True
        while True:
            try:
                with lock:
                    return Transaction(store).run(lambda tx: change(tx, *args, **kwargs))
            except WatchError:
                lock = store.retry_lock
            except OUTAGES:
                if store.waits_out_outages:
                    time.sleep(RETRY_SECONDS)
                elif not may_reconnect:
                    raise
                may_reconnect = False
                # After a failover, the pool's other connections lead to the old primary too.
                store.redis.connection_pool.disconnect(inuse_connections=False)

    return run
