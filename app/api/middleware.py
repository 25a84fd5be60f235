"""Middleware for every request: its id, the localhost check, body limits, errors and logging."""

import asyncio
import re
import time

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api import cors, problems
from app.api.access import require_local, route_of
from app.api.polls import answer_poll
from app.api.redirects import relative_location
from app.settings import MIB
from app.store.request_metrics import NOBODY, RequestMetrics
from basketry.errors import StalledError, TooLargeError
from basketry.jobs.description import new_id

MAX_NON_FILE_BYTES = 16 * MIB
# A body has stalled if BASKETRY_STALL_SECONDS pass without this much more of it.
_MIN_PROGRESS_BYTES = 16 * 1024
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_RECORD_IN_PATH = re.compile(r"/v1/(job|dataset)s/([0-9a-f]{32})")
_PROBES = ("/healthz", "/readyz", "/metrics")
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
# As nginx has it, for a request whose client left before the answer.
_CLIENT_LEFT = 499


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await _Exchange(scope, receive, send).run(self._app)
        else:
            await self._app(scope, receive, send)


class _Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._next_message, self._send_message = scope, receive, send
        self._request = Request(scope)
        given = self._request.headers.get("x-request-id", "")
        self._id = given if _REQUEST_ID.fullmatch(given) else new_id()
        self._request.state.request_id = self._id
        self._request.state.route = None
        # The API key, once the request has been authenticated.
        self._request.state.caller = None
        # A route that streams an upload to Redis counts the file's bytes here.
        self._request.state.file_bytes = 0
        self._body_bytes = 0
        self._has_whole_body = False
        self._seconds_without_progress = 0.0
        self._status: int | None = None
        self._location = ""

    async def run(self, app: ASGIApp) -> None:
        started = time.perf_counter()
        try:
            if not self._request.app.state.store.settings.api_keys:
                require_local(self._request)
            answering = await answer_poll(self._request) or app
            await answering(self._scope, self._receive, self._send)
        except ClientDisconnect:
            pass
        except Exception as error:
            # Once a download has begun, only closing the connection can signal the error.
            if self._status:
                raise
            response = await problems.respond(self._request, error)
            await response(self._scope, self._receive, self._send)
        finally:
            # The route's pattern stands for the URL, which can hold item names.
            if (route := route_of(self._request)) not in _PROBES:
                seconds = time.perf_counter() - started
                self._count(route, seconds)
                self._log(route, seconds)

    async def _receive(self) -> Message:
        if self._body_bytes - self._request.state.file_bytes > MAX_NON_FILE_BYTES:
            raise TooLargeError(
                f"Apart from a file, a request may hold {MAX_NON_FILE_BYTES:,} bytes. "
                "Send it in several parts."
            )
        return await (
            self._next_message() if self._has_whole_body else self._receive_with_stall_timeout()
        )

    async def _receive_with_stall_timeout(self) -> Message:
        seconds, started = self._request.app.state.store.settings.stall_seconds, time.monotonic()
        try:
            async with asyncio.timeout(seconds - self._seconds_without_progress):
                message = await self._next_message()
        except TimeoutError:
            raise StalledError(
                f"Less than {_MIN_PROGRESS_BYTES:,} bytes arrived in {seconds:g} s, which is "
                "BASKETRY_STALL_SECONDS. Nothing was kept. Send the request again.",
                limit="BASKETRY_STALL_SECONDS",
            ) from None
        self._seconds_without_progress += time.monotonic() - started
        before = self._body_bytes // _MIN_PROGRESS_BYTES
        self._body_bytes += len(message.get("body", b""))
        if self._body_bytes // _MIN_PROGRESS_BYTES > before:
            self._seconds_without_progress = 0
        self._has_whole_body = not message.get("more_body")
        return message

    async def _send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["X-Request-Id"] = self._id
            headers["X-Content-Type-Options"] = "nosniff"
            headers.update(cors.headers_for(self._request, self._request.state.caller))
            if message["status"] == StalledError.status:
                headers["Connection"] = "close"
            self._status, self._location = message["status"], headers.get("location", "")
            if self._location and 300 <= self._status < 400:
                headers["Location"] = relative_location(self._location, self._scope)
        await self._send_message(message)

    def _count(self, route: str | None, seconds: float) -> None:
        metrics: RequestMetrics = self._request.app.state.request_metrics
        key, method = self._request.state.caller, self._request.method
        metrics.count(
            key.owner if key else NOBODY,
            # Callers must not be able to add series without end.
            method if method in _METHODS else "other",
            route or "none",
            self._status or _CLIENT_LEFT,
            seconds,
        )

    def _log(self, route: str | None, seconds: float) -> None:
        ids = {}
        if match := _RECORD_IN_PATH.match(self._location or self._scope["path"]):
            ids[f"{match[1]}_id"] = match[2]
        logs.info(
            "request",
            request_id=self._id,
            method=self._request.method,
            route=route,
            status=self._status,
            seconds=round(seconds, 4),
            **ids,
        )
