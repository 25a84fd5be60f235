import subprocess
import sys

import pytest

from harness.service import EXAMPLES

ODD_NAMES = [
    "<img src=x onerror=f()>",
    "--></svg><script>f()",
    "$5 or $6 \\alpha",
    "全脂牛奶 & شاي",
    "{{ 7 * 7 }}",
]


@pytest.fixture
def show(service, page, tmp_path):
    """Opens a job's report as a mailed copy would be: from a file, with nothing else to load."""
    complaints = []
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: complaints.append(message.text))
    page.on(
        "request", lambda request: request.is_navigation_request() or complaints.append(request)
    )

    def show(job):
        file = tmp_path / "report.html"
        file.write_bytes(service.download(job, "report"))
        assert file.stat().st_size < 1_000_000
        page.goto(file.as_uri())

    yield show
    assert not complaints


def test_the_rules_can_be_read_sorted_and_searched(service, page, show):
    job = service.mine(EXAMPLES / "baskets.csv", min_support=0.02, min_confidence=0.5)
    rules = service.rows(job, "rules", sort="-lift,-confidence")
    show(job)
    rows, best = page.locator("#rules tbody tr:visible"), rules[0]
    assert rows.count() == len(rules)
    assert rows.first.locator(".item").all_inner_texts() == best["antecedent"] + best["consequent"]
    assert f"Of {best['antecedent_count']} transactions with" in rows.first.inner_text()

    counts = rows.locator("td:nth-child(3)")
    for descending in (True, False):
        page.get_by_role("button", name="Count").click()
        expected = sorted((rule["count"] for rule in rules), reverse=descending)
        assert list(map(int, counts.all_inner_texts())) == expected
    page.get_by_role("searchbox").fill("PASTA sauce")
    assert 0 < rows.count() == len(service.rows(job, "rules", contains=["pasta", "tomato sauce"]))

    links = page.locator("#downloads a").all()
    assert len(links) == 10
    assert all(service.client.get(link.get_attribute("href")).is_success for link in links)


def test_names_stay_text_in_the_tables_and_the_graph(service, page, show):
    baskets = [[name, "tea"] for name in ODD_NAMES] + [["jam", "<b>"]]
    show(service.mine(baskets, min_count=1, min_confidence=1, exclude_items="<b>"))
    for place in ("#rules .item", ".sentence bdi", "#graph text", "#top-items bdi"):
        assert set(ODD_NAMES) <= set(page.locator(place).all_text_contents()), place
    assert page.locator("img, b").count() == 0
    assert page.locator("script").count() == 1


def test_a_report_says_what_it_left_out(service, page, show, large_job):
    show(large_job)
    assert page.locator("#rules tbody tr").count() == 200
    assert "The other 523,050 are left out" in page.inner_text("main")
    assert "of the 523,250" in page.inner_text("#scatter")

    long_names = [f"{n:02} {'long ' * 100}name" for n in range(25)]
    show(
        service.mine(
            [long_names], min_count=1, target="closed", min_confidence=1, max_consequent_length=1
        )
    )
    assert "too many items to draw" in page.inner_text("#graph")
    assert "and 12 more" in page.inner_text("#rules")


def test_a_report_without_rules_says_why(service, page, show):
    for fields, reason in (
        ({"min_support": 0.9, "min_confidence": 0.5}, "No itemsets were found"),
        ({"min_count": 1, "min_confidence": 0.5, "algorithm": "dhp"}, "No rules were found"),
        ({"min_count": 1}, "No rules were asked for"),
    ):
        show(service.mine(["a", "b"], **fields))
        assert reason in page.inner_text(".notice")
        assert page.locator("#top-items tr").count() == 2


def test_the_api_starts_without_the_plotting_library():
    code = "import sys, app.api.application; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "app.api.routes.reports" in modules
    assert "matplotlib" not in modules
