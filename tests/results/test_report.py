import re

import pytest

from harness.service import EXAMPLES
from tests.datasets.common import LONG, SALES, ready
from tests.results.comparing import compared
from tests.results.readers import problem

INVOICES = {"item_column": "StockCode", "label_column": "Description", "price_column": "UnitPrice"}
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

    def show(job, **query):
        file = tmp_path / "report.html"
        file.write_bytes(service.download(job, "report", **query))
        assert file.stat().st_size < 1_000_000
        page.goto(file.as_uri())

    yield show
    assert not complaints


@pytest.fixture(scope="module")
def march(service):
    dataset = ready(service, EXAMPLES / "invoices-march.csv", **INVOICES)
    return service.mine(dataset, min_count=10, min_confidence=0.5)


def listed(page):
    """The visible rows of the table, each as its items and its cells by heading."""
    return page.locator("#rules tbody tr:visible").evaluate_all(
        """rows => rows.map(row => ({
            items: [...row.querySelectorAll(".item > :first-child")].map(name => name.textContent),
            text: row.innerText,
            ...Object.fromEntries([...row.cells].map(cell => [cell.dataset.name, cell.innerText])),
        }))"""
    )


def labels(rule):
    return rule["antecedent_labels"] + rule["consequent_labels"]


def test_the_rules_can_be_read_sorted_and_searched(service, page, show, march):
    rules = service.rows(march, "rules", sort="-leverage,-confidence")
    show(march)
    assert len(listed(page)) == 12
    page.get_by_role("button", name=f"Show all {len(rules)} rules").click()
    rows, best = listed(page), rules[0]
    assert sorted(row["items"] for row in rows) == sorted(map(labels, rules))
    assert rows[0]["items"] == labels(best) == ["tomato sauce", "pasta"]
    assert rows[0]["Money"] == f"{best['value']:,.2f}"
    assert f"Of {best['antecedent_count']} baskets with tomato sauce" in rows[0]["text"]
    assert "invoices-march.csv" in page.inner_text("header")

    for descending in (True, False):
        page.get_by_role("button", name="Baskets", exact=True).click()
        expected = sorted((rule["count"] for rule in rules), reverse=descending)
        assert [int(row["Baskets"]) for row in listed(page)] == expected
    page.get_by_role("searchbox").fill(f"PÀSTA {best['antecedent'][0]}")
    both = best["antecedent"] + best["consequent"]
    assert 0 < len(listed(page)) == len(service.rows(march, "rules", contains=both))


def test_evidence_leads_and_no_family_fills_the_top(service, page, show):
    # The family's rules are all stronger than the pairs', and far more than a report lists.
    baskets = ["abcdefg"] * 60 + ["mn"] * 40 + ["op"] * 35 + ["qr"] * 30 + ["xy"] * 2 + ["z"] * 400
    show(service.mine(baskets, min_count=2, min_confidence=0.5))
    top = [set(row["items"]) for row in listed(page)[:12]]
    assert top[0] < set("abcdefg")
    assert all(set(pair) in top[:5] for pair in ("mn", "op", "qr"))
    assert set("xy") not in top


def test_a_shortlist_has_the_rows_of_its_query_and_nothing_else(service, page, show, march):
    query = {"sort": "-value,jaccard", "max_per_item": 1, "min_lift": 3}
    show(march, title="<i>Spring</i> offers", limit=3, **query)
    rules = service.rows(march, "rules", **query)
    assert [row["items"] for row in listed(page)] == list(map(labels, rules[:3]))
    assert "By “money”, most first, then by “jaccard”, least first." in page.inner_text("#listed")
    assert "Jaccard" in listed(page)[0]
    assert page.inner_text("h1") == "<i>Spring</i> offers"
    assert f"Listed are 3 of the {len(rules)} rules" in page.inner_text("#coverage")
    assert "bananas" not in page.content()

    show(march, sort="-conviction,length", limit=1)
    assert listed(page)[0]["Conviction"] == "∞"

    show(march, min_lift=1000)
    assert "No rule passes the filters" in page.inner_text(".notice")
    assert problem(service, march, "report", contains="pastas")["code"] == "unknown_item"
    assert "min_lift" in problem(service, march, "report", min_lfit=2)["detail"]


