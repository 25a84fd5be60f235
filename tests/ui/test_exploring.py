"""The table, the scatter and the graph, and what a rule and an item open to."""

import csv
import io
import json
import os
import re
import subprocess

import openpyxl
import pytest
from playwright.sync_api import expect

import basketry
from harness.service import EXAMPLES
from tests.datasets.common import ready
from tests.ui.steps import code_of, expect_rules, follow, next_job, pick, press, rule_pattern, visit

MARKUP = ["<img src=x onerror=alert(1)>", "<a href='/docs'>b</a> &amp; %{x}", "it's #1? a=b&c"]


@pytest.fixture(scope="module")
def many(service, sales):
    """Far more rules than a page holds."""
    job = service.mine({"id": sales["dataset_id"]}, min_count=5, min_confidence=0.2)
    assert job["result"]["rules"] > 2000
    return job


def test_filters_and_order_reach_every_rule_and_survive_reload_and_back(service, page, many):
    def expect_page(rows=50, **query):
        expect_rules(page, service.rows(many, "rules", **query)[:rows])

    visit(page, service, many)
    press(page, "Show more")
    expect_page(rows=100)
    expect(page.locator("tbody tr").nth(50)).to_be_focused()
    page.get_by_role("link", name="Money").click()
    expect_page(sort="-value")
    pick(page, "Find an item", "PARME")
    query = {"sort": "-value", "contains": code_of(service, many, "parmesan")}
    expect_page(**query)
    press(page, "Filters")
    page.get_by_label("How often, at least").fill("30")
    press(page, "Apply")
    expect_page(**query, min_confidence=0.3)
    page.reload()
    expect_page(**query, min_confidence=0.3)
    expect(page.locator(".tags .tag")).to_contain_text(["parmesan", "at least 30%"])
    page.go_back()
    expect_page(**query)

    # Typed text is used without being picked, and outlasts a change of the order.
    visit(page, service, many)
    press(page, "Filters")
    page.get_by_label("How often, at least").fill("99.5")
    page.get_by_label("Without").fill("pasta")
    page.get_by_role("link", name="Lift").click()
    page.get_by_role("combobox", name="Find an item").fill("parmesan")
    press(page, "Apply")
    query |= {"sort": "-lift", "excludes": code_of(service, many, "pasta")}
    expect_page(**query, min_confidence=0.995)
    expect(page.locator(".tags")).to_contain_text("at least 99.5%")

    visit(page, service, many, "rules?min_lift=9999")
    expect(page.get_by_text("No rule of this job passes")).to_be_visible()
    visit(page, service, many, "rules?contains=no+such+thing")
    expect(page.get_by_role("alert")).to_contain_text("An item is not in the data")


def test_the_scatter_and_the_graph_share_the_filters(service, page, many):
    visit(page, service, many, "rules?min_lift=6&min_count=40")
    rules = service.rows(many, "rules", min_lift=6, min_count=40)
    follow(page, "Graph")
    labels = {label for r in rules for label in r["antecedent_labels"] + r["consequent_labels"]}
    expect(page.locator(".node")).to_have_count(len(labels))
    assert set(page.locator(".node").all_text_contents()) == labels
    follow(page, "Scatter")
    expect(page.locator(".point")).to_have_count(len(rules))

    # A box around the plot's right half keeps the commoner rules.
    page.locator(".chart").scroll_into_view_if_needed()
    plot = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(plot["x"] + plot["width"] / 2, plot["y"] + 5)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"] - 2, plot["y"] + plot["height"] - 2, steps=5)
    page.wait_for_timeout(200)
    page.mouse.up()
    page.wait_for_url(lambda url: "min_count=40" not in url)
    # Its other sides lie beyond every dot, where a sample may have left rules out.
    assert not re.search("max_|confidence", page.url)
    least = int(re.search(r"min_count=(\d+)", page.url)[1])
    kept = [rule for rule in rules if rule["count"] >= least]
    assert len(kept) < len(rules)
    follow(page, "Table")
    expect_rules(page, kept[:50])

    visit(page, service, many, "rules?look=graph&min_antecedent_length=2")
    expect(page.get_by_text("A dashed one holds only with a further item")).to_be_visible()
    expect(page.locator(".joint").first).to_be_attached()

    visit(page, service, many, "rules?look=scatter")
    expect(page.get_by_text("An even sample of 1,000, and the first 200 rules")).to_be_visible()


