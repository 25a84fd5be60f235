"""What Basketry needs of a Redis server. Each fault is named before any work is accepted."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from redis import AuthenticationError, ResponseError
from redis.exceptions import NoPermissionError

from app.store import Store, keys
from basketry.errors import UnavailableError

_OLDEST_VERSION = 7
# A sample of each group of commands that an ACL can deny, on our own keys and on RQ's.
_COMMANDS = [
    "GET basketry:check",
    "SET basketry:check value",
    "UNLINK basketry:check",
    "HSET basketry:check field value",
    "ZADD basketry:check 0 member",
    "SADD rq:check member",
    "BLPOP rq:check 1",
    f"PUBLISH {keys.ENDINGS_CHANNEL} message",
    f"SUBSCRIBE {keys.ENDINGS_CHANNEL}",
]


def _unfit(fault: str) -> UnavailableError:
    return UnavailableError(f"The Redis at BASKETRY_REDIS_URL {fault}.")


def _denies(commands: Sequence[str]) -> UnavailableError:
    listed = ", ".join(" ".join(command.split()[:2]) for command in commands)
    return _unfit(f'denies {listed}. "Your own Redis" in docs/operations.md has the ACL to give')


# A check that raises is not cached, so a server that has been mended is found to be so.
@cache
def check_server(store: Store) -> None:
    try:
        server = store.redis.info("server")
    except AuthenticationError:
        raise _unfit("refuses the URL's user name or password") from None
    except NoPermissionError:
        raise _denies(["INFO"]) from None
    except ResponseError as error:
        raise _unfit(f"cannot be used: {error}") from None
    # Valkey has its own name for the mode.
    mode = server.get("redis_mode") or server.get("server_mode")
    if mode == "sentinel":
        raise _unfit("is a Sentinel. Give an address that always leads to the primary")
    if mode == "cluster":
        raise _unfit("is part of a cluster. Basketry needs all its keys on one server")
    if int(str(version := server["redis_version"]).partition(".")[0]) < _OLDEST_VERSION:
        raise _unfit(f"is version {version}. Basketry needs {_OLDEST_VERSION} or later, or Valkey")


@cache
def check_permissions(store: Store) -> None:
    """For a primary that has loaded its data."""
    if denied := _denied(store, _COMMANDS):
        raise _denies(denied)
    if not (store.settings.allow_deleted_data_on_disk or allows_rewrites(store)):
        raise _unfit(
            "denies BGREWRITEAOF, so deleted data would stay on its disk. Allow that command or, "
            "if the server's own rewrites will do, set BASKETRY_ALLOW_DELETED_DATA_ON_DISK=true"
        )


def allows_rewrites(store: Store) -> bool:
    return not _denied(store, ["BGREWRITEAOF"])


def _denied(store: Store, commands: Sequence[str]) -> list[str]:
    """Redis checks a command as it is queued in a transaction, so none need be run."""
    connection: Any = store.redis.connection_pool.get_connection()

    def is_denied(command: str) -> bool:
        connection.send_command(*command.split())
        try:
            connection.read_response()
        except ResponseError as error:
            # Any other error, such as a full memory, passes in time.
            return isinstance(error, NoPermissionError) or "unknown command" in str(error)
        return False

    def ask() -> list[str]:
        try:
            return ["MULTI"] if is_denied("MULTI") else list(filter(is_denied, commands))
        finally:
            # This abandons the transaction.
            connection.disconnect()

    try:
        denied: list[str] = connection.retry.call_with_retry(ask, lambda _: None)
    finally:
        store.redis.connection_pool.release(connection)
    return denied
