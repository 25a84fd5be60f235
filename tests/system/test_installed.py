"""Basketry installed from its wheel, in an environment that has another project's packages."""

import shlex
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from app.launch.children import Child
from app.launch.private_redis import private_redis
from harness.service import EXAMPLES, ROOT, Caller, environment, eventually, free_port
from tests.system.serving import Served
from tests.test_docs import blocks

SERVICE_PACKAGES = ["app", "workers"]


def write_strangers(folder):
    for name in SERVICE_PACKAGES:
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text(f"raise SystemExit('another {name}')")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("wheel"))
    [path] = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    return path


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """The `bin` of a new environment. It borrows the dependencies of this one."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    write_strangers(packages)
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", wheel]
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, *install], check=True)
    # Python does not follow the .pth files of that folder, so the checkout stays out of reach.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """The current folder, also on PYTHONPATH, with an `app` and `workers` of its own."""
    write_strangers(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path


def test_the_wheel_holds_every_source_file_within_one_package(wheel):
    folders = {"basketry": Path()} | dict.fromkeys(SERVICE_PACKAGES, Path("basketry/_service"))
    sources = {
        str(folder / path.relative_to(ROOT))
        for package, folder in folders.items()
        for path in (ROOT / package).rglob("*")
        if path.is_file() and path.parent.name != "__pycache__"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == sources


def test_an_editable_install_only_points_to_the_checkout(tmp_path):
    [path] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["editable"])
    with zipfile.ZipFile(path) as archive:
        [pointer] = [name for name in archive.namelist() if ".dist-info/" not in name]
        assert archive.read(pointer).decode() == str(ROOT)


@pytest.mark.parametrize("name", SERVICE_PACKAGES)
def test_another_projects_package_is_neither_overwritten_nor_shadowed(programs, name):
    command = [programs / "python", "-I", "-c", f"import basketry, {name}"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == f"another {name}\n"


def test_the_readmes_lines_and_command_need_no_redis(programs, elsewhere):
    (elsewhere / "examples").symlink_to(EXAMPLES)
    run = partial(subprocess.check_output, env=environment() | {"PATH": str(programs)}, text=True)
    [lines] = blocks("README.md", "python")
    assert "tomato sauce" in run(["python", "-c", f"{lines}\nprint(rules.to_csv())"])

    [command] = [block for block in blocks("README.md", "sh") if block.startswith("basketry mine")]
    run(shlex.split(command))
    assert '"{tomato sauce}","{pasta}",104,' in (elsewhere / "rules.csv").read_text()


def test_the_service_runs_beside_another_projects_packages(programs, elsewhere):
    with Served(elsewhere, program=[programs / "basketry"]) as served:
        job = served.mine(EXAMPLES / "invoices-march.csv")
        assert served.rows(job, "rules")
        for path in ("/", "/docs", job["links"]["report"]):
            assert served.client.get(path).is_success, path


def test_so_do_an_api_and_a_worker_that_are_started_apart(programs, elsewhere):
    caller = Caller(free_port())
    with ExitStack() as cleanup, caller.client:
        server, url = cleanup.enter_context(private_redis(elsewhere / "data"))
        roles = [
            Child(role, [programs / "basketry", role, *flags], environment(redis_url=url))
            for role, *flags in (["api", f"--port={caller.port}"], ["worker"])
        ]
        for child in (server, *roles):
            child.start()
            cleanup.callback(child.kill)
        eventually(lambda: caller.ready_workers() or not all(role.running for role in roles), 120)
        assert caller.itemsets(caller.mine(["a", "a"])) == {frozenset("a"): 2}


def test_the_image_warms_up_from_the_wheel(programs, elsewhere):
    [line] = [line for line in (ROOT / "Dockerfile").read_text().splitlines() if "--warm" in line]
    _, python, *arguments = shlex.split(line)
    subprocess.run([programs / python, *arguments], env=environment(), check=True)