def test_a_comparison_keeps_its_form_and_filters_and_draws_what_it_shows(service, page, many):
    visit(page, service, many, "compare")
    page.get_by_text("One period or group").click()
    page.get_by_label("Value").fill("2030-01-01")
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Value").fill("2026-04-01")
    page.get_by_label("Comparison", exact=True).select_option("<")
    job = next_job(page, service, lambda: press(page, "Compare"))

    order = {"sort": "adjusted_change_p_value,change_p_value"}
    changes = service.rows(job, "rules", verdict=["stronger", "weaker"], **order)
    follow(page, "Scatter")
    expect(page.get_by_text(f"sample of 1,000, and the {len(changes)} real change")).to_be_visible()
    follow(page, "Table")
    press(page, "Filters")
    page.get_by_label("How often (the rest), at least").fill("60")
    page.get_by_label("Baskets (before").fill("15")
    press(page, "Apply")
    rows = service.rows(job, "rules", min_baseline_confidence=0.6, min_other_count=15, **order)
    expect_rules(page, rows[:50])
    rest = page.locator("[data-title='The rest']").first
    expect(rest).to_have_text(f"{rows[0]['baseline_confidence']:.0%}")

    follow(page, "Compare")
    expect(page.get_by_label("Value")).to_have_value("2026-04-01")
    expect(page.get_by_label("Comparison", exact=True)).to_have_value("<")


def test_a_rule_and_an_item_open_by_keyboard(service, page, sales):
    coffee = code_of(service, sales, "coffee")
    [rule] = service.rows(sales, "rules", contains=coffee, max_length=2)
    jobs = service.client.get("/v1/jobs").json()["total"]
    visit(page, service, sales)
    page.get_by_role("combobox", name="Find an item").focus()
    page.keyboard.type("coffee")
    page.keyboard.press("Enter")
    expect_rules(page, service.rows(sales, "rules", contains=coffee))
    row = page.locator("a.rule", has_text=rule_pattern(rule))
    row.press("Enter")

    panel = page.get_by_role("dialog")
    meetings = rule["antecedent_count"] * rule["consequent_count"]
    expected = rule.get("expected", meetings / sales["result"]["transactions"])
    expect(panel.locator(".lines strong")).to_have_text([str(rule["count"]), f"{expected:.0f}"])
    expect(panel).to_contain_text(f"{rule['consequent_value']:,.2f}")
    expect(panel).to_contain_text(f"Download {rule['count']} baskets")
    panel.get_by_label("Which receipts").select_option("missed")
    expect(panel).to_contain_text(f"Download {rule['antecedent_count'] - rule['count']} baskets")
    panel.get_by_role("button", name="Where it holds").press("Enter")
    expect(panel.get_by_role("row", name="Station")).to_contain_text("Stronger")
    page.keyboard.press("Escape")
    expect(row).to_be_focused()

    # On a wide screen, the panel leaves the table in use.
    page.set_viewport_size({"width": 1500, "height": 900})
    page.go_back()
    expect(row).to_have_attribute("aria-current", "true")
    row.click(trial=True)
    panel.get_by_role("link", name="coffee").press("Enter")
    expect(panel.locator("section:has(> h3)", has_text="Goes with")).to_contain_text("chocolate")
    expect(panel).to_contain_text("No item avoids it")
    assert service.client.get("/v1/jobs").json()["total"] == jobs
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "item=" not in url)


def test_receipts_start_in_sight_and_show_a_column_once_asked(service, page, sales):
    page.set_viewport_size({"width": 390, "height": 844})
    visit(page, service, sales)
    rule = service.rows(sales, "rules")[0]
    query = {"contains": rule["antecedent"] + rule["consequent"], "columns": "InvoiceDate"}
    first = service.client.get(sales["links"]["transactions"], params=query).json()["results"][0]
    day = first["columns"]["InvoiceDate"]
    page.locator("a.rule").first.click()
    receipt = page.get_by_role("dialog").get_by_role("row", name=first["id"])
    expect(receipt).to_be_in_viewport()
    expect(receipt).not_to_contain_text(day)
    page.get_by_label("InvoiceDate").check()
    expect(receipt).to_contain_text(day)
    with page.expect_download() as download:
        follow(page, f"Download {rule['count']} baskets")
    assert download.value.path().read_text().splitlines()[1].endswith(f'"{day}"')


def test_items_show_their_categories(service, page, sales):
    catalog = csv.DictReader((EXAMPLES / "catalog.csv").read_text().splitlines())
    [own] = [row for row in catalog if row["StockCode"] == code_of(service, sales, "coffee")]
    category = f"{own['Department']} \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} {own['Aisle']}"
    visit(page, service, sales, "items?search=coffee")
    expect(page.get_by_role("row", name="coffee")).to_contain_text(category)
    page.locator("a.rule").click()
    expect(page.get_by_role("dialog")).to_contain_text(category)
    follow(page, "Its rules in this job")
    expect(page.locator("main .categories").first).to_contain_text(own["Aisle"])
    page.get_by_role("link", name="→").first.click()
    expect(page.get_by_role("dialog").get_by_text(re.compile("^(From|All in) "))).to_contain_text(
        category
    )


