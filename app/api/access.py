"""Authentication. With API keys, a caller must hold one. Without, it must be on this machine.

A browser exchanges its key for a session, since a download link cannot carry a header. A session is
a signed cookie and a proof, which works as a CSRF token. The cookie alone allows reading a job or
data set by its id. Everything else needs the proof too, in a header: another site's page cannot
send that, and unlike a cookie it is not shared with other ports of the same host.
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
from app.store.finding import ID
from basketry.errors import ForeignRequestError, UnauthorizedError
from basketry.jobs.description import new_id

SESSION_SECONDS = int(timedelta(hours=12).total_seconds())
_PROOF_HEADER = "x-session-proof"
# Only ids are allowed, because someone who gets the cookie could guess a name.
_PATH_WITH_ID = re.compile(rf"/v1/(jobs|datasets)/{ID.pattern}(/[^/]*)?")
_KEYLESS_OWNER = "local"
_NO_KEY = "Send a valid API key, as the header `Authorization: Bearer KEY`."
_BEARER = HTTPBearer(
    scheme_name="ApiKey",
    description="One of BASKETRY_API_KEYS. Not needed where none are set.",
    auto_error=False,
)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


def _hash_key(key: str) -> str:
    # Only digests are stored or compared, so neither Redis nor timing gives a key away.
    return hashlib.sha256(key.encode()).hexdigest()


def owners(settings: Settings) -> dict[str, SecretStr]:
    """The API keys by owner. An owner is the SHA-256 digest of a key."""
    return {_hash_key(key.get_secret_value()): key for key in settings.api_keys}


async def _authenticate(request: Request, bearer: Bearer) -> str:
    known = request.app.state.owners
    if not known:
        return _KEYLESS_OWNER
    owner = _hash_key(bearer.credentials) if bearer else _owner_of_session(request)
    if owner and owner in known:
        return owner
    if not bearer and request.method == "GET" and _is_page_navigation(request):
        # The workbench asks for a key, and then offers the link again.
        link = urlencode({"link": f"{request.url.path}?{request.url.query}"})
        raise HTTPException(303, _NO_KEY, {"Location": f"/#/open?{link}"})
    raise UnauthorizedError(_NO_KEY)


Owner = Annotated[str, Depends(_authenticate)]


async def owner_of(request: Request) -> str:
    """As the dependency `Owner`, for a request that is answered without FastAPI."""
    return await _authenticate(request, await _BEARER(request))


def cookie_name(request: Request) -> str:
    # A browser keeps one set of cookies for all the ports of a host.
    return f"basketry-{request.url.port or 'session'}"


def new_session(request: Request, bearer: Bearer) -> tuple[str, str]:
    """A cookie and its proof. This needs a key, so a session cannot renew itself."""
    if not (key := bearer and request.app.state.owners.get(_hash_key(bearer.credentials))):
        raise UnauthorizedError(_NO_KEY)
    cookie = _signer(key, "cookie").sign(new_id())
    return cookie.decode(), _signer(key, "proof").get_signature(cookie).decode()


def _signer(key: SecretStr, purpose: str) -> TimestampSigner:
    # The API key is the secret, so a session works at every API process and ends with its key.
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
            return owner if proven or _is_same_origin_read(request) else None
    return None


def _is_same_origin_read(request: Request) -> bool:
    """Whether this reads a job or data set by its id, from our own page or the address bar."""
    return (
        request.method in ("GET", "HEAD")
        and _PATH_WITH_ID.fullmatch(request.scope["path"]) is not None
        and request.headers.get("sec-fetch-site") in (None, "none", "same-origin")
        and "origin" not in request.headers
    )


def _is_page_navigation(request: Request) -> bool:
    return request.headers.get("sec-fetch-dest") == "document"


def require_local(request: Request) -> None:
    """Keeps out other machines, and web pages that the user's own browser has open."""
    host = request.headers.get("host", "")
    if not _is_loopback_host(host) or (request.client and not is_loopback(request.client.host)):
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
def _is_loopback_host(host: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
