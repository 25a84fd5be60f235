"""Starts Redis, the API and the workers, restarts any that dies, and stops them in order."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from pathlib import Path

from app.domain.errors import LaunchError
from app.launch.children import Child, python_module, stop_all
from app.launch.private_redis import private_redis
from app.settings import Settings

WORKER_COMMAND = python_module("workers.main")

_POLL_SECONDS = 0.05
_RESTART_SECONDS = 0.5

_WELCOME = """
Basketry is ready. The docs are at {url}/docs and Ctrl-C stops it. Try:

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
            server, environment["BASKETRY_REDIS_URL"] = cleanup.enter_context(
                private_redis(data_dir)
            )
            _say(f"Starting Basketry, with its data in {data_dir}")
            servers.append(server)
        api = python_module("app.cli", "api", f"--host={host}", f"--port={port}")
        roles = [Child("The API", api, environment)]
        roles += [Child("A worker", WORKER_COMMAND, environment) for _ in range(workers)]
        # Redis stops last, so that the workers can hand their jobs back.
        for group in (servers, roles):
            for child in group:
                child.start()
            cleanup.callback(stop_all, group)

        while not stopping() and not _is_ready(local_host, port):
            if failed := next((child for child in servers + roles if not child.running), None):
                log = data_dir / "redis.log" if failed in servers else "the lines above"
                raise LaunchError(f"{_ending(failed)} while starting. See {log}.")
            time.sleep(_POLL_SECONDS)
        if not stopping():
            _welcome(local_host, port, needs_key=bool(settings.api_keys))
        while not stopping():
            _restart_the_dead(servers + roles)
            time.sleep(_RESTART_SECONDS)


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


def _restart_the_dead(children: Sequence[Child]) -> None:
    for child in children:
        if not child.running:
            _say(f"{_ending(child)}; starting it again")
            child.start()


def _ending(child: Child) -> str:
    code = child.process.returncode
    how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
    return f"{child.name} {how}"


def _welcome(host: str, port: int, *, needs_key: bool) -> None:
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    key = '-H "Authorization: Bearer $KEY" ' if needs_key else ""
    print(_WELCOME.format(url=url, key=key), flush=True)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
