"""Names that an owner gives to jobs and data sets, so that callers need not follow their ids."""

import unicodedata
from typing import cast

from app.records import Dataset, Job
from app.store import Store, keys, resolved_names
from app.store.finding import ID, parse
from app.store.transaction import Transaction, atomic
from basketry.errors import InvalidParameterError, NotFoundError, ResultNotAvailableError

RULE = (
    "A name is up to 64 letters and digits of any script, `.`, `_` and `-`, in Unicode's composed "
    "form. It starts with a letter or digit, and cannot be 32 hexadecimal digits, as an id is."
)
_MAX_NAMES = 10_000
_MAX_LENGTH = 64
_NO_SUCH_NAME = "You have no such name. GET /v1/names lists those there are."


def check(name: str) -> None:
    is_well_formed = (
        len(name) <= _MAX_LENGTH
        and name[:1].isalnum()
        and all(map(_is_name_character, name))
        # Otherwise two names could differ only in how an accent is encoded.
        and unicodedata.is_normalized("NFC", name)
    )
    if not is_well_formed or ID.fullmatch(name.lower()):
        raise InvalidParameterError(f"This cannot be a name. {RULE}")


def _is_name_character(character: str) -> bool:
    """Scripts such as Devanagari write their vowels as marks."""
    is_mark = unicodedata.category(character) in ("Mn", "Mc")
    return character.isalnum() or is_mark or character in "._-"


def _find_nameable(tx: Transaction, reference: str, owner: str) -> Job | Dataset:
    record = tx.record(tx.id_of(reference, owner))
    if not record or record.owner != owner or record.expired:
        raise NotFoundError("You have no job or data set with this id.")
    resolved_names.note(owner, reference, record.id)
    if record.status != "succeeded":
        raise ResultNotAvailableError(
            "Only a succeeded job or a ready data set can be named, and this one "
            + ("did not get that far." if record.ended else "is not there yet. Wait for it first.")
        )
    return record


find_nameable = atomic(_find_nameable)


@atomic
def assign(tx: Transaction, name: str, reference: str, owner: str) -> Job | Dataset:
    """Names a record. If another record had the name, it moves atomically."""
    record = _find_nameable(tx, reference, owner)
    if not _release(tx, name, owner) and tx.read(("HLEN", keys.names(owner)))[0] >= _MAX_NAMES:
        raise InvalidParameterError(
            f"You have {_MAX_NAMES:,} names, which is the most for one owner. Delete some first."
        )
    record.names.append(name)
    tx.writes.hset(keys.names(owner), name, record.id)
    return record


@atomic
def remove(tx: Transaction, name: str, owner: str) -> None:
    if not _release(tx, name, owner):
        raise NotFoundError(_NO_SUCH_NAME)
    tx.writes.hdel(keys.names(owner), name)


def _release(tx: Transaction, name: str, owner: str) -> bool:
    """Takes the name off the record that has it. Returns whether there was one."""
    record = None if ID.fullmatch(name) else tx.record(tx.id_of(name, owner))
    if record:
        record.names.remove(name)
        # Without its name it could expire at once. Keep it, so that the change can be undone.
        tx.extend_expiry(record)
    return bool(record)


def list_names(store: Store, owner: str) -> list[str]:
    return sorted(name.decode() for name in cast(list[bytes], store.redis.hkeys(keys.names(owner))))


@atomic
def find_many(tx: Transaction, owner: str, *names: str) -> dict[str, Job | Dataset]:
    """The record for each name, read in one transaction. Unknown names are left out."""
    ids = tx.read(*(("HGET", keys.names(owner), name) for name in names))
    found = {name: value.decode() for name, value in zip(names, ids, strict=True) if value}
    stored = tx.read(*(("GET", keys.record(record_id)) for record_id in found.values()))
    return {name: record for name, record in zip(found, map(parse, stored), strict=True) if record}


def find(store: Store, owner: str, name: str) -> Job | Dataset:
    if record := find_many(store, owner, name).get(name):
        return record
    raise NotFoundError(_NO_SUCH_NAME)
