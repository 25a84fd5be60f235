"""Files that are made while they are sent."""

import asyncio
import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any
from urllib.parse import quote

from fastapi import Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from app.api.heavy import HeavyWork
from basketry.results.exports.streams import Stream, gzipped

STALL_SECONDS = 30
# Up to this size, a download is made in one step and sent with its length.
_MAX_UNSTREAMED_BYTES = 2**18
_ACCEPTS_GZIP = re.compile(r"(?:^|,)\s*gzip\s*(?:,|$|;\s*q=[0.]*[1-9])", re.IGNORECASE)


def download_route_options(media_type: str) -> dict[str, Any]:
    """The arguments of a route that answers with a `Download`.

    Generated clients take a file only as text or as `application/octet-stream`.
    """
    binary = {"schema": {"type": "string", "format": "binary"}}
    content = (
        {media_type: {"schema": {"type": "string"}}}
        if media_type.startswith("text/")
        else {"application/octet-stream": binary, media_type: binary}
    )
    return {
        "response_class": Response,
        "responses": {200: {"description": "The file.", "content": content}},
    }


def content_disposition(disposition: str, name: str) -> str:
    """As RFC 6266 has it. curl reads only `filename`, which keeps the ASCII words of the name."""
    plain = "-".join(word for word in name.split("-") if word.isascii())
    header = f'{disposition}; filename="{plain}"'
    return header if plain == name else f"{header}; filename*=UTF-8''{quote(name)}"


class Download(Response):
    """Each part is a step of heavy work, so a slow client holds no thread.

    An error that `write` raises before its first bytes is answered as a problem document.
    """

    def __init__(
        self,
        heavy: HeavyWork,
        write: Callable[[], Stream],
        file_name: str,
        media_type: str,
        *,
        is_compressed: bool = False,
        is_small: bool = False,
    ) -> None:
        self._heavy, self._write, self._is_small = heavy, write, is_small
        self._parts: Stream = iter(())
        self.status_code, self.media_type, self.background = 200, media_type, None
        disposition = content_disposition("attachment", file_name)
        self.init_headers({"Content-Disposition": disposition, "Vary": "Accept-Encoding"})
        accepted = heavy.request.headers.get("Accept-Encoding", "")
        if not is_compressed and _ACCEPTS_GZIP.search(accepted):
            self.headers["Content-Encoding"] = "gzip"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        heavy = self._heavy
        # Download slots bound memory. A small download uses little, so it needs no slot.
        slot = nullcontext() if self._is_small else heavy.capacity.downloads.acquire(heavy.owner)
        async with heavy.until_disconnect(), slot:
            try:
                start = await heavy.step(self._first_bytes, heavy.capacity.writing)
                if is_complete := len(start) <= _MAX_UNSTREAMED_BYTES:
                    self.headers["Content-Length"] = str(len(start))
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
                if not is_complete and heavy.request.method != "HEAD":
                    await self._stream(start, send)
            finally:
                self._parts = iter(())  # Frees a sort's memory and temporary file at once.
        await send({"type": "http.response.body", "body": start if is_complete else b""})

    def _first_bytes(self) -> bytes | memoryview:
        self._parts = self._write()
        if "Content-Encoding" in self.headers:
            self._parts = gzipped(self._parts)
        start = []
        for part in self._parts:
            start.append(part)
            if sum(map(len, start)) > _MAX_UNSTREAMED_BYTES:
                break
        return start[0] if len(start) == 1 else b"".join(start)

    async def _stream(self, part: bytes | memoryview | None, send: Send) -> None:
        """Sends each part while the next is made."""
        heavy, loop, has_started = self._heavy, asyncio.get_running_loop(), asyncio.Event()

        def make_next() -> bytes | memoryview | None:
            loop.call_soon_threadsafe(has_started.set)
            return next(self._parts, None)

        async def send_meanwhile(body: bytes | memoryview) -> None:
            # uvloop holds the GIL while it writes, which would keep the thread from starting.
            await has_started.wait()
            has_started.clear()
            await send({"type": "http.response.body", "body": body, "more_body": True})

        while part is not None:
            sending = asyncio.ensure_future(send_meanwhile(part))
            try:
                part = await heavy.step(make_next, heavy.capacity.writing)
                while not sending.done():
                    _, stalled = await asyncio.wait([sending], timeout=STALL_SECONDS)
                    if (
                        stalled
                        and not self._is_small
                        and heavy.capacity.downloads.has_waiters_for(heavy.owner)
                    ):
                        raise ClientDisconnect
                sending.result()
            finally:
                sending.cancel()
