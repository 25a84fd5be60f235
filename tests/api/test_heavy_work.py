"""No caller can take all of the API, and work ends when its client leaves."""

import asyncio
import itertools
import socket
import threading
import time
from contextlib import ExitStack, closing

import pytest
from fastapi import FastAPI, Request
from starlette.requests import ClientDisconnect

from app.api import downloads
from app.api.downloads import Download
from app.api.heavy import DOWNLOADS_PER_KEY, REQUESTS_PER_KEY, THREADS_PER_KEY, HeavyWork
from basketry.cancellation import stop_if_abandoned
from basketry.errors import QueueFullError
from harness.service import Caller, eventually

ABANDONED = 32


class Client:
    """One request, whose client stays until it is told to leave."""

    def __init__(self, app, owner):
        self.gone = asyncio.Event()
        request = Request(
            {"type": "http", "method": "GET", "app": app, "headers": []}, self._receive
        )
        self.heavy = HeavyWork(request, owner)

    async def _receive(self):
        await self.gone.wait()
        return {"type": "http.disconnect"}


def test_one_key_takes_only_its_share_and_its_work_ends_when_it_leaves():
    started, running = [], threading.Semaphore(0)

    def endless():
        started.append(threading.get_ident())
        running.release()
        while True:
            stop_if_abandoned()
            time.sleep(0.001)

    async def scenario():
        app = FastAPI()
        greedy = [Client(app, "greedy") for _ in range(REQUESTS_PER_KEY)]
        requests = [asyncio.create_task(client.heavy.run(endless)) for client in greedy]
        for _ in range(THREADS_PER_KEY):
            await asyncio.to_thread(running.acquire)
        assert await Client(app, "modest").heavy.run(lambda: "served") == "served"
        with pytest.raises(QueueFullError):
            await Client(app, "greedy").heavy.run(endless)

        for client in greedy:
            client.gone.set()
        ends = await asyncio.gather(*requests, return_exceptions=True)
        assert {type(end) for end in ends} == {ClientDisconnect}
        assert len(started) == THREADS_PER_KEY
        assert await Client(app, "greedy").heavy.run(lambda: "served") == "served"

    asyncio.run(asyncio.wait_for(scenario(), 60))


def test_abandoned_work_that_cannot_stop_does_not_block_a_page():
    running, may_end = threading.Semaphore(0), threading.Event()

    def one_long_call():
        running.release()
        assert may_end.wait(60)

    async def scenario():
        app = FastAPI()
        clients = [Client(app, "key") for _ in range(2 * THREADS_PER_KEY)]
        requests = [asyncio.create_task(client.heavy.run(one_long_call)) for client in clients]
        try:
            for client in clients:
                assert await asyncio.to_thread(running.acquire, timeout=10)
                client.gone.set()
            assert await Client(app, "key").heavy.run(lambda: "served") == "served"
        finally:
            may_end.set()
        ends = await asyncio.gather(*requests, return_exceptions=True)
        assert {type(end) for end in ends} == {ClientDisconnect}

    asyncio.run(asyncio.wait_for(scenario(), 30))


def test_a_page_does_not_wait_for_the_same_keys_downloads():
    page_served = threading.Event()

    def slow_sort():
        assert page_served.wait(60)
        yield b"tea"

    async def take(_):
        pass

    async def scenario():
        app = FastAPI()
        files = [Download(Client(app, "key").heavy, slow_sort, "a", "text/plain") for _ in range(9)]
        sending = asyncio.gather(*(file({}, None, take) for file in files))
        await asyncio.sleep(0)
        await Client(app, "key").heavy.run(page_served.set)
        await sending

    asyncio.run(asyncio.wait_for(scenario(), 60))


def test_a_stalled_download_gives_up_its_place_only_to_one_that_waits(monkeypatch):
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.01)
    sent = []

    async def stall(message):
        if message["type"] == "http.response.body":
            await asyncio.Event().wait()

    async def take(message):
        sent.append(message.get("body"))

    async def scenario():
        app = FastAPI()

        def download(parts, send, **size):
            response = Download(Client(app, "key").heavy, lambda: parts, "a", "text/plain", **size)
            return asyncio.create_task(response({}, None, send))

        stalled = [
            download(itertools.repeat(bytes(2**19)), stall) for _ in range(DOWNLOADS_PER_KEY)
        ]
        await asyncio.wait(stalled, timeout=0.2)
        await download(iter([b"jam"]), take, is_small=True)
        assert not any(task.done() for task in stalled)
        await download(iter([b"tea"]), take)
        assert sent[-1] == b"tea"
        ends = [type(task.exception()) for task in stalled if task.done()]
        assert set(ends) == {ClientDisconnect}

    asyncio.run(asyncio.wait_for(scenario(), 60))


def test_abandoned_sorts_do_not_run_and_another_key_is_served_meanwhile(start_service):
    keys = "a" * 32, "b" * 32
    service = start_service(api_keys=",".join(keys))
    other = Caller(service.port, keys[1])
    large = service.mine(["abcdefghijkl", "a"], min_count=1, min_confidence=0)
    small = other.mine(["ab"], min_count=1)
    path = f"/v1/jobs/{large['id']}/rules.csv?sort=-lift"

    def reads():
        return service.redis.info("commandstats")["cmdstat_hmget"]["calls"]

    def request():
        connection = socket.create_connection(("127.0.0.1", service.port), timeout=60)
        head = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {keys[0]}\r\n\r\n"
        connection.sendall(head.encode())
        return connection

    def ended():
        return service.log().count("/rules.csv")

    before = reads()
    service.client.get(path).raise_for_status()
    of_one, before = reads() - before, reads()
    # Unread downloads hold all of the key's places until the API has seen the others leave.
    # A place freed sooner would rightly go to a request whose client still seems to be there.
    with ExitStack() as holding, closing(other.client):
        for _ in range(DOWNLOADS_PER_KEY):
            assert b" 200 " in holding.enter_context(request()).recv(100)
        with ExitStack() as waiting:
            for _ in range(ABANDONED):
                waiting.enter_context(request())
            assert len(other.itemsets(small)) == 3
        eventually(lambda: ended() == 1 + ABANDONED)
    eventually(lambda: ended() == 1 + ABANDONED + DOWNLOADS_PER_KEY)
    assert service.log().count('"status": null') == ABANDONED
    assert reads() - before < (DOWNLOADS_PER_KEY + 1) * of_one
    assert "Traceback" not in service.log()
