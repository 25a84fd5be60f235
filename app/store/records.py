"""Finding and listing records. Another owner's records do not exist."""

from typing import Annotated, TypeVar, cast

from pydantic import Field, TypeAdapter

from app.domain.errors import NotFoundError
from app.domain.records import Dataset, Job, Record
from app.store import Store, keys

AnyRecord = TypeVar("AnyRecord", bound=Job | Dataset)

_STORED: TypeAdapter[Job | Dataset] = TypeAdapter(
    Annotated[Job | Dataset, Field(discriminator="type")]
)
_NOUNS: dict[type, str] = {Job: "job", Dataset: "data set"}


def parse(stored: object) -> Job | Dataset | None:
    return _STORED.validate_json(stored) if isinstance(stored, bytes) else None


def listing_entry(record: Record) -> str:
    """Sorts by the time of creation, and ends in the id."""
    return f"{record.created_at:%Y%m%d%H%M%S%f}-{record.id}"


def owned(record: Record | None, kind: type[AnyRecord], owner: str) -> AnyRecord:
    if not isinstance(record, kind) or record.owner != owner or record.expired:
        raise NotFoundError(
            f"You have no {_NOUNS[kind]} with this id. It may have expired or been deleted; "
            f"GET /v1/{kind.__name__.lower()}s lists those there are."
        )
    return record


def find(store: Store, kind: type[AnyRecord], record_id: str, owner: str) -> AnyRecord:
    return owned(parse(store.redis.get(keys.record(record_id))), kind, owner)


def newest(
    store: Store, kind: type[AnyRecord], owner: str, limit: int, cursor: str
) -> tuple[list[AnyRecord], int, str | None]:
    """A page of records from the newest down, the number of all, and the next page's cursor."""
    listing = keys.listing(owner, kind)
    with store.redis.pipeline() as pipeline:
        pipeline.zrevrangebylex(listing, f"({cursor}" if cursor else "+", "-", 0, limit + 1)
        pipeline.zcard(listing)
        found, total = pipeline.execute()
    entries = [entry.decode() for entry in found[:limit]]
    names = [keys.record(entry.partition("-")[2]) for entry in entries]
    stored = cast(list[object], store.redis.mget(names)) if names else []
    records: list[AnyRecord] = [
        record for record in map(parse, stored) if isinstance(record, kind) and not record.expired
    ]
    return records, total, entries[-1] if len(found) > limit else None
