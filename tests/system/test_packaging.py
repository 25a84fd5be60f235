"""What can be checked of the dependencies, the image and the Compose file with no Docker engine."""

import json
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.launch.private_redis import STORAGE_OPTIONS
from harness.service import ROOT

PACKAGES = ["basketry", "app", "workers"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]
DOCKERFILE = [line.partition(" ")[::2] for line in (ROOT / "Dockerfile").read_text().splitlines()]


def instructions(name):
    return [arguments for instruction, arguments in DOCKERFILE if instruction == name]


def test_every_library_that_the_product_imports_is_a_dependency():
    graph = grimp.build_graph(
        *PACKAGES,
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    imported = {module.partition(".")[0] for module in graph.modules}
    libraries = imported - sys.stdlib_module_names - set(PACKAGES)
    distributions = packages_distributions()
    needed = {canonicalize_name(distributions[library][0]) for library in libraries}
    assert needed <= {Requirement(line).name for line in PROJECT["dependencies"]}


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for group in [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]:
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_image_copies_only_what_the_build_context_holds():
    context = (ROOT / ".dockerignore").read_text().split()
    copies = [shlex.split(line) for line in instructions("COPY") if "--from" not in line]
    sources = [source for *sources, _ in copies for source in sources]
    assert {*PACKAGES, "pyproject.toml", "README.md"} <= set(sources)
    assert all((ROOT / source).exists() and f"!{source}" in context for source in sources)


def test_the_image_runs_the_command_as_an_ordinary_user():
    assert int(instructions("USER")[-1]) >= 1000
    assert json.loads(instructions("ENTRYPOINT")[-1]) == ["basketry"]


def test_compose_publishes_only_the_api_on_loopback_and_demands_secrets():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"api": ["127.0.0.1:8000:8000"]}
    assert all(COMPOSE["networks"][name]["internal"] for name in SERVICES["redis"]["networks"])
    variables = SERVICES["api"]["environment"]
    assert "${BASKETRY_API_KEYS:?" in variables["BASKETRY_API_KEYS"]
    assert "${REDIS_PASSWORD:?" in variables["BASKETRY_REDIS_URL"]


def test_the_redis_of_compose_keeps_data_as_the_private_one_does():
    _, *words = SERVICES["redis"]["command"]
    options = dict(zip((word.removeprefix("--") for word in words[::2]), words[1::2], strict=True))
    own = {"requirepass": "${REDIS_PASSWORD:?}", "maxmemory": SERVICES["redis"]["mem_limit"]}
    assert options == STORAGE_OPTIONS | own
    assert SERVICES["redis"]["volumes"] == ["data:/data"]
    for role in (SERVICES["api"], SERVICES["worker"]):
        assert f"data:{role['environment']['BASKETRY_REDIS_FOLDER']}:ro" in role["volumes"]


def test_a_health_check_passes_only_while_its_process_runs(start_service):
    service = start_service(real_commands=True)

    def is_healthy(role):
        *_, script = SERVICES[role]["healthcheck"]["test"]
        command = [sys.executable, "-c", script.replace("8000", str(service.port))]
        return subprocess.run(command, env=service.environment, capture_output=True).returncode == 0

    for role, process in ("worker", service.workers[0]), ("api", service.api):
        assert is_healthy(role)
        process.stop()
        assert not is_healthy(role)
