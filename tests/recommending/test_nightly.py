import os
import shutil
import subprocess

import pytest

from harness.service import EXAMPLES
from tests.test_docs import run_page


@pytest.mark.skipif(not (shutil.which("jq") or os.environ.get("CI")), reason="no jq is on PATH")
def test_the_nightly_script_switches_only_when_all_is_well(start_service, tmp_path):
    service = start_service()
    shown = run_page("docs/recommending.md", service, tmp_path)
    named = service.client.get("/v1/names").json()["results"]
    shop = service.get({"id": "shop"})
    assert shop["dataset_id"] == named[0]["id"]
    assert f"serves {shop['result']['transactions']} baskets" in shown

    # A week in which only new items were sold, so that the trial finds none of them.
    header = (EXAMPLES / "invoices-april.csv").read_text().partition("\n")[0]
    lines = [f"50000,2026-06-01,High Street,N{item},new {item},1,1.00" for item in (1, 2)]
    (tmp_path / "june.csv").write_text("\n".join([header, *lines]))
    variables = os.environ | {"BASKETRY": service.url, "no_proxy": "127.0.0.1"}
    for file, cause in [("examples/invoices-april.csv", "overlap"), ("june.csv", "Not switching")]:
        command = ["bash", "nightly.sh", file]
        ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ran.returncode == 1
        assert cause in ran.stderr
        assert service.client.get("/v1/names").json()["results"] == named
