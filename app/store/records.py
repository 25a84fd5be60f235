"""Finding and listing records. Another owner's records do not exist."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, TypeVar, cast

import numpy as np
from pydantic import Field, TypeAdapter
from pydantic_core import from_json

from app.records import Dataset, Job, Record
from app.store import Store, keys, resolved_names, upgrades
from basketry.arrays import Int64s
from basketry.errors import NotFoundError
from basketry.results.page_size import rows_that_fit

AnyRecord = TypeVar("AnyRecord", bound=Job | Dataset)

_STORED: TypeAdapter[Job | Dataset] = TypeAdapter(
    Annotated[Job | Dataset, Field(discriminator="type")]
)
_NOUNS: dict[type, str] = {Job: "job", Dataset: "data set"}
# Anything else that stands for a record is a name.
ID = re.compile("[0-9a-f]{32}")
_RECORDS_AT_ONCE = 1000


def parse(stored: object) -> Job | Dataset | None:
    if not isinstance(stored, bytes):
        return None
    if stored.startswith(b'{"format":1,'):
        return _STORED.validate_python(upgrades.from_format_1(json.loads(stored)))
    return _STORED.validate_json(stored)


def listing_entry(record: Record) -> str:
    """Sorts by the time of creation, and ends in the id."""
    return f"{record.created_at:%Y%m%d%H%M%S%f}-{record.id}"


def owned(record: Record | None, kind: type[AnyRecord], owner: str) -> AnyRecord:
    if not isinstance(record, kind) or record.owner != owner or record.expired:
        raise NotFoundError(
            f"You have no {_NOUNS[kind]} with this id or name. It may have expired or been "
            f"deleted; GET /v1/{kind.__name__.lower()}s lists those there are."
        )
    return record


def find(store: Store, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
    """The record with this id or name."""
    if ID.fullmatch(reference):
        return owned(parse(store.redis.get(keys.record(reference))), kind, owner)
    record = tried = None
    # What had the name a moment ago can be gone already.
    while not record and (named := store.redis.hget(keys.names(owner), reference)) != tried:
        record = parse(store.redis.get(keys.record(cast(bytes, named or b"").decode())))
        tried = named
    if record:
        resolved_names.note(owner, reference, record.id)
    return owned(record, kind, owner)


def newest(
    store: Store,
    kind: type[AnyRecord],
    owner: str,
    limit: int,
    cursor: str,
    wanted: Mapping[str, list[str]],
) -> tuple[list[AnyRecord], int, str | None]:
    """A page of records from the newest down, the number of all, and the next page's cursor.

    `wanted` has the values that some of their fields may have.
    """
    listing = keys.listing(owner, kind)
    if wanted:
        every = list(_matching(store, listing, wanted))
        found, total = (
            [entry for entry in every if not cursor or entry < cursor.encode()],
            len(every),
        )
    else:
        with store.redis.pipeline() as pipeline:
            pipeline.zrevrangebylex(listing, f"({cursor}" if cursor else "+", "-", 0, limit + 1)
            pipeline.zcard(listing)
            found, total = pipeline.execute()
    count = rows_that_fit(_stored_bytes(store, found[:limit]))
    records: list[AnyRecord] = [
        record
        for record in map(parse, _stored(store, found[:count]))
        if isinstance(record, kind) and not record.expired
    ]
    return records, total, found[count - 1].decode() if len(found) > count else None


def _record_key(entry: bytes) -> str:
    return keys.record(entry.decode().partition("-")[2])


def _stored_bytes(store: Store, entries: list[bytes]) -> Int64s:
    with store.redis.pipeline(transaction=False) as pipeline:
        for entry in entries:
            pipeline.strlen(_record_key(entry))
        return np.array(pipeline.execute(), np.int64)


def _stored(store: Store, entries: list[bytes]) -> list[bytes | None]:
    names = [_record_key(entry) for entry in entries]
    return cast(list[bytes | None], store.redis.mget(names)) if names else []


def _matching(store: Store, listing: str, wanted: Mapping[str, list[str]]) -> Iterator[bytes]:
    every = cast(list[bytes], store.redis.zrevrangebylex(listing, "+", "-"))
    for start in range(0, len(every), _RECORDS_AT_ONCE):
        entries = every[start : start + _RECORDS_AT_ONCE]
        for entry, stored in zip(entries, _stored(store, entries), strict=True):
            fields = from_json(stored or b"{}")
            if all(fields.get(name) in values for name, values in wanted.items()):
                yield entry
