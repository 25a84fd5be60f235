"""Starts Redis, the API and the workers, restarts any that dies, and stops them in order."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from pathlib import Path
from typing import TextIO

from app.launch import data_folder
from app.launch.children import Child, python_module, stop_all
from app.launch.private_redis import private_redis
from app.settings import Settings
from app.store import Store, erasure, suppress_redis_errors
from basketry.errors import LaunchError

WORKER_COMMAND = python_module("workers.main")

_POLL_SECONDS = 0.05
_RESTART_SECONDS = 0.5

_WELCOME = """
Basketry is ready at {url}, and Ctrl-C stops it. The API's docs are at {url}/docs. Try:

  printf 'tea,jam\\ntea,jam,oat\\ntea\\n' | curl {key}-F file=@- -F min_confidence=0.5 \
'{url}/v1/jobs?wait=30'
"""


def serve(settings: Settings, host: str, port: int, workers: int, data_dir: Path) -> None:
    """Run the whole service until a signal asks it to stop."""
    stopping = _catch_stop_signals()
    local_host = _check_address(host, port)
    environment = dict(os.environ)
    servers: list[Child] = []
    with ExitStack() as cleanup:
        if "redis_url" not in settings.model_fields_set:
            server, url = cleanup.enter_context(private_redis(data_dir))
            environment["BASKETRY_REDIS_URL"] = url
            _print(f"Starting Basketry, with its data in {data_dir}")
            servers = _start(cleanup, [server])
            cleanup.callback(_erase_deleted_data, settings.model_copy(update={"redis_url": url}))
        # They stop in the reverse order, so that the workers can hand their jobs back to Redis.
        api = python_module("app.cli", "api", f"--host={host}", f"--port={port}")
        roles = [Child("The API", api, environment)]
        roles += [Child("A worker", WORKER_COMMAND, environment) for _ in range(workers)]
        _start(cleanup, roles)

        while not stopping() and not _is_ready(local_host, port):
            if failed := next((child for child in servers + roles if not child.running), None):
                advice = data_folder.startup_advice(data_dir) if failed in servers else "See above."
                raise LaunchError(f"{_describe_exit(failed)} while starting. {advice}")
            time.sleep(_POLL_SECONDS)
        if not stopping():
            _print_welcome(local_host, port, needs_key=bool(settings.api_keys))
        while not stopping():
            _restart_exited(servers + roles)
            time.sleep(_RESTART_SECONDS)


def _start(cleanup: ExitStack, children: list[Child]) -> list[Child]:
    for child in children:
        child.start()
    cleanup.callback(stop_all, children)
    return children


def _erase_deleted_data(settings: Settings) -> None:
    store = Store(settings)
    with store.redis, suppress_redis_errors():
        erasure.erase_now(store)


def _catch_stop_signals() -> Callable[[], bool]:
    caught = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a closed terminal is no reason to stop.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: caught.append(number))
    return lambda: bool(caught)


def _check_address(host: str, port: int) -> str:
    """Check that the API can listen there, and give the address that this machine reaches it at."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise LaunchError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from error
    if ip_address(address[0]).is_unspecified:
        return "::1" if family == socket.AF_INET6 else "127.0.0.1"
    return host


def _is_ready(host: str, port: int) -> bool:
    with closing(HTTPConnection(host, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def _restart_exited(children: Sequence[Child]) -> None:
    for child in children:
        if not child.running:
            _print(f"{_describe_exit(child)}; starting it again")
            child.start()


def _describe_exit(child: Child) -> str:
    code = child.process.returncode
    how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
    return f"{child.name} {how}"


def _print_welcome(host: str, port: int, *, needs_key: bool) -> None:
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    key = '-H "Authorization: Bearer $KEY" ' if needs_key else ""
    _print(_WELCOME.format(url=url, key=key), sys.stdout)


def _print(message: str, output: TextIO = sys.stderr) -> None:
    # The output may go to a disk that is full.
    with suppress(OSError):
        print(message, file=output, flush=True)
