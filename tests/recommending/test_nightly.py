import os
import subprocess
import sys

import pytest

from harness.service import EXAMPLES
from tests.test_docs import blocks, run_page


@pytest.mark.needs("curl", "jq")
def test_the_recommending_page_prints_what_it_shows(start_service, tmp_path):
    assert run_page("docs/recommending.md", start_service(), tmp_path)


def test_the_nightly_script_switches_only_when_all_is_well(start_service, tmp_path):
    service = start_service()
    first_time, script = blocks("docs/nightly.md", "python")
    (tmp_path / "nightly.py").write_text(script)
    variables = os.environ | {"BASKETRY": service.url, "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-c", first_time.replace("http://127.0.0.1:8000", service.url)]
    subprocess.run(command, cwd=EXAMPLES.parent, env=variables, check=True)

    shown = run_page("docs/nightly.md", service, tmp_path)
    named = service.client.get("/v1/names").json()["results"]
    shop = service.get({"id": "shop"})
    assert shop["dataset_id"] == named[0]["id"]
    assert f"serves {shop['result']['transactions']} baskets" in shown

    def run(file):
        command = [sys.executable, "nightly.py", file]
        ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ran.returncode != 0
        assert service.get({"id": "shop"})["id"] == shop["id"]
        return ran

    def transactions():
        return service.client.get("/v1/datasets/sales").json()["transactions"]

    before = transactions()
    assert "overlap" in run("examples/invoices-april.csv").stderr
    assert "cannot be opened" in run("missing.csv").stderr
    assert service.client.get("/v1/names").json()["results"] == named

    # Two new items that sell together twice, and once more a month later. In that last week the
    # rules find the one hidden item and popularity does not, which chance can explain.
    header = (EXAMPLES / "invoices-april.csv").read_text().partition("\n")[0]
    lines = [
        f"{50000 + order},2026-{month}-01,High Street,N{item},new {item},1,1.00"
        for order, month in enumerate(["05", "05", "06"])
        for item in (1, 2)
    ]
    (tmp_path / "may, june.csv").write_text("\n".join([header, *lines]))
    ran = run("may, june.csv")
    assert "Found 100% of 1 hidden items; popularity found 0%." in ran.stdout
    assert "Not switching" in ran.stderr
    assert transactions() == before + 3
