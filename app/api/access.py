"""Authentication. With API keys, a caller must hold one. Without, it must be on this machine.

A browser exchanges its key for a session, since a download link cannot carry a header. A session is
a cookie and a proof, which works as a CSRF token. The cookie alone allows reading a job or data set
by its id. Everything else needs the proof too, in a header: another site's page cannot send that,
and unlike a cookie it is not shared with other ports of the same host.
"""

import asyncio
import re
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, cast
from urllib.parse import urlencode, urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.api import permissions
from app.settings import KEYLESS_OWNER, digest_of, is_loopback
from app.store import Store, api_keys, sessions
from app.store.api_keys import ApiKey
from app.store.finding import ID
from basketry.errors import ForeignRequestError, UnauthorizedError

NO_KEY = "Send a valid API key, as the header `Authorization: Bearer KEY`."
_PROOF_HEADER = "x-session-proof"
# Only ids are allowed, because someone who gets the cookie could guess a name.
_PATH_WITH_ID = re.compile(rf"/v1/(jobs|datasets)/{ID.pattern}(/[^/]*)?")
_KEYLESS_CALLER = ApiKey(digest="", owner=KEYLESS_OWNER)
_BEARER = HTTPBearer(
    scheme_name="ApiKey",
    description="One of BASKETRY_API_KEYS, or a key made with one. Not needed where none are set.",
    auto_error=False,
)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


def route_of(request: Request) -> str | None:
    """The pattern of the route that the request has reached, such as `/v1/jobs/{job_id}`."""
    return cast(str | None, getattr(request.scope.get("route"), "path", request.state.route))


async def guard(request: Request) -> None:
    """Runs before every route, so that none is open by an oversight."""
    operation = f"{'GET' if request.method == 'HEAD' else request.method} {route_of(request)}"
    if not permissions.is_open(operation):
        key = request.state.caller = await _authenticate(request)
        permissions.require_allowed(key, operation, request.path_params.get("job_id"))


# These ask for the bearer so that the OpenAPI document shows that their routes need a key.
async def _caller(request: Request, _: Bearer) -> ApiKey:
    return cast(ApiKey, request.state.caller)


async def _owner(request: Request, _: Bearer) -> str:
    return cast(str, request.state.caller.owner)


Caller = Annotated[ApiKey, Depends(_caller)]
Owner = Annotated[str, Depends(_owner)]


async def owner_of(request: Request) -> str:
    """As the dependency `Owner`, for a request that is answered without FastAPI."""
    await guard(request)
    return await _owner(request, None)


async def _authenticate(request: Request) -> ApiKey:
    store: Store = request.app.state.store
    if not store.settings.api_keys:
        return _KEYLESS_CALLER
    bearer = await _BEARER(request)
    if key := await (_find_key(store, bearer.credentials) if bearer else _key_of_session(request)):
        return key
    if not bearer and request.method == "GET" and _is_page_navigation(request):
        # The workbench asks for a key, and then offers the link again.
        link = urlencode({"link": f"{request.url.path}?{request.url.query}"})
        raise HTTPException(303, NO_KEY, {"Location": f"/#/open?{link}"})
    raise UnauthorizedError(NO_KEY)


async def _find_key(store: Store, secret: str) -> ApiKey | None:
    """A made key is looked up for each request, so that its deletion holds at once everywhere."""
    digest = digest_of(secret)
    if not secret.startswith(api_keys.MADE_KEY_PREFIX):
        return api_keys.configured(store).get(digest)
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(store.threads, api_keys.find, store, digest)


def cookie_name(request: Request) -> str:
    # A browser keeps one set of cookies for all the ports of a host.
    return f"basketry-{request.url.port or 'session'}"


async def _key_of_session(request: Request) -> ApiKey | None:
    if not (cookie := request.cookies.get(cookie_name(request))):
        return None
    is_proven = sessions.is_proof_of(cookie, request.headers.get(_PROOF_HEADER, ""))
    if not (is_proven or _is_same_origin_read(request)):
        return None
    store, loop = request.app.state.store, asyncio.get_running_loop()
    return await loop.run_in_executor(store.threads, sessions.key_of, store, cookie)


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