def test_ticked_rules_are_a_shortlist_to_download(service, page, many):
    ticks = page.get_by_role("checkbox", name="Shortlist")
    page.goto(f"{service.url}/#/jobs/{many['id']}")
    ticks.nth(0).check()
    ticks.nth(2).check()
    page.get_by_role("link", name="Lift").click()
    by_count, by_lift = service.rows(many, "rules"), service.rows(many, "rules", sort="-lift")
    expect_rules(page, by_lift[:50])
    ticks.nth(0).check()
    page.reload()
    expect(page.get_by_role("link", name="Shortlist (3)")).to_be_visible()
    press(page, "Download")
    page.get_by_label("Title").fill("Spring")
    follow(page, "Take only the 3 on the shortlist")
    kept = [rule for rule in by_lift if rule in (by_count[0], by_count[2], by_lift[0])]
    expect_rules(page, kept)
    ticks.nth(1).click()
    del kept[1]
    expect_rules(page, kept)

    expect(page.get_by_role("heading", name="2 rules, in this order")).to_be_visible()
    with page.expect_download() as download:
        follow(page, "Excel")
    assert download.value.suggested_filename == "invoices-march-invoices-april-shortlist.xlsx"
    sheet = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active
    assert sheet["A2"].value == " + ".join(kept[0]["antecedent_labels"])
    with page.expect_download() as download:
        follow(page, "JSON Lines")
    assert list(map(json.loads, download.value.path().read_text().splitlines())) == kept
    with page.expect_popup() as report:
        follow(page, "Open the report")
    expect(report.value.locator("dt:text('On the shortlist') + dd")).to_have_text("2")
    expect(report.value.locator("h1")).to_have_text("Spring")
    press(page, "Empty the shortlist")
    expect_rules(page, by_lift[:50])
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)


def test_a_shortlist_follows_back_is_not_a_link_s_and_holds_long_names(service, page):
    names = [f"{number} {'Молоко пастеризованное ' * 6}".strip() for number in range(11)]
    job = service.mine([names], min_count=1, min_confidence=0, max_length=2)
    rules, ticks = service.rows(job, "rules"), page.get_by_role("checkbox", name="Shortlist")
    visit(page, service, job)
    ticks.nth(0).check()
    follow(page, "Shortlist (1)")
    expect_rules(page, rules[:1])
    follow(page, "Rules")
    ticks.nth(1).check()
    page.go_back()
    expect_rules(page, rules[:2])

    ids = service.client.get(job["links"]["rules"], params={"show_ids": True}).json()["ids"]
    visit(page, service, job, f"rules?shortlist=another&only={'&only='.join(ids[2:])}")
    expect(page.get_by_text("This link names 98 rules")).to_be_visible()
    expect(page.get_by_role("button", name="Empty the shortlist")).to_have_count(0)
    press(page, "Add them to it")
    expect(page.get_by_role("link", name="Shortlist (100)")).to_be_visible()
    expect(page.locator(".count")).to_have_text("100 of 110 rules")
    press(page, "Download")
    with page.expect_popup() as report:
        follow(page, "Open the report")
    expect(report.value.locator("dt:text('On the shortlist') + dd")).to_have_text("100")
    assert len(report.value.url) < 4000


def test_an_item_shows_what_replaces_it_but_nothing_that_its_job_left_out(service, page):
    baskets = [["tea", "jam", "fee"]] * 40 + [["coffee", "jam"]] * 40
    job = service.mine(baskets, exclude_items="fee", chance="independent", top_rules=5)
    visit(page, service, job, "items")
    page.get_by_role("searchbox").fill("TE")
    expect(page.locator("a.rule")).to_have_text(["tea"])
    follow(page, "tea")
    avoiding = page.locator("dialog section:has(> h3)", has_text="Seldom bought with it")
    expect(avoiding.get_by_role("link")).to_have_text(["coffee"])
    expect(page.get_by_role("dialog")).to_contain_text("No item goes with it")
    for _ in range(2):
        press(page, "Substitutes")
        expect(page.locator("dialog a.rule")).to_have_text(["coffee"])
        page.reload()
    query = {"dataset_id": job["dataset_id"], "kind": "recommender"}
    assert service.client.get("/v1/jobs", params=query).json()["total"] == 1
    follow(page, "See every item\N{RIGHT SINGLE QUOTATION MARK}s substitutes")
    expect(page.get_by_text("Read the first row as")).to_contain_text("can replace")


