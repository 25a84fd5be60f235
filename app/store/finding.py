"""Finding and listing records. Another owner's records are treated as missing."""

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

_RECORD_ADAPTER: TypeAdapter[Job | Dataset] = TypeAdapter(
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
        return _RECORD_ADAPTER.validate_python(upgrades.from_format_1(json.loads(stored)))
    if stored.startswith(b'{"format":2,'):
        return _RECORD_ADAPTER.validate_python(upgrades.from_format_2(json.loads(stored)))
    return _RECORD_ADAPTER.validate_json(stored)


def listing_entry(record: Record) -> str:
    """Sorts by the time of creation, and ends in the id."""
    return f"{record.created_at:%Y%m%d%H%M%S%f}-{record.id}"


def require_owned(record: Record | None, kind: type[AnyRecord], owner: str) -> AnyRecord:
    if not isinstance(record, kind) or record.owner != owner or record.expired:
        raise NotFoundError(
            f"You have no {_NOUNS[kind]} with this id or name. It may have expired or been "
            f"deleted; GET /v1/{kind.__name__.lower()}s lists those there are."
        )
    return record


def find(store: Store, kind: type[AnyRecord], reference: str, owner: str) -> AnyRecord:
    """The record with this id or name."""
    if ID.fullmatch(reference):
        return require_owned(parse(store.redis.get(keys.record(reference))), kind, owner)
    record = tried_id = None
    # Between the two reads the name can move, and its old record be deleted. Then try again.
    while not record and (record_id := store.redis.hget(keys.names(owner), reference)) != tried_id:
        record = parse(store.redis.get(keys.record(cast(bytes, record_id or b"").decode())))
        tried_id = record_id
    if record:
        resolved_names.note(owner, reference, record.id)
    return require_owned(record, kind, owner)


def list_newest(
    store: Store,
    kind: type[AnyRecord],
    owner: str,
    limit: int,
    cursor: str,
    filters: Mapping[str, list[str]],
) -> tuple[list[AnyRecord], int, str | None]:
    """A page of records from the newest down, the number of all, and the next page's cursor.

    `filters` maps a field's name to the values that it may have.
    """
    listing = keys.listing(owner, kind)
    if filters:
        all_entries = list(_filter_entries(store, listing, filters))
        found = [entry for entry in all_entries if not cursor or entry < cursor.encode()]
        total = len(all_entries)
    else:
        with store.redis.pipeline() as pipeline:
            pipeline.zrevrangebylex(listing, f"({cursor}" if cursor else "+", "-", 0, limit + 1)
            pipeline.zcard(listing)
            found, total = pipeline.execute()
    count = rows_that_fit(_json_sizes(store, found[:limit]))
    records: list[AnyRecord] = [
        record
        for record in map(parse, _load_json(store, found[:count]))
        if isinstance(record, kind) and not record.expired
    ]
    return records, total, found[count - 1].decode() if len(found) > count else None


def _record_key(entry: bytes) -> str:
    return keys.record(entry.decode().partition("-")[2])


def _json_sizes(store: Store, entries: list[bytes]) -> Int64s:
    with store.redis.pipeline(transaction=False) as pipeline:
        for entry in entries:
            pipeline.strlen(_record_key(entry))
        return np.array(pipeline.execute(), np.int64)


def _load_json(store: Store, entries: list[bytes]) -> list[bytes | None]:
    names = [_record_key(entry) for entry in entries]
    return cast(list[bytes | None], store.redis.mget(names)) if names else []


def _filter_entries(
    store: Store, listing: str, filters: Mapping[str, list[str]]
) -> Iterator[bytes]:
    all_entries = cast(list[bytes], store.redis.zrevrangebylex(listing, "+", "-"))
    for start in range(0, len(all_entries), _RECORDS_AT_ONCE):
        entries = all_entries[start : start + _RECORDS_AT_ONCE]
        for entry, stored in zip(entries, _load_json(store, entries), strict=True):
            fields = from_json(stored or b"{}")
            if all(fields.get(name) in values for name, values in filters.items()):
                yield entry