def test_only_a_served_report_has_links_and_they_keep_its_filters(service, page, show, march):
    show(march, min_lift=5)
    assert page.locator("a:visible").count() == 0
    assert "127.0.0.1" not in page.content()

    page.goto(f"{service.url}{march['links']['report']}?min_lift=5&sort=-lift")
    page.get_by_text("Files for programs").click()
    links = page.locator("a:visible").evaluate_all("links => links.map(link => link.href)")
    workbench, *files = (service.client.get(link).raise_for_status() for link in links)
    assert (workbench.url.path, len(files)) == ("/", 10)
    rules = service.download(march, "rules.csv", min_lift=5, sort="-lift")
    assert files[0].content == rules


def test_a_report_shows_only_its_selection_and_the_columns_asked_for(service, page, show):
    dataset = ready(service, SALES, discard_columns="name", **LONG)
    show(service.mine(dataset, where="order>1", min_count=1, min_confidence=0))
    assert page.locator("#top-items td:nth-child(3)").all_inner_texts() == ["1", "1", "1"]
    page.get_by_text("Technical details").click()
    text = page.inner_text("main")
    assert "item_column=code" in text
    assert not re.findall(r"shop|York|2024-02|price|\bname|first baskets", text)


def test_findings_and_avoiding_pairs_read_well(service, page, show):
    baskets = [["tea", "jam"]] * 30 + [["coffee"]] * 40 + [["tea"]] * 10 + [["tea", "coffee"]] * 2
    job = service.mine(baskets, exclude_items="cocoa")
    show(job)
    assert [row["items"] for row in listed(page)] == [["jam", "tea"]]
    assert float(listed(page)[0]["Extra baskets"]) == round(30 - 30 * 42 / 82, 1)
    assert "'cocoa' was not left out" in page.inner_text(".notice")

    show(service.mine(baskets, top_rules=5, direction="negative", chance="independent"))
    texts = [" ".join(row["text"].split()) for row in listed(page)]
    assert "only 4.76% also had" in texts[0]
    assert "jam rarely with coffee Of 30 baskets with jam, none had coffee" in texts[1]


def test_a_report_tells_its_scope_in_words_and_gives_no_parameter_to_send(service, page, show):
    wholesale = [f"item {number}" for number in range(60)]
    baskets = [["tea", "jam", "bag"]] * 30 + [["coffee", "fee"]] * 40 + [wholesale]
    job = service.mine(baskets, exclude_items=["bag", "fee"])
    assert "Send max_basket_size=" in job["result"]["hints"][0]
    show(job)
    assert "Left out of the baskets: bag, fee." in page.inner_text("header")
    assert page.inner_text(".notice").strip().endswith("of all pairs of items.")


def test_a_comparison_tells_what_changed(service, page, show):
    before = ["ab"] * 40 + ["cd"] * 40 + ["ef"] * 40
    after = service.upload(["a"] * 40 + ["b"] + ["cd"] * 40 + ["e"])
    job = service.mine(before, layout="baskets", header=False, min_count=2, min_confidence=0.5)
    show(compared(service, job, dataset_id=after["id"]))
    rows = {"".join(row["items"]): row for row in listed(page)}
    assert next(iter(rows)) == "ab"
    assert (rows["ab"]["How often as mined"], rows["ab"]["How often there"]) == ("100%", "0%")
    for rule, verdict in {"ab": "Weaker", "cd": "No clear diff", "fe": "Item not sold"}.items():
        assert verdict in rows[rule]["text"]
    assert "lacks 1 of the rules' 6 items" in page.inner_text(".notice")
    assert page.locator("#scatter .weaker circle").count() == 1


def test_a_comparison_of_segments_tells_where(service, page, show):
    baskets = {"Bath": ["ab"] * 40, "<b>York": ["ab"] * 5 + ["a"] * 35, "": ["ab", "a"]}
    lines = [f"{s}{n},{s},{i}" for s in baskets for n, b in enumerate(baskets[s]) for i in b]
    dataset = ready(service, "\n".join(["order,shop,code", *lines]), **LONG)
    job = service.mine(dataset, min_count=2, min_confidence=0.5)
    comparison = compared(service, job, segment_by="shop")
    show(comparison)
    assert page.locator("#grid th").all_inner_texts()[2:] == ["<b>York", "Bath", "(blank)"]
    cells = page.locator("#grid tbody tr").first.locator("td").all_inner_texts()
    assert cells[1:] == ["56%\n82", "▼12%\n40", "▲100%\n40", "50%\n2"]
    assert len(listed(page)) == 6

    show(comparison, segment="Bath")
    assert [item.split() for item in page.locator("#segments li").all_inner_texts()] == [
        ["Bath", "▲1", "40"]
    ]


