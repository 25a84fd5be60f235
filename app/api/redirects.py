"""Redirects that work behind a proxy, whose scheme, host and path prefix the API cannot know."""

from urllib.parse import urlsplit

from starlette.types import Scope


def relative_location(location: str, scope: Scope) -> str:
    """An address in this service, as a reference that is relative to the request's own."""
    depth = scope["raw_path"].count(b"/") - 1
    target = urlsplit(location)._replace(scheme="", netloc="").geturl()
    return ("../" * depth or "./") + target.removeprefix("/")
