import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from itertools import chain
from pathlib import Path

import psutil
import pytest

from app.launch.private_redis import private_redis
from harness.service import ROOT, eventually, free_port
from tests.system.serving import Served, is_alive, refusal

BASKETS = ["ab", "ab", "a"]
ITEMSETS = {frozenset("a"): 3, frozenset("b"): 2, frozenset("ab"): 2}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    # Too deep for a socket's path, and started beside a package that has the same name as ours.
    folder = tmp_path_factory.mktemp("serve") / ("long name " * 12)
    (folder / "app").mkdir(parents=True)
    (folder / "app" / "__init__.py").write_text("raise SystemExit('the wrong app')")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        served = Served(folder)
        with served:
            patch.undo()
            yield served


@pytest.mark.needs("curl")
def test_prints_the_docs_address_and_a_curl_line_that_works(served):
    assert f"{served.url}/docs" in served.log()
    [line] = [line for line in served.log().splitlines() if "curl" in line]
    job = json.loads(subprocess.check_output(line, shell=True, stderr=subprocess.DEVNULL))
    assert served.rules(job)[frozenset(["jam"]), frozenset(["tea"])]["confidence"] == 1


def test_only_its_owner_can_reach_the_data_and_only_loopback_the_api(served):
    socket_folder = (served.data / "basketry.sock").resolve().parent
    assert [folder.stat().st_mode & 0o077 for folder in (served.data, socket_folder)] == [0, 0]
    listening = [
        tuple(connection.laddr)
        for process in chain(*served.processes().values())
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    ]
    assert listening == [("127.0.0.1", served.port)]


def test_refuses_a_folder_in_use(served):
    assert "is in use" in refusal("serve", "--port", free_port(), "--data-dir", served.data)
    assert served.itemsets(served.mine(BASKETS)) == ITEMSETS


def test_restarts_dead_children(served):
    earlier = served.mine(BASKETS)
    roles = served.processes()
    for role in ("api", "worker", "redis"):
        roles[role][0].kill()
    eventually(served.ready_workers)
    assert served.itemsets(served.mine(BASKETS)) == served.itemsets(earlier) == ITEMSETS
    assert "Redis was killed by signal 9" in served.log()


def test_the_documented_backup_is_private_and_restores(served, tmp_path):
    job = served.mine(BASKETS)
    (tmp_path / "DATA_DIR").symlink_to(served.data)
    page = (ROOT / "docs/operations.md").read_text()
    back_up, restore = re.findall(r"^.*backup\.rdb.*", page, re.MULTILINE)
    subprocess.run(f"umask 022; {back_up} && {restore}", shell=True, cwd=tmp_path, check=True)
    assert (tmp_path / "backup.rdb").stat().st_mode & 0o077 == 0
    with Served(tmp_path, data=tmp_path / "restored") as restored:
        assert restored.itemsets(job) == ITEMSETS


def test_any_way_of_stopping_ends_every_process_and_keeps_the_results(tmp_path):
    jobs = []
    with Served(tmp_path, "--workers=2") as served:
        socket_folders = []
        for number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
            if jobs:
                served.start()
            jobs.append(served.mine(BASKETS))
            assert [served.itemsets(job) for job in jobs] == [ITEMSETS] * len(jobs)
            assert "Compiling" not in served.log() or len(jobs) == 1
            roles = served.processes()
            assert len(roles["worker"]) == 2
            socket_folders.append((served.data / "basketry.sock").resolve().parent)

            # Ctrl-C goes to the whole process group.
            os.killpg(served.supervisor.pid, number)
            status = served.supervisor.process.wait(30)
            assert status == (-number if number == signal.SIGKILL else 0)
            eventually(lambda roles=roles: not any(map(is_alive, chain(*roles.values()))))
            assert "Traceback" not in served.log()
    assert not any(folder.exists() for folder in socket_folders)


def test_a_copy_of_a_folder_leaves_the_originals_socket_alone(tmp_path):
    with private_redis(tmp_path / "original") as (_, url):
        (used := Path(url.removeprefix("unix://"))).touch()
        shutil.copytree(tmp_path / "original", tmp_path / "copy", symlinks=True)
        with private_redis(tmp_path / "copy") as (_, other_url):
            assert other_url != url
        assert used.exists()


def test_uses_a_given_redis_in_place_of_its_own(service, tmp_path):
    # Another database, so that its worker takes none of the shared service's jobs.
    with Served(tmp_path, redis_url=f"{service.redis_url}?db=1") as served:
        assert served.itemsets(served.mine(BASKETS)) == ITEMSETS
        assert served.processes()["redis"] == []
    assert not served.data.exists()


@pytest.mark.parametrize("keys", ["", "k", "a-key-that-is-long-enough,k"])
@pytest.mark.parametrize("command", ["serve", "api"])
def test_refuses_to_listen_beyond_loopback_without_strong_keys(command, keys):
    # An address for documentation, which no machine has.
    assert "BASKETRY_API_KEYS" in refusal(command, "--host", "192.0.2.1", api_keys=keys)


def test_a_child_ends_with_a_killed_parent_where_the_kernel_does_not_see_to_it():
    script = """
import sys
from app.launch.children import Child
sys.platform = "darwin"
(child := Child("sleeper", ["sleep", "60"])).start()
print(child.pid, flush=True)
child.process.wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        [watcher] = child.children()
        parent.kill()
    eventually(lambda: not is_alive(child) and not is_alive(watcher))


def test_refuses_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in refusal("serve", "--port", port, "--data-dir", tmp_path)


def test_says_how_to_install_redis(tmp_path):
    (tmp_path / "apt-get").touch(mode=0o700)
    flags = ["--port", free_port(), "--data-dir", tmp_path]
    said = refusal("serve", *flags, variables={"PATH": str(tmp_path)})
    assert "sudo apt-get install redis-server" in said


def test_points_to_the_log_of_a_redis_that_cannot_start(tmp_path):
    (tmp_path / "appendonly.aof").write_text("not a Redis file\n")
    assert "redis.log" in refusal("serve", "--port", free_port(), "--data-dir", tmp_path)
    assert "appendonly" in (tmp_path / "redis.log").read_text()


def test_names_a_bad_setting():
    assert "BASKETRY_MAX_ITEMSETS" in refusal("worker", max_itemsets="many")
