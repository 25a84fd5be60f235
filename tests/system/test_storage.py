"""What reaches the disk, what leaves it, and what happens when it or Redis fails."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from harness.service import eventually, free_port
from tests.api.common import TEA, delete_everything, problem
from tests.system.faults import RedisPair, can_mount, fill, small_disk
from tests.system.serving import Served, refusal


@pytest.fixture
def disk(tmp_path):
    if not can_mount():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "this user cannot mount a tmpfs. Run scripts/test on Linux, where "
            "`unshare --map-root-user --mount true` is allowed"
        )
    with small_disk(tmp_path / "disk", mebibytes=48) as path:
        yield path


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


def test_a_filling_disk_refuses_work_and_keeps_what_was_accepted(tmp_path, disk):
    dice, jobs, asked = random.Random(1), [], {"top_k": 5, "layout": "baskets"}
    file = "".join(f"{dice.randrange(9)} {dice.randrange(9, 30_000)}\n" for _ in range(200_000))
    data = disk / "data"
    data.mkdir(mode=0o700)
    with Served(tmp_path, data=data, redis_folder=data) as served:
        first = served.mine(TEA, min_count=2)
        while (response := served.submit(file, **asked)).is_success and len(jobs) < 50:
            jobs.append(response.json())
        assert "disk" in problem(response, 507, "storage_full")
        assert "starting it again" not in served.log()
        assert [len(served.itemsets(job)) for job in jobs] == [5] * len(jobs)

        # Another program takes the rest, and Redis exits at its next write.
        # It goes on taking, since a rewrite that ends makes room again.
        eventually(lambda: "Redis exited" in served.log() or not fill(disk))
        eventually(served.ready_workers)
        problem(served.submit(TEA), 507, "storage_full")
        served.supervisor.stop()
        filler = fill(disk)
        served.start()
        assert len(served.itemsets(first)) == 5
        assert served.client.get("/v1/jobs").json()["total"] == len(jobs) + 1
        delete_everything(served)
        # Only a little is freed: with room to spare, a rewrite would wait for `erase_seconds`.
        filler_bytes = filler.stat().st_size - 8 * 2**20
        os.truncate(filler, filler_bytes)
        eventually(lambda: shutil.disk_usage(disk).used - filler_bytes < 10 * 2**20)
        filler.unlink()
        assert len(served.itemsets(served.mine(file, **asked))) == 5


def test_deleted_data_leaves_the_disk_while_the_service_runs(start_service):
    service = start_service(erase_seconds=1)
    service.mine("gone,tea\ngone\n")
    assert files_holding(service.folder / "data", "gone")
    delete_everything(service)
    service.mine("kept,tea\nkept\n")

    def erased():
        rewriting = service.redis.info()["aof_rewrite_in_progress"]
        try:
            return not rewriting and not files_holding(service.folder / "data", "gone")
        except FileNotFoundError:
            return False

    eventually(erased)
    assert files_holding(service.folder / "data", "kept")


def test_a_stop_leaves_private_portable_files_without_deleted_data(tmp_path):
    (tmp_path / "data").mkdir(mode=0o755)
    (tmp_path / "data/redis.log").touch(mode=0o644)
    with Served(tmp_path) as served:
        with redis.Redis(unix_socket_path=str((served.data / "basketry.sock").resolve())) as server:
            assert server.config_get("appendfsync") == {"appendfsync": "always"}
        served.mine("gone,tea\ngone\n")
        delete_everything(served)
        served.mine("kept,tea\nkept\n")
    assert files_holding(served.data, "gone") == []
    [base] = files_holding(served.data, "kept")
    # Plain commands, and no snapshot in one server's own format.
    assert (served.data / "appendonlydir" / base).read_bytes().startswith(b"*")
    assert [path.name for path in served.data.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_snapshot_that_the_server_cannot_load_names_the_one_that_can(tmp_path):
    (tmp_path / "appendonly.aof").write_bytes(b"REDIS0099\xfa\x09redis-ver\x0699.1.0\xfa")
    assert "Redis 99.1.0" in refusal("serve", "--port", free_port(), "--data-dir", tmp_path)


@pytest.mark.parametrize(
    ("setting", "value"), [("appendonly", "no"), ("maxmemory-policy", "allkeys-lru")]
)
def test_a_redis_that_would_lose_data_is_refused(start_service, setting, value):
    service = start_service(workers=0)
    service.redis.config_set(setting, value)
    for command in (["api", "--port", free_port()], ["worker"], ["serve", "--port", free_port()]):
        said = refusal(*command, redis_url=service.redis_url)
        assert setting in said
        assert "BASKETRY_ALLOW_DATA_LOSS" in said
    assert setting in problem(service.submit(TEA), 503, "unavailable")

    service.api.kill()
    service.environment["BASKETRY_ALLOW_DATA_LOSS"] = "true"
    service.api.start()
    service.wait_until_ready()
    assert service.submit(TEA, wait=0).status_code == 202


def test_work_goes_on_after_a_failover(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    with (
        RedisPair(folder, [free_port(), free_port()]) as pair,
        Served(folder, redis_url=pair.url) as served,
        ThreadPoolExecutor(6) as callers,
    ):
        # Several at once, so that the API has several connections to the old primary.
        before = list(callers.map(lambda _: served.mine(TEA, min_count=2), range(6)))
        pair.fail_over()
        assert served.client.delete(before.pop()["links"]["self"]).status_code == 204
        after = list(callers.map(lambda _: served.mine(TEA, min_count=2), range(6)))
        assert [len(served.itemsets(job)) for job in before + after] == [5] * 11
        assert served.ready_workers() == 1
