"""Who may call. With API keys, whoever holds one; without, only this machine's own programs.

A browser trades its key for a session, since a link to a download can carry no header. A session is
a signed cookie and a proof. The cookie alone opens what a link with an id leads to. All else needs
the proof too, as a header: no other site's page can send that, and unlike a cookie it is not handed
to other ports of the same host.
"""

import hashlib
import re
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Annotated
from urllib.parse import urlencode, urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from itsdangerous import TimestampSigner
from pydantic import SecretStr

from app.settings import Settings, is_loopback
from app.store.records import ID
from basketry.errors import ForeignRequestError, UnauthorizedError
from basketry.jobs.description import new_id

SESSION_SECONDS = int(timedelta(hours=12).total_seconds())
_PROOF_HEADER = "x-session-proof"
# A name can be guessed by whoever is handed the cookie, and an id cannot.
_PATH_WITH_ID = re.compile(rf"/v1/(jobs|datasets)/{ID.pattern}(/[^/]*)?")
_KEYLESS_OWNER = "local"
_NO_KEY = "Send a valid API key, as the header `Authorization: Bearer KEY`."
_BEARER = HTTPBearer(
    scheme_name="ApiKey",
    description="One of BASKETRY_API_KEYS. Not needed where none are set.",
    auto_error=False,
)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


def _owner_of(key: str) -> str:
    # Only digests are stored or compared, so neither Redis nor timing gives a key away.
    return hashlib.sha256(key.encode()).hexdigest()


def owners(settings: Settings) -> dict[str, SecretStr]:
    """Each key, by the owner that it stands for."""
    return {_owner_of(key.get_secret_value()): key for key in settings.api_keys}


async def _owner(request: Request, bearer: Bearer) -> str:
    known = request.app.state.owners
    if not known:
        return _KEYLESS_OWNER
    owner = _owner_of(bearer.credentials) if bearer else _owner_of_session(request)
    if owner and owner in known:
        return owner
    if not bearer and request.method == "GET" and _opens_a_tab(request):
        # The workbench asks for a key, and then offers the link again.
        link = urlencode({"link": f"{request.url.path}?{request.url.query}"})
        raise HTTPException(303, _NO_KEY, {"Location": f"/#/open?{link}"})
    raise UnauthorizedError(_NO_KEY)


Owner = Annotated[str, Depends(_owner)]


async def owner_of(request: Request) -> str:
    """As the dependency `Owner`, for a request that is answered without FastAPI."""
    return await _owner(request, await _BEARER(request))


def cookie_name(request: Request) -> str:
    # A browser keeps one set of cookies for all the ports of a host.
    return f"basketry-{request.url.port or 'session'}"


def new_session(request: Request, bearer: Bearer) -> tuple[str, str]:
    """A cookie and its proof. Only a key makes them, so a session cannot prolong itself."""
    if not (key := bearer and request.app.state.owners.get(_owner_of(bearer.credentials))):
        raise UnauthorizedError(_NO_KEY)
    cookie = _signer(key, "cookie").sign(new_id())
    return cookie.decode(), _signer(key, "proof").get_signature(cookie).decode()


def _signer(key: SecretStr, purpose: str) -> TimestampSigner:
    # Signed with the key itself, a session holds at every API process and ends with its key.
    return TimestampSigner(
        key.get_secret_value(), purpose, key_derivation="hmac", digest_method=hashlib.sha256
    )


def _owner_of_session(request: Request) -> str | None:
    cookie = request.cookies.get(cookie_name(request), "")
    proof = request.headers.get(_PROOF_HEADER, "")
    known: dict[str, SecretStr] = request.app.state.owners
    for owner, key in known.items():
        if _signer(key, "cookie").validate(cookie, SESSION_SECONDS):
            proven = _signer(key, "proof").verify_signature(cookie, proof)
            return owner if proven or _follows_own_link(request) else None
    return None


def _follows_own_link(request: Request) -> bool:
    """Whether this reads a job or data set by its id, from our own page or the address bar."""
    return (
        request.method in ("GET", "HEAD")
        and _PATH_WITH_ID.fullmatch(request.scope["path"]) is not None
        and request.headers.get("sec-fetch-site") in (None, "none", "same-origin")
        and "origin" not in request.headers
    )


def _opens_a_tab(request: Request) -> bool:
    return request.headers.get("sec-fetch-dest") == "document"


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


@lru_cache
def _names_loopback(host: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
