"""Cross-origin requests, which a public key allows to the pages of its origins."""

from contextlib import suppress

from fastapi import Request
from pydantic import HttpUrl, ValidationError

from app.store.api_keys import ApiKey

PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-None-Match",
    "Access-Control-Max-Age": "7200",
    "Vary": "Origin",
}


def as_origin(text: str) -> str:
    """As a browser writes it: in lower case and ASCII, with no default port or final slash."""
    with suppress(ValidationError):
        url = HttpUrl(text)
        has_more = url.username or url.password or url.query or url.fragment or url.path != "/"
        if not has_more and "*" not in text:
            return str(url).rstrip("/?#")
    raise ValueError("write one site's scheme, host and perhaps port, as in https://shop.example")


def headers_for(request: Request, key: ApiKey | None) -> dict[str, str]:
    """For every answer to this key, since a page must be able to read a problem too."""
    if not (key and key.is_public and (origin := request.headers.get("origin")) in key.origins):
        return {}
    return {
        "Access-Control-Allow-Origin": str(origin),
        "Access-Control-Expose-Headers": "ETag, Retry-After",
    }
