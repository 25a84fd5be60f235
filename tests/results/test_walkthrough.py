import os
import re
import shutil
import subprocess

import pytest

from app.domain.measures import FURTHER_MEASURES, USUAL_MEASURES
from tests.harness import EXAMPLES, ROOT
from tests.results.readers import read_xlsx


@pytest.mark.skipif(not (shutil.which("jq") or os.environ.get("CI")), reason="no jq is on PATH")
def test_the_walkthrough_prints_what_it_shows(service, tmp_path):
    text = (ROOT / "docs/walkthrough.md").read_text("utf-8")
    commands, shown = (
        "".join(re.findall(f"```{kind}\n(.*?)```", text, re.DOTALL)) for kind in ("sh", "text")
    )
    (tmp_path / "examples").symlink_to(EXAMPLES)
    script = "export no_proxy=127.0.0.1\n" + commands.replace("http://127.0.0.1:8000", service.url)
    printed = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, encoding="utf-8"
    )

    assert printed == shown
    assert "Top rules" in (tmp_path / "report.html").read_text("utf-8")
    assert f"\n{len(read_xlsx((tmp_path / 'shortlist.xlsx').read_bytes()))} rules\n" in shown


def test_every_measure_has_its_formula_in_the_docs():
    text = (ROOT / "docs/results.md").read_text("utf-8")
    assert [name for name in USUAL_MEASURES | FURTHER_MEASURES if f"| `{name}` |" not in text] == []