def test_a_report_fits_a_phone_and_a_printed_page(service, page, show, march):
    page.set_viewport_size({"width": 390, "height": 800})
    for job in (compared(service, march, segment_by="Store"), march):
        show(job)
        beyond_the_edge, least_font = page.evaluate(
            """() => {
                const all = [...document.querySelectorAll("main *")];
                return [
                    all.filter(part => part.getBoundingClientRect().right > 390).length,
                    Math.min(...all.map(part => parseFloat(getComputedStyle(part).fontSize))),
                ];
            }"""
        )
        assert (beyond_the_edge, least_font) == (0, 11)
    assert page.locator("#scatter text").first.bounding_box()["height"] >= 12

    page.emulate_media(media="print")
    assert len(listed(page)) == min(march["result"]["rules"], 100)
    assert re.search(r"\w \+ \w", " ".join(page.locator(".sides").all_inner_texts()))


def test_names_stay_text_in_the_tables_and_the_graph(service, page, show):
    baskets = [[name, "tea"] for name in ODD_NAMES] + [["jam", "<u>"]]
    show(service.mine(baskets, min_count=1, min_confidence=1, exclude_items="<u>"))
    for place in ("#rules .item", "#rules p bdi", "#graph bdi", "#top-items bdi"):
        assert set(ODD_NAMES) <= set(page.locator(place).all_text_contents()), place
    assert page.locator("img, u").count() == 0
    assert page.locator("script").count() == 1


def test_long_names_show_where_they_differ(service, page, show):
    stem = "a very long name " * 8
    names = [f"{stem}red", f"{stem}blue {stem}small", f"{stem}blue {stem}large", "a\tb", "a b"]
    show(service.mine([[n, "tea"] for n in names], names="exact", min_count=1, min_confidence=1))
    for place in ("#rules .item:first-child", "#graph .antecedent bdi"):
        shown = set(page.locator(place).all_text_contents()) - {"tea"}
        assert len(shown) == len(names)
        assert all(any(word in text for text in shown) for word in ("red", "small", "large"))
    page.get_by_role("searchbox").fill("blue")
    assert len(listed(page)) == 2


def test_a_report_says_what_it_left_out(service, page, show, large_job):
    show(large_job)
    assert page.locator("#rules tbody tr").count() == 500
    assert "The other 522,750 are left out" in page.inner_text("#coverage")
    assert "of the 523,250" in page.inner_text("#scatter")
    page.get_by_role("searchbox").fill("coffee")
    assert "none of the 500 listed. The other 522,750 are not" in page.inner_text("#shown")
    page.get_by_role("searchbox").fill("")
    page.emulate_media(media="print")
    assert len(listed(page)) == 100
    assert "At most 100 rules are printed" in page.inner_text("#listed")

    names = [f"item {number}" for number in range(25)]
    rules = {"min_confidence": 1, "max_consequent_length": 1}
    show(service.mine([names], min_count=1, target="closed", **rules))
    assert "too many items to draw" in page.inner_text("#graph")
    assert "and 12 more" in page.inner_text("#rules")


def test_a_report_without_rules_says_why(service, page, show):
    for fields, reason in (
        ({"min_support": 0.9, "min_confidence": 0.5}, "No itemsets were found"),
        ({"min_count": 1, "min_confidence": 0.5, "algorithm": "dhp"}, "No rules were found"),
        ({}, "No rules were found"),
        ({"min_count": 1}, "No rules were asked for"),
    ):
        job = service.mine(["a", "b"], **fields)
        show(job)
        assert reason in page.inner_text(".notice")
        assert page.locator("#top-items tr").count() == 2
    assert "min_confidence" in problem(service, job, "report", status=409, min_lift=2)["detail"]

    ladder = service.client.post(f"/v1/datasets/{job['dataset_id']}/ladder?wait=60").json()
    assert "has no report" in problem(service, ladder, "report", status=409)["detail"]
