"""The API and workers as they run on separate hosts: they share a Redis URL and nothing else."""

from contextlib import ExitStack, chdir

import pytest

from app.launch.children import Child, python_module
from basketry.kernels import cache
from harness.service import EXAMPLES, Caller, environment, eventually, free_port
from tests.system.certificates import self_signed

# The one folder that they do have in common, which spares them the compiling.
KERNELS = cache.ROOT
PARAMETERS = {"min_count": 2, "min_confidence": 0.5}


def redis_with_tls(folder):
    (certificate, key), port = self_signed(folder), free_port()
    options = (
        f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no --requirepass s3cret"
    )
    files = ["--dir", folder, "--tls-cert-file", certificate, "--tls-key-file", key]
    url = f"rediss://:s3cret@127.0.0.1:{port}?ssl_ca_certs={certificate}"
    return Child("Redis", ["redis-server", *options.split(), "--appendonly", "yes", *files]), url


@pytest.mark.needs("openssl")
def test_an_api_and_two_workers_share_only_a_redis_with_password_and_tls(service, tmp_path):
    server, url = redis_with_tls(tmp_path)
    caller = Caller(free_port())
    roles = {"api": ["api", f"--port={caller.port}"], "first": ["worker"], "second": ["worker"]}
    with ExitStack() as cleanup, caller.client:
        server.start()
        cleanup.callback(server.kill)
        for name, arguments in roles.items():
            home = tmp_path / name
            home.mkdir()
            folders = {"HOME": home, "TMPDIR": home, "NUMBA_CACHE_DIR": KERNELS}
            variables = environment(redis_url=url) | {k: str(v) for k, v in folders.items()}
            log = cleanup.enter_context((home / "log").open("wb"))
            child = Child(name, python_module("app.cli", *arguments), variables, log)
            with chdir(home):
                child.start()
            cleanup.callback(child.kill)
        eventually(lambda: caller.ready_workers() == 2, 120)

        job = caller.mine(EXAMPLES / "baskets.csv", shards=16, **PARAMETERS)
        unsplit = service.mine(EXAMPLES / "baskets.csv", **PARAMETERS)
        for name in ("itemsets.csv", "rules.csv"):
            assert caller.download(job, name) == service.download(unsplit, name)

    logs = {name: (tmp_path / name / "log").read_text() for name in roles}
    assert all(job["id"] in logs[name] for name in ("first", "second"))
    assert not any("s3cret" in log for log in logs.values())
