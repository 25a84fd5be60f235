"""Names that an owner gives to jobs and data sets, so that callers need not follow their ids."""

from typing import cast

from app.domain.errors import NotFoundError, ResultNotAvailableError
from app.domain.records import Dataset, Job
from app.store import Store, keys
from app.store.records import parse
from app.store.transaction import Transaction, atomic


@atomic
def give(tx: Transaction, name: str, reference: str, owner: str) -> Job | Dataset:
    """Names a record. Whatever had the name loses it in the same moment."""
    record = tx.record(tx.id_of(reference, owner))
    if not record or record.owner != owner or record.expired:
        raise NotFoundError("You have no job or data set with this id.")
    if record.status != "succeeded":
        raise ResultNotAvailableError("Only a succeeded job or a ready data set can be named.")
    _release(tx, name, owner)
    record.names.append(name)
    tx.writes.hset(keys.names(owner), name, record.id)
    return record


@atomic
def remove(tx: Transaction, name: str, owner: str) -> None:
    if not _release(tx, name, owner):
        raise NotFoundError("You have no such name. GET /v1/names lists those there are.")
    tx.writes.hdel(keys.names(owner), name)


def _release(tx: Transaction, name: str, owner: str) -> bool:
    if record := tx.record(tx.id_of(name, owner)):
        record.names.remove(name)
        # It may be long past its time, and going back to it is the way to undo a mistake.
        tx.retain(record)
    return bool(record)


def named(store: Store, owner: str, *names: str) -> dict[str, Job | Dataset]:
    """The records of those of these names that exist; or with no names, of all the owner's."""
    key = keys.names(owner)
    names = names or tuple(
        sorted(name.decode() for name in cast(list[bytes], store.redis.hkeys(key)))
    )
    ids = cast(list[bytes | None], store.redis.hmget(key, names)) if names else []
    found = {
        name: record_id.decode() for name, record_id in zip(names, ids, strict=True) if record_id
    }
    stored = cast(list[object], store.redis.mget(map(keys.record, found.values()))) if found else []
    return {name: record for name, record in zip(found, map(parse, stored), strict=True) if record}
