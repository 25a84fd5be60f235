"""The service's commands: `basketry serve`, `api` and `worker`."""

import os
import sys
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from importlib.abc import MetaPathFinder
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_data_path
from pydantic import ValidationError

from app import logs
from app.launch.children import reuse_freed_memory
from app.launch.serve import WORKER_COMMAND, serve
from app.settings import Settings, is_loopback
from app.store import OUTAGES, Store, server
from basketry.errors import BasketryError, LaunchError

# An open download would otherwise hold up a stop for as long as it lasts.
_SHUTDOWN_SECONDS = 2
# Longer than a proxy's usual 60 s, so that the proxy closes an idle connection first.
_KEEP_ALIVE_SECONDS = 75
_MIN_KEY_LENGTH = 16


def main() -> None:
    flags = vars(_parser().parse_args())
    run = flags.pop("run")
    try:
        settings = _read_settings()
        if "host" in flags and not is_loopback(flags["host"]):
            _require_strong_keys(settings, flags["host"])
        if run is not serve or "redis_url" in settings.model_fields_set:
            _require_durable_redis(settings)
        logs.configure(settings.log_level)
        run(settings, **flags)
    except BasketryError as error:
        sys.exit(f"basketry: {error.detail}")
    except OSError as error:
        sys.exit(f"basketry: {error}")


def _require_strong_keys(settings: Settings, host: str) -> None:
    if min(map(len, settings.api_keys), default=0) < _MIN_KEY_LENGTH:
        raise LaunchError(
            f"Listening on {host!r} lets other machines in, so it needs API keys, each of at least "
            f"{_MIN_KEY_LENGTH} characters. Set BASKETRY_API_KEYS, for example to the output of "
            "`openssl rand -hex 32`."
        )


def _require_durable_redis(settings: Settings) -> None:
    """A Redis that is not up yet is checked when work arrives."""
    store = Store(settings)
    with store.redis, suppress(*OUTAGES):
        server.require_durable(store, server.status(store))


class _OptionalImportBlocker(MetaPathFinder):
    """Hides pandas and SciPy. Arrow and Numba import them if they can, at a cost of 70 MB."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname in ("pandas", "scipy"):
            raise ModuleNotFoundError(name=fullname)


def _run_api(settings: Settings, host: str, port: int) -> None:
    sys.meta_path.insert(0, _OptionalImportBlocker())
    # Imported here, so that the other commands start without the web stack.
    import uvicorn

    from app.api.application import create_app

    reuse_freed_memory()
    uvicorn.run(
        create_app(settings),
        host=host,
        port=port,
        access_log=False,
        log_config=None,
        proxy_headers=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )


def _run_worker(_: Settings) -> None:
    os.execv(WORKER_COMMAND[0], WORKER_COMMAND)


def _read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        messages = (
            f"BASKETRY_{str(failure['loc'][0]).upper()}: "
            + failure["msg"].removeprefix("Value error, ")
            for failure in error.errors()
        )
        raise LaunchError("; ".join(messages)) from error


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="basketry",
        description="Frequent itemsets and association rules, as an HTTP service or one command.",
        epilog="Settings are BASKETRY_* environment variables.",
    )
    parser.add_argument("--version", action="version", version=version("basketry"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, run: Callable[..., None], summary: str) -> ArgumentParser:
        subparser = commands.add_parser(
            name, help=summary, description=summary, formatter_class=ArgumentDefaultsHelpFormatter
        )
        subparser.set_defaults(run=run)
        return subparser

    # Only for the list in the help: basketry/__main__.py runs it, with nothing of the service.
    commands.add_parser("mine", help="Find the rules in a file. It needs no service.")
    everything = add_command(
        "serve", serve, "Run the API, workers and, unless BASKETRY_REDIS_URL is set, a Redis."
    )
    api = add_command("api", _run_api, "Run the API alone, on BASKETRY_REDIS_URL.")
    add_command("worker", _run_worker, "Run one worker, on BASKETRY_REDIS_URL.")
    for with_api in (everything, api):
        with_api.add_argument(
            "--host", default="127.0.0.1", help="any but loopback needs BASKETRY_API_KEYS"
        )
        with_api.add_argument("--port", type=_integer_up_to(65535), default=8000, help="the port")
    everything.add_argument(
        "--workers", type=_integer_up_to(1024), default=1, help="how many long jobs run at once"
    )
    everything.add_argument(
        "--data-dir",
        type=Path,
        default=user_data_path("basketry"),
        help="where the private Redis keeps data sets and results",
    )
    return parser


def _integer_up_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 1 <= int(text) <= most:
            raise ArgumentTypeError(f"must be from 1 to {most}")
        return int(text)

    return number


if __name__ == "__main__":
    main()
