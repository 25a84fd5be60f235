"""Making, listing and ending keys with roles."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, Field, model_validator

from app.api import cors
from app.api.access import Caller, Owner
from app.api.bodies import read_fields, validate
from app.api.dependencies import TheStore
from app.settings import digest_of
from app.store import api_keys, names
from app.store.api_keys import ApiKey, Role
from basketry.errors import ForbiddenError
from basketry.fields import Documented, Name
from basketry.results.models import Page

_Few = Field(max_length=100)


async def _require_keys(store: TheStore) -> None:
    if not store.settings.api_keys:
        raise ForbiddenError(
            "No keys are set, so every caller on this machine may do everything. To make keys "
            "with roles, set BASKETRY_API_KEYS."
        )


router = APIRouter(tags=["keys"], dependencies=[Depends(_require_keys)])


class KeyRequest(Documented):
    role: Role
    """`full`: all but these routes. `read`: GETs, and recommendations. `recommend`: only
    recommendations. `metrics`: only `/metrics`."""
    label: Annotated[str, Field(max_length=100)] = ""
    """A note on what the key is for."""
    names: Annotated[list[str], _Few] = []
    """For `recommend`, which needs them: the names of the jobs that it serves. Repeatable."""
    origins: Annotated[list[Annotated[str, AfterValidator(cors.as_origin)]], _Few] = []
    """For `recommend`: sites, such as `https://shop.example`, whose pages may call. The key is then
    public, and its answers hold only items and labels. Repeatable."""
    columns: Annotated[list[Name], _Few] = []
    """For a public key: the items' columns that its `where` may name. Anyone can then work out
    their values. Repeatable."""

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if self.role == "recommend" and not self.names:
            raise ValueError("names is required with role=recommend: the jobs that it may serve")
        if self.role != "recommend" and (self.names or self.origins):
            raise ValueError("names and origins go only with role=recommend")
        if self.columns and not self.origins:
            raise ValueError("columns goes only with origins; other keys may name any column")
        return self


class Key(KeyRequest):
    id: str
    """What it is listed and deleted by. It opens nothing."""
    made_by: str
    """The SHA-256 of the configured key that made it."""
    created_at: datetime
    """When it was made."""
    links: dict[str, str]
    """The path that deletes it."""


class NewKey(Key):
    key: str
    """The key itself. It is not stored, so it is shown only here."""


class KeyList(Page[Key], Documented):
    """All the keys that were made for you, the newest first."""

    owner: str
    """Whose they are. A key that replaces yours is configured as `KEY@OWNER`."""


def _members(key: ApiKey) -> dict[str, object]:
    return dict(key) | {"links": {"self": f"/v1/keys/{key.id}"}}


_BODY = {"application/json": {"schema": KeyRequest.model_json_schema()}}


@router.post(
    "/v1/keys", status_code=201, openapi_extra={"requestBody": {"required": True, "content": _BODY}}
)
async def create_key(
    request: Request, response: Response, store: TheStore, maker: Caller
) -> NewKey:
    """Make another key to your jobs and data sets. Only one of BASKETRY_API_KEYS may."""
    asked = validate(KeyRequest, await read_fields(request, KeyRequest))
    for name in asked.names:
        names.check(name)
    secret = api_keys.new_secret()
    key = ApiKey(**dict(asked), digest=digest_of(secret), owner=maker.owner, made_by=maker.digest)
    await run_in_threadpool(api_keys.add, store, key)
    response.headers["Cache-Control"] = "no-store"
    return NewKey.model_validate(_members(key) | {"key": secret})


@router.get("/v1/keys")
def list_keys(store: TheStore, owner: Owner) -> KeyList:
    """The keys that have been made for you, without the keys themselves."""
    made = [Key.model_validate(_members(key)) for key in api_keys.list_made(store, owner)]
    return KeyList(results=made, total=len(made), next_cursor=None, owner=owner)


@router.delete("/v1/keys/{key_id}", status_code=204, response_class=Response)
def delete_key(
    store: TheStore, owner: Owner, key_id: Annotated[str, Path(description="The key's `id`.")]
) -> None:
    """End a key at once, and its sessions. What it made stays yours."""
    api_keys.remove(store, owner, key_id)
