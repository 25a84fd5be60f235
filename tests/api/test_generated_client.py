"""A client that openapi-python-client makes from the OpenAPI document."""

import io
import subprocess
import sys
from importlib import import_module

from tests.results.readers import DOWNLOADS


def test_a_generated_client_can_upload_page_and_download(service, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(service.client.get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    flags = "--path openapi.json --config config.json --meta none --output-path generated"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *flags.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.syspath_prepend(tmp_path)
    generated, models, types = (import_module(f"generated{m}") for m in ("", ".models", ".types"))

    with generated.Client(service.url, httpx_args={"trust_env": False}) as client:

        def call(operation, *path, **arguments):
            module = import_module(f"generated.api.{operation}")
            return module.sync(*path, client=client, **arguments)

        file = types.File(io.BytesIO(b"tea,jam\ntea,jam,oats\ntea\n"), "baskets.csv")
        body = models.CreateJobFilesBody(file=file, min_count=2, min_confidence=0.5)
        job = call("jobs.create_job", body=body, wait=60)
        assert job.status == "succeeded"

        first = call("results.list_rules", job.id, limit=1, sort=["-confidence"])
        second = call("results.list_rules", job.id, sort=["-confidence"], cursor=first.next_cursor)
        rules = [(rule.antecedent, rule.count) for rule in first.results + second.results]
        assert rules == [(["jam"], 2), (["tea"], 2)]

        for name in DOWNLOADS:
            got = call(f"results.download_{name.replace('.', '_')}", job.id)
            content = got.encode() if isinstance(got, str) else got.payload.read()
            assert content == service.download({"id": job.id}, name)
