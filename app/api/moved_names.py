"""Retries a request if a name that it uses was moved to another record meanwhile.

A request looks a name up and then reads what it stands for. In between, the name can move and its
old target can be deleted. Such a request starts again, so one target answers all of it.
"""

from collections import deque

from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.store import resolved_names
from basketry.errors import NotFoundError


class RetryOnMovedName:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = _RepeatableExchange(scope, receive, send)
        while True:
            with resolved_names.tracked() as resolved:
                try:
                    return await self._app(scope, exchange.receive, exchange.send)
                except NotFoundError:
                    if not (resolved and exchange.is_repeatable):
                        raise
                    store = scope["app"].state.store
                    if not await run_in_threadpool(resolved_names.any_moved, store, resolved):
                        raise
            exchange.rewind()


class _RepeatableExchange:
    """Keeps the request's body, until the answer begins or a file arrives.

    A file is too large to keep. Routes that take one look names up in the transaction that uses
    them, so they need no second try.
    """

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._received: list[Message] = []
        self._to_replay: deque[Message] = deque()
        self._has_answered = False

    @property
    def is_repeatable(self) -> bool:
        return not (self._has_answered or self._scope["state"]["file_bytes"])

    def rewind(self) -> None:
        self._to_replay = deque(self._received)

    async def receive(self) -> Message:
        if self._to_replay:
            return self._to_replay.popleft()
        message = await self._receive()
        if self.is_repeatable:
            self._received.append(message)
        return message

    async def send(self, message: Message) -> None:
        self._has_answered = True
        await self._send(message)
