"""Asking again, comparing, recommending, and the library."""

import json
import re

from playwright.sync_api import expect

from harness.service import EXAMPLES
from tests.datasets.common import LONG
from tests.ui.steps import code_of, expect_rules, follow, next_job, pick, press, visit


def test_a_threshold_is_chosen_on_the_ladder_of_a_selection(service, page, sales):
    visit(page, service, sales, "ask")
    press(page, "Add a condition")
    page.get_by_label("Column", exact=True).select_option("Store")
    page.get_by_label("Value").fill("Station")
    levels = page.get_by_label("Treat as an item")
    commonest = service.client.get(sales["links"]["items"], params={"level": "Aisle"}).json()
    examples = ", ".join(row["item"] for row in commonest["results"][:3])
    expect(levels.get_by_role("option")).to_have_text(
        ["Each product", re.compile("^Department"), re.compile(f"^Aisle.*: {examples}, …")]
    )
    levels.select_option("Aisle")
    page.get_by_text("Everything above thresholds").click()
    page.locator(".point").nth(8).click(force=True, position={"x": 5, "y": 2})
    expect(page.get_by_role("slider")).to_have_value("8")
    page.get_by_role("slider").press("ArrowRight")
    rung = page.locator("output").inner_text()
    page.get_by_text("Method").click()
    page.get_by_label("Algorithm").select_option("dhp")
    job = next_job(page, service, lambda: press(page, "Find them"))

    asked = {
        "where": ["Store=Station"],
        "level": "Aisle",
        "algorithm": "dhp",
        "min_confidence": 0.5,
    }
    assert asked.items() <= job["parameters"].items()
    assert rung.startswith(f"{job['result']['min_count']} basket")
    assert rung.endswith(f": {job['result']['itemsets']} combinations")
    expect_rules(page, service.rows(job, "rules")[:50])
    follow(page, "How it ran")
    pairs = job["result"]["compression"]["levels"][-1]
    words = f"Size {pairs['length']}, frequent: {pairs['frequent']}"
    expect(page.get_by_role("img", name=words).locator(".point").first).to_be_attached()
    expect(page.get_by_role("img", name="Mining: ").locator(".point")).to_have_count(4)

    follow(page, "Ask again")
    expect(page.get_by_label("Value")).to_have_value("Station")
    page.get_by_text("Method").click()
    page.get_by_label("Which combinations").select_option("closed")
    page.get_by_label("Most items together").fill("0")
    press(page, "Find them")
    beside = page.locator("[data-field=max_length] + [role=alert]")
    expect(beside).to_contain_text("Most items together")
    page.get_by_label("Most items together").fill("")
    again = next_job(page, service, lambda: press(page, "Find them"))
    assert again["parameters"] == job["parameters"] | {"target": "closed"}


def test_segments_and_periods_are_compared(service, page, sales):
    visit(page, service, sales, "compare")
    job = next_job(page, service, lambda: press(page, "Compare"))
    page.get_by_label("Segment").select_option("Station")
    page.get_by_label("Change").select_option(label="Only real changes")
    changed = {"max_adjusted_change_p_value": 0.05, "sort": "change_p_value"}
    expect_rules(page, service.rows(job, "rules", segment="Station", **changed))
    expect(page.get_by_role("row", name="coffee")).to_contain_text("Stronger")

    follow(page, "Compare")
    expect(page.get_by_role("link", name="Comparison by Store").first).to_be_visible()
    page.get_by_text("One period or group").click()
    page.get_by_label("Value").fill("2026-04-01")
    job = next_job(page, service, lambda: press(page, "Compare"))
    assert job["parameters"]["where"] == ["InvoiceDate>=2026-04-01"]
    expect_rules(page, service.rows(job, "rules", sort="change_p_value")[:50])
    rows = service.rows(job, "rules", **changed)
    stronger = sum(row["confidence_change"] > 0 for row in rows)
    expect(page.get_by_text(f"{stronger} stronger, {len(rows) - stronger} weaker")).to_be_visible()
    expect(page.get_by_role("row", name="guacamole").first).to_contain_text("Stronger")

    # The period is set against the baskets before it, in the table and in a rule's panel.
    march = service.client.post(
        f"{sales['links']['self']}/comparisons?wait=60", json={"where": ["InvoiceDate<2026-04-01"]}
    ).json()
    first = service.rows(job, "rules", sort="change_p_value")[0]
    [before] = service.rows(
        march, "rules", only=json.dumps([first["antecedent"], first["consequent"]])
    )
    page.locator("a.rule").first.click()
    for scope in page.locator("main"), page.get_by_role("dialog"):
        rest = scope.locator("[data-title='The rest']").first
        expect(rest).to_have_text(f"{before['other_confidence']:.0%}")
    press(page.get_by_role("dialog"), "Receipts")
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text(f"Download {first['other_count']} baskets")
    page.keyboard.press("Escape")

    follow(page, "Name or delete")
    expect(page.locator(".library-entry")).to_have_text(
        [re.compile("^Comparison: From 2026-04-01")]
    )
    press(page, "Delete")
    press(page, "Delete it")
    expect(page.get_by_text("It has been deleted.")).to_be_visible()
    assert service.client.get(job["links"]["self"]).status_code == 404


