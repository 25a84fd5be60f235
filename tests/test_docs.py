import re
import subprocess

import pytest

from basketry.results.measures import DEFAULT_MEASURES, EXTRA_MEASURES
from harness.service import EXAMPLES, ROOT
from tests.results.readers import read_xlsx


def run_page(page, service, folder):
    """Run a page's commands, but for the scripts that start things. Returns what it shows."""
    text = (ROOT / page).read_text("utf-8")
    commands, shown = (
        "".join(re.findall(f"```{kind}\n(?!scripts/)(.*?)```", text, re.DOTALL))
        for kind in ("sh", "text")
    )
    (folder / "examples").symlink_to(EXAMPLES)
    commands = re.sub(r"http://127.0.0.1:8000|localhost:8000", service.url, commands)
    script = "export no_proxy=127.0.0.1\n" + commands
    printed = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script], cwd=folder, encoding="utf-8"
    )
    assert printed == shown
    return shown


@pytest.mark.needs("curl")
def test_the_readme_prints_what_it_shows(service, tmp_path):
    assert run_page("README.md", service, tmp_path).startswith("antecedent,consequent,")


@pytest.mark.needs("curl", "jq")
def test_the_walkthrough_prints_what_it_shows(service, tmp_path):
    shown = run_page("docs/walkthrough.md", service, tmp_path)
    assert "Shortlist" in (tmp_path / "shortlist.html").read_text("utf-8")
    assert f"\n{len(read_xlsx((tmp_path / 'shortlist.xlsx').read_bytes()))} rules\n" in shown


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page


def test_every_measure_has_its_formula_in_the_docs():
    text = (ROOT / "docs/results.md").read_text("utf-8")
    assert [name for name in DEFAULT_MEASURES | EXTRA_MEASURES if f"| `{name}` |" not in text] == []
