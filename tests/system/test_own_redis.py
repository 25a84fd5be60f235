"""A Redis that someone else set up: what Basketry needs of it, and what it says when that lacks."""

from contextlib import ExitStack, suppress

import pytest
import redis
from pydantic import ValidationError

from app.launch.children import Child
from app.settings import Settings
from app.store import Store, server
from basketry.errors import UnavailableError
from harness.service import EXAMPLES, Caller, environment, eventually, free_port
from harness.template import ForkedChild
from tests.system.serving import refusal
from tests.test_docs import blocks

[ACL] = blocks("docs/operations.md", "redis")
PASSWORD, ESCAPED_PASSWORD = "a/b?c#d%e@f", "a%2Fb%3Fc%23d%25e@f"


@pytest.fixture
def start_redis(tmp_path):
    """Gives a client with every permission, and the server's address."""
    with ExitStack() as cleanup:

        def start(*flags):
            port, configuration = free_port(), tmp_path / "redis.conf"
            configuration.write_text(f"bind 127.0.0.1\nport {port}\ndir {tmp_path}\nlogfile log\n")
            child = Child("Redis", ["redis-server", configuration, *flags])
            child.start()
            cleanup.callback(child.kill)
            admin = cleanup.enter_context(redis.Redis("127.0.0.1", port))

            def is_up():
                with suppress(redis.ConnectionError):
                    return admin.ping()

            eventually(is_up)
            return admin, f"127.0.0.1:{port}"

        yield start


def with_acl(start_redis, *changes):
    admin, address = start_redis("--appendonly", "yes")
    admin.execute_command(*ACL.replace("PASSWORD", PASSWORD).split(), *changes)
    return admin, f"redis://basketry:{ESCAPED_PASSWORD}@{address}"


def fault(url, **settings):
    store = Store(Settings(redis_url=url, **settings))
    with store.redis, pytest.raises(UnavailableError) as raised:
        server.status(store)
    return raised.value.detail


@pytest.mark.service
def test_jobs_run_and_deleted_data_is_erased_under_the_documented_acl(start_redis, tmp_path):
    admin, url = with_acl(start_redis)
    caller = Caller(free_port())
    variables = environment(redis_url=url, erase_seconds=0.1)
    with ExitStack() as cleanup, caller.client, (tmp_path / "service.log").open("wb") as log:
        for command in (["app.cli", "api", f"--port={caller.port}"], ["workers.main"]):
            child = ForkedChild(command[0], command, variables, log)
            child.start()
            cleanup.callback(child.kill)
        eventually(caller.ready_workers, 120)

        job = caller.mine(EXAMPLES / "baskets.csv", min_count=5, min_confidence=0.5, shards=2)
        assert len(caller.rows(job, "rules")) == job["result"]["rules"] > 0
        assert caller.client.put("/v1/names/shop", json={"id": job["id"]}).is_success
        assert caller.client.get("/metrics").is_success
        assert caller.client.delete("/v1/names/shop").is_success
        assert caller.client.delete(job["links"]["self"]).is_success
        eventually(lambda: not admin.exists("basketry:erasure"))
        eventually(lambda: admin.info("persistence")["aof_rewrites"])
    # Basketry asks where a Redis on its own machine keeps its files, but does without the answer.
    assert {entry["object"] for entry in admin.acl_log()} <= {"config|get"}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("resetchannels", "denies PUBLISH basketry:endings, SUBSCRIBE basketry:endings."),
        ("resetkeys ~basketry:*", "denies SADD rq:check, BLPOP rq:check."),
        ("-@transaction", "denies MULTI."),
        ("-info", "denies INFO."),
        ("-bgrewriteaof", "deleted data would stay"),
        ("resetpass >other", "user name or password"),
    ],
)
def test_a_missing_permission_is_named_and_nothing_is_written(start_redis, change, told):
    admin, url = with_acl(start_redis, *change.split())
    assert told in fault(url)
    assert admin.dbsize() == 0


def test_a_redis_without_rewrites_is_used_only_if_the_operator_accepts_that(start_redis):
    _, address = start_redis("--appendonly", "yes", "--rename-command", "bgrewriteaof", "")
    url = f"redis://{address}"
    assert "BASKETRY_ALLOW_DELETED_DATA_ON_DISK" in refusal("worker", redis_url=url)
    store = Store(Settings(redis_url=url, allow_deleted_data_on_disk=True))
    with store.redis:
        assert server.status(store)["aof_enabled"]


@pytest.mark.parametrize(
    ("flags", "told"),
    [(["--sentinel"], "is a Sentinel"), (["--cluster-enabled", "yes"], "cluster")],
)
def test_a_server_of_another_kind_is_named(start_redis, flags, told):
    # A cluster's bus would be at a port that may be taken, or be past the last.
    bus = ["--cluster-port", str(free_port())] if told == "cluster" else []
    _, address = start_redis(*flags, *bus)
    assert told in fault(f"redis://{address}")


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("redis://:s3c/ret@127.0.0.1:1", "%2F"),
        ("redis://:123/s3c@127.0.0.1:1", "%2F"),
        ("redis://:123#s3c@127.0.0.1:1", "%23"),
        ("redis+sentinel://:s3c@127.0.0.1:1/main", "Sentinel"),
        ("127.0.0.1:1", "redis://"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_showing_its_password(url, told):
    with pytest.raises(ValidationError, match=told) as raised:
        Settings(redis_url=url)
    assert "s3c" not in str(raised.value)
