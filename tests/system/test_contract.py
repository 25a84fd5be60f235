"""schemathesis finds no 500, and no response off the OpenAPI document."""

import json
import subprocess
import sys

from harness.service import EXAMPLES

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
# The HTTP server refuses an address past 64 KiB before the API sees it. A quoted byte takes three.
HOOKS = """
import schemathesis

@schemathesis.hook
def filter_case(context, case):
    return 3 * len(repr(case.query).encode()) < 60_000
"""


def test_generated_requests_get_documented_answers(start_service, tmp_path):
    service = start_service(max_job_seconds=2)
    job = service.mine(EXAMPLES / "baskets.csv", min_count=20, min_confidence=0.5)
    # Real ids take the requests past the 404, and a `wait` would only hold the run up.
    ids = f'job_id = "{job["id"]}", dataset_id = "{job["dataset_id"]}"'
    # schemathesis can crash as it makes an invalid body that has a file.
    uploads = '["POST /v1/jobs", "POST /v1/datasets"]'
    (tmp_path / "hooks.py").write_text(HOOKS)
    (tmp_path / "schemathesis.toml").write_text(
        'hooks = "hooks"\n'
        f'[[operations]]\ninclude-name = {uploads}\ngeneration.mode = "positive"\n'
        f'[[operations]]\ninclude-method = ["GET", "POST"]\nparameters = {{ {ids}, wait = 0 }}\n'
    )
    options = {
        "checks": ",".join(CHECKS),
        "phases": "fuzzing",
        "max-examples": 12,
        "seed": 1,
        "suppress-health-check": "all",
        "generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr

    entries = [json.loads(line) for line in service.log().splitlines() if line.startswith("{")]
    assert [entry for entry in entries if entry["level"] == "error"] == []
    assert sum(entry.get("status") == 200 for entry in entries) > 50
