import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from basketry.results.measures import DEFAULT_MEASURES, EXTRA_MEASURES
from harness.service import EXAMPLES, ROOT
from tests.results.readers import read_xlsx

# The pages' programs are those of this Python, whatever is on PATH.
_PRELUDE = f"""
export no_proxy=127.0.0.1
python() {{ {shlex.quote(sys.executable)} "$@"; }}
basketry() {{ python -P -m basketry "$@"; }}
"""


def blocks(page, language):
    """A page's code blocks, but for the scripts that start things."""
    text = (ROOT / page).read_text("utf-8")
    return re.findall(f"```{language}\n(?!scripts/)(.*?)```", text, re.DOTALL)


def run_page(page, service, folder):
    """Run a page's commands. Returns what it shows."""
    commands, shown = ("".join(blocks(page, language)) for language in ("sh", "text"))
    (folder / "examples").symlink_to(EXAMPLES)
    commands = re.sub(r"http://127.0.0.1:8000|localhost:8000", service.url, commands)
    script = _PRELUDE + commands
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


@pytest.mark.needs("curl", "jq")
def test_the_customers_walkthrough_prints_what_it_shows(service, tmp_path):
    run_page("docs/customers.md", service, tmp_path)
    sales = pd.read_csv(EXAMPLES / "loyalty-sales.csv")
    sales = sales.merge(pd.read_csv(EXAMPLES / "households.csv")).query("Newsletter == 'yes'")
    buyers = sales.groupby("StockCode")["CustomerID"].agg(set)
    offered = pd.read_csv(tmp_path / "offer.csv")["id"]
    assert sorted(offered) == sorted((buyers["P122"] & buyers["P128"]) - buyers["P104"])


# mlxtend leaves NumPy to divide by zero for some of its measures.
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_mlxtends_script_and_ours_find_the_same_rules(monkeypatch):
    monkeypatch.chdir(ROOT)
    theirs, ours = {}, {}
    for script, variables in zip(blocks("docs/mlxtend.md", "python"), (theirs, ours), strict=True):
        exec(script, variables)

    def measures(frame, sets, names):
        return {
            (*(frozenset(row[side]) for side in sets), name): row[name]
            for row in frame.to_dict("records")
            for name in names
        }

    assert measures(ours["itemsets"], ["items"], ["support"]) == pytest.approx(
        measures(theirs["itemsets"], ["itemsets"], ["support"])
    )
    names = ["support", "confidence", "lift"]
    assert len(ours["rules"]) == len(theirs["rules"]) > 50
    assert measures(ours["rules"], ["antecedent", "consequent"], names) == pytest.approx(
        measures(theirs["rules"], ["antecedents", "consequents"], names)
    )


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page


def test_every_measure_has_its_formula_in_the_docs():
    text = (ROOT / "docs/results.md").read_text("utf-8")
    assert [name for name in DEFAULT_MEASURES | EXTRA_MEASURES if f"| `{name}` |" not in text] == []
