"""Who may call. With API keys, whoever holds one; without, only this machine's own programs."""

import hashlib
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.domain.errors import ForeignRequestError, UnauthorizedError
from app.settings import Settings, is_loopback

_KEYLESS_OWNER = "local"
_BEARER = HTTPBearer(
    scheme_name="ApiKey",
    description="One of BASKETRY_API_KEYS. Not needed where none are set.",
    auto_error=False,
)


def _owner_of(key: str) -> str:
    # Only digests are stored or compared, so neither Redis nor timing gives a key away.
    return hashlib.sha256(key.encode()).hexdigest()


def owners(settings: Settings) -> frozenset[str]:
    return frozenset(_owner_of(key.get_secret_value()) for key in settings.api_keys)


async def _owner(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> str:
    known = request.app.state.owners
    if not known:
        return _KEYLESS_OWNER
    if bearer is None or (owner := _owner_of(bearer.credentials)) not in known:
        raise UnauthorizedError("Send a valid API key, as the header `Authorization: Bearer KEY`.")
    return owner


Owner = Annotated[str, Depends(_owner)]


def require_local(request: Request) -> None:
    """Keeps out other machines, and web pages that the user's own browser has open."""
    host = request.headers.get("host", "")
    if not _names_loopback(host) or (request.client and not is_loopback(request.client.host)):
        raise ForeignRequestError(
            "Without API keys, Basketry answers only at localhost, 127.0.0.1 or [::1]. "
            "To serve other names or machines, set BASKETRY_API_KEYS."
        )
    if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
        raise ForeignRequestError(
            "Without API keys, Basketry refuses requests that other sites' pages make. "
            "Send no Origin header, or set BASKETRY_API_KEYS."
        )


def _names_loopback(host: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