def test_rows_with_few_baskets_are_not_called_unchanged(service, page):
    shops = {"Bath": ["ab"] * 30, "Hull": ["ab"] * 30 + ["c"] * 60, "York": ["ab"]}
    lines = [f"{s}{n},{s},{i}" for s in shops for n, basket in enumerate(shops[s]) for i in basket]
    job = service.mine("\n".join(["order,shop,code", *lines]), **LONG)
    visit(page, service, job, "compare")
    press(page, "Compare")
    summary = "2 with no clear difference, and 1 with too few baskets to tell"
    expect(page.get_by_text(summary)).to_be_visible()
    expect(page.get_by_role("row", name="York")).to_contain_text("Too few to tell")


def test_the_form_offers_whole_words_first_and_is_kept_for_back(service, page):
    coffees = [f"coffee {number}" for number in range(9)]
    visit(page, service, service.mine([coffees, coffees, ["tea", "bank fee"]]), "ask")
    pick(page, "Without these items", "fee")
    expect(page.locator(".tag")).to_contain_text("bank fee")
    page.get_by_label("Largest basket").fill("7")
    follow(page, "Items")
    expect(page.get_by_role("searchbox")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Largest basket")).to_have_value("7")
    expect(page.locator(".tag")).to_contain_text("bank fee")


def test_a_recommender_is_built_tried_and_evaluated(service, page, sales):
    jam, scones = (code_of(service, sales, label) for label in ("jam", "scones"))
    no_jam = service.mine({"id": sales["dataset_id"]}, exclude_items=jam)
    visit(page, service, no_jam, "recommend")
    pick(page, "Add an item to the basket", "scones")
    expect(page.locator(".tag")).to_contain_text("scones")
    job = next_job(page, service, lambda: press(page, "Build a recommender"))
    asked = {"baskets": [[scones]], "limit": 10, "fallback": "popular"}
    answer = service.client.post(f"/v1/jobs/{job['id']}/recommendations", json=asked).json()
    assert job["parameters"]["exclude_items"] == [jam]
    labels = [suggestion["label"] for suggestion in answer["results"][0]]
    expect(page.locator(".suggestions strong")).to_have_text(labels)

    pick(page, "Never suggest", labels[0])
    expect(page.locator(".suggestions strong").first).to_have_text(labels[1])

    result = next_job(page, service, lambda: press(page, "Evaluate"))["result"]
    expect(page.locator("main header")).to_contain_text("1,800 baskets")
    expect(page.locator(".lead strong")).to_have_text(f"{result['hit_rate']:.0%}")
    expect(page.locator(".lead")).to_contain_text(f"against {result['popular']['hit_rate']:.0%}")
    follow(page, "Name or delete")
    expect(page.locator(".library-entry strong")).to_have_text(["Recommender", "Evaluation"])


def test_baskets_without_dates_are_evaluated_in_one_job(service, page):
    job = service.mine(EXAMPLES / "baskets.csv")
    visit(page, service, job, "recommend")
    made = next_job(page, service, lambda: press(page, "Evaluate"))
    expect(page.get_by_text("Learnt from 800 baskets")).to_be_visible()
    listed = service.client.get("/v1/jobs", params={"dataset_id": job["dataset_id"]}).json()
    assert [each["id"] for each in listed["results"]] == [made["id"], job["id"]]
    unfit = 200 - made["result"]["baskets"]
    expect(page.get_by_text(f"Another {unfit} could not be used")).to_be_visible()

    other = next_job(page, service, lambda: press(page, "Build one and test it likewise"))
    assert other["result"]["popular"] == made["result"]["popular"]
    visit(page, service, job, "recommend")
    expect(page.get_by_role("link", name="20% held back")).to_be_visible()


def test_the_library_finds_names_and_deletes(service, page, tmp_path):
    (file := tmp_path / "to-be-named.csv").write_text("tea,jam\ntea\n")
    job = service.mine(file, min_count=1)
    page.goto(f"{service.url}/#/library")
    page.get_by_role("searchbox").fill("to-be-named")
    group = page.locator(".group")
    expect(group).to_have_count(1)
    press(group, "Name")
    page.get_by_label("Name", exact=True).fill("Продажи, été 2026")
    press(group, "Save")
    expect(group.locator(".chip")).to_have_text("Продажи-été-2026")
    expect(group.get_by_role("button", name="Name").first).to_be_focused()
    assert service.client.get("/v1/names/Продажи-été-2026").json()["id"] == job["dataset_id"]
    page.goto(f"{service.url}/#/datasets/Продажи-été-2026")
    expect(page.get_by_role("heading", level=1)).to_have_text("Продажи-été-2026")
    page.go_back()

    page.get_by_role("searchbox").fill("продажи ete")
    page.wait_for_url("**ete")
    press(group, "Delete")
    expect(group).to_contain_text("with 1 job")
    expect(group.get_by_role("button", name="Cancel")).to_be_focused()
    press(group, "Delete it")
    expect(page.get_by_text("Nothing matches").or_(page.get_by_text("Nothing yet"))).to_be_visible()
    assert service.client.get(job["links"]["dataset"]).status_code == 404
    visit(page, service, job)
    expect(page.get_by_role("link", name="See what is in the library")).to_be_visible()
