"""API keys: those that are configured, and those made with them. Only their digests are stored."""

import secrets
from datetime import datetime
from functools import cache
from typing import Literal, cast

from pydantic import BaseModel, Field

from app.records import now
from app.settings import digest_of
from app.store import Store, keys
from app.store.transaction import Transaction, atomic
from basketry.errors import InvalidParameterError, NotFoundError
from basketry.jobs.description import new_id

Role = Literal["full", "read", "recommend", "metrics"]

# Any other unknown key is refused without a call to Redis.
MADE_KEY_PREFIX = "bsk_"
_MAX_KEYS = 1000


class ApiKey(BaseModel):
    id: str = Field(default_factory=new_id)
    digest: str
    owner: str
    role: Role = "full"
    label: str = ""
    names: list[str] = []
    origins: list[str] = []
    columns: list[str] = []
    # The digest of the configured key that made it. None for a configured key.
    made_by: str | None = None
    created_at: datetime = Field(default_factory=now)

    @property
    def is_public(self) -> bool:
        return bool(self.origins)


def new_secret() -> str:
    return MADE_KEY_PREFIX + secrets.token_hex(32)


@cache
def configured(store: Store) -> dict[str, ApiKey]:
    """The keys of BASKETRY_API_KEYS, by digest."""
    owners = {digest_of(key.get_secret_value()): key.owner for key in store.settings.api_keys}
    return {digest: ApiKey(digest=digest, owner=owner) for digest, owner in owners.items()}


def _is_in_force(store: Store, key: ApiKey) -> bool:
    """A made key ends with its maker, unless it is kept. It never outlasts its owner."""
    makers = configured(store)
    if maker := makers.get(key.made_by or ""):
        return maker.owner == key.owner
    is_kept = key.made_by in store.settings.keep_keys_made_by
    return is_kept and any(each.owner == key.owner for each in makers.values())


def _load(store: Store, digests: list[str]) -> list[ApiKey]:
    """Those of these made keys that are in force."""
    stored = store.redis.mget(map(keys.api_key, digests)) if digests else []
    found = map(ApiKey.model_validate_json, filter(None, cast(list[bytes | None], stored)))
    return [key for key in found if _is_in_force(store, key)]


def _load_set(store: Store, set_name: str) -> list[ApiKey]:
    digests = cast(set[bytes], store.redis.smembers(set_name))
    return _load(store, [digest.decode() for digest in digests])


def find(store: Store, digest: str) -> ApiKey | None:
    return configured(store).get(digest) or next(iter(_load(store, [digest])), None)


def list_made(store: Store, owner: str) -> list[ApiKey]:
    """The newest first."""
    made = _load_set(store, keys.owners_keys(owner))
    return sorted(made, key=lambda key: key.created_at, reverse=True)


def has_origin(store: Store, origin: str) -> bool:
    """Whether any public key names this origin."""
    return bool(_load_set(store, keys.origins_keys(origin)))


def _sets_of(key: ApiKey) -> list[str]:
    return [keys.owners_keys(key.owner), *map(keys.origins_keys, key.origins)]


@atomic
def add(tx: Transaction, key: ApiKey) -> None:
    # Keys that ended with their maker cannot be deleted, so they must not count.
    may_be_full = tx.read(("SCARD", keys.owners_keys(key.owner)))[0] >= _MAX_KEYS
    if may_be_full and len(list_made(tx.store, key.owner)) >= _MAX_KEYS:
        raise InvalidParameterError(
            f"You have made {_MAX_KEYS:,} keys, which is the most. Delete some first."
        )
    tx.writes.set(keys.api_key(key.digest), key.model_dump_json())
    for set_name in _sets_of(key):
        tx.writes.sadd(set_name, key.digest)


def remove(store: Store, owner: str, key_id: str) -> None:
    """Ends a made key and its sessions."""
    if not (key := next((key for key in list_made(store, owner) if key.id == key_id), None)):
        raise NotFoundError("You have no key with this id. GET /v1/keys lists those there are.")
    with store.redis.pipeline() as pipeline:
        pipeline.delete(keys.api_key(key.digest), keys.sessions(key.digest))
        for set_name in _sets_of(key):
            pipeline.srem(set_name, key.digest)
        pipeline.execute()
