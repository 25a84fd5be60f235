"""scripts/setup, with stand-ins for the programs that would download something."""

import shutil
import subprocess
import sys

import pytest

from harness.service import ROOT

# It answers the version check as that version would, and makes an environment that holds itself.
PYTHON = """#!/bin/sh
case $1$2 in
-c*) exec {real} -c "import sys, sysconfig; sys.version_info = {version}; $2" ;;
-mvenv) mkdir -p .venv/bin; cp "$0" .venv/bin/python; cp "$0" .venv/bin/pip ;;
esac
"""
MICROMAMBA = """#!/bin/sh
mkdir -p .venv/redis/bin
for name in server cli check-aof; do cp "$0" .venv/redis/bin/redis-$name; done
"""


@pytest.fixture
def set_up(tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("cat", "cksum", "cp", "dirname", "ln", "mkdir", "tee"):
        (programs / name).symlink_to(shutil.which(name))
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)

    def run(**versions):
        texts = {
            name.replace("_", "."): PYTHON.format(real=sys.executable, version=version)
            for name, version in versions.items()
        }
        for name, text in (texts | {"micromamba": MICROMAMBA}).items():
            (programs / name).write_text(text)
            (programs / name).chmod(0o700)
        command = [tmp_path / "scripts/setup", "dev"]
        return subprocess.run(command, env={"PATH": str(programs)}, capture_output=True, text=True)

    return run


def test_it_passes_over_a_python_without_wheels_and_links_redis(set_up, tmp_path):
    ended = set_up(python3=(3, 15), python3_12=(3, 12))
    assert ended.returncode == 0, ended.stderr
    assert "(3, 12)" in (tmp_path / ".venv/bin/python").read_text()
    linked = {path.name for path in tmp_path.glob(".venv/bin/redis-*") if path.exists()}
    assert linked == {"redis-server", "redis-cli", "redis-check-aof"}


@pytest.mark.parametrize("version", [(3, 10), (3, 15)])
def test_it_names_the_pythons_that_work(set_up, version):
    ended = set_up(python3=version)
    assert ended.returncode == 1
    assert "3.11 to 3.14" in ended.stderr