def test_what_replaces_an_item_starts_with_its_own_category(service, page):
    baskets = "ale,nuts\n" * 40 + "lager,nuts\n" * 20 + "milk,nuts\n" * 60
    catalog = "item,aisle\nale,Beer\nlager,Beer\nmilk,Food\nnuts,Food\n"
    dataset = ready(service, baskets, catalog=catalog, layout="baskets", header=False)
    visit(page, service, service.mine(dataset), "items?item=ale")
    avoiding = page.locator("dialog section:has(> h3)", has_text="Seldom bought with it")
    expect(avoiding.get_by_role("link")).to_have_text(["lager", "milk"])


def test_downloads_the_report_and_the_curl_line_hold_what_is_on_screen(
    service, page, many, tmp_path
):
    query = {"min_lift": 3, "sort": "-value"}
    visit(page, service, many, "rules?min_lift=3&sort=-value")
    press(page, "Download")
    for text, extension in [("CSV", "csv"), ("JSON Lines", "jsonl"), ("Parquet", "parquet")]:
        with page.expect_download() as download:
            follow(page, text)
        expected = service.download(many, f"rules.{extension}", **query)
        assert download.value.path().read_bytes() == expected

    line, python = page.locator("code").all_inner_texts()
    assert len(eval(python, {"basketry": basketry})) == len(service.rows(many, "rules", **query))
    subprocess.run(line, shell=True, check=True, cwd=tmp_path, env=os.environ | {"no_proxy": "*"})
    [saved] = tmp_path.iterdir()
    assert saved.read_bytes() == service.download(many, "rules.csv", **query)

    page.get_by_label("Title").fill("For the buyers")
    page.get_by_label("Only the first").fill("6000")
    follow(page, "Open the report")
    expect(page.locator("[name=limit]:invalid")).to_be_focused()
    assert len(page.context.pages) == 1
    page.get_by_label("Only the first").fill("10")
    with page.expect_popup() as report:
        follow(page, "Open the report")
    expect(report.value.get_by_role("heading", level=1)).to_have_text("For the buyers")
    assert all(part in report.value.url for part in ("min_lift=3", "limit=10"))
    with page.expect_download() as download:
        follow(page, "Save it")
    assert download.value.suggested_filename == "For-the-buyers-report.html"


def test_a_refused_download_says_why(service, page):
    visit(page, service, service.mine([["two\nlines", "tea"]], min_count=1, names="exact"), "")
    press(page, "Download")
    follow(page, "SPMF text")
    expect(page.get_by_role("alert")).to_contain_text("The format cannot hold this result")


def test_names_stay_text(service, page):
    job = service.mine([MARKUP] * 30 + [["tea"]] * 30, min_count=1, min_confidence=1, max_length=2)
    rules = service.rows(job, "rules")
    visit(page, service, job)
    expect_rules(page, rules)
    page.locator("a.rule").first.click()
    page.get_by_role("dialog").get_by_role("link", name=rules[0]["antecedent"][0]).click()
    expect(page.get_by_role("dialog").get_by_role("heading", level=2)).to_have_text(
        rules[0]["antecedent"]
    )
    follow(page, "Its rules in this job")
    expect_rules(page, service.rows(job, "rules", contains=rules[0]["antecedent"]))

    pair = "&".join(
        f"contains={name}" for name in page.evaluate("n => n.map(encodeURIComponent)", MARKUP[:2])
    )
    visit(page, service, job, f"rules?look=scatter&{pair}")
    page.locator(".point").first.hover(force=True)
    for name in MARKUP[:2]:
        expect(page.locator(".hovertext")).to_contain_text(name)
    assert not page.locator("main img, .chart a").count()


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_every_view_fits_a_phone(service, page, sales, scheme, is_dark):
    page.set_viewport_size({"width": 390, "height": 844})
    page.emulate_media(color_scheme=scheme)
    views = (
        ["rules?look=scatter", "rules?look=graph", "run", "items", "rules"]
        if is_dark
        else ["itemsets", "ask", "compare", "recommend", "data"]
    )
    overflowing = """() => [...document.querySelectorAll("main *:not(svg *)")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth).length"""
    for view in views:
        visit(page, service, sales, view)
        expect(
            page.locator(f"[aria-current=page][href*='/{view.partition('?')[0]}']")
        ).to_be_visible()
        expect(page.locator("[aria-busy], .chart:not(.js-plotly-plot)")).to_have_count(0)
        assert not page.evaluate(overflowing), view
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.search(r"\d+", background)[0]) < 128) == is_dark
