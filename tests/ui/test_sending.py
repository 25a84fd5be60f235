"""From a file to findings, and what the page tells of the file."""

import random

from playwright.sync_api import expect

from harness.service import EXAMPLES
from tests.ui.steps import drop, expect_rules, follow, next_job, press, shown_job, visit

# A basket could be a member's visit, or all that the member ever bought.
VISITS = "Member,Date,Item\n" + "".join(
    f"{1000 + member},2026-03-{day:02},{item}\n"
    for member in range(30)
    for day in (1 + member % 5, 10 + member % 7)
    for item in random.Random(member * 31 + day).sample(["tea", "jam", "milk", "eggs", "rye"], 2)
)


def test_the_example_gives_findings_with_labels_and_money(service, page, sales):
    page.goto(service.url)
    next_job(page, service, lambda: press(page, "Try the example"))
    rules = service.rows(sales, "rules")
    expect_rules(page, rules[:50])
    expect(page.locator("tbody tr").first).to_contain_text(f"{rules[0]['value']:,.2f}")


def test_of_several_files_one_can_be_the_catalogue(service, page):
    page.goto(service.url)
    files = [EXAMPLES / "catalog.csv", EXAMPLES / "invoices-march.csv"]
    page.locator("input[type=file]").set_input_files(files)
    job = next_job(page, service, lambda: press(page, "Read them"))
    assert job["dataset"]["catalog"]["columns"] == ["Department", "Aisle"]
    page.locator("a[href*='across=Department']").click()
    job = next_job(page, service, lambda: press(page, "Find them"))
    assert job["parameters"]["across"] == "Department"


def test_a_question_is_answered_by_its_preview(service, page):
    page.goto(service.url)
    asked = next_job(page, service, lambda: drop(page, "visits.csv", VISITS))
    page.get_by_text("first lines").click()
    expect(page.locator("pre")).to_contain_text(VISITS.splitlines()[1])
    preview = asked["error"]["previews"][1]
    reading = page.locator("section", has=page.get_by_text(preview["description"], exact=True))
    expect(reading.locator("li").first.locator(".chip")).to_have_text(preview["first_baskets"][0])

    job = next_job(page, service, lambda: press(reading, "These are my baskets"))
    assert f"({job['dataset']['transactions']} baskets" in preview["description"]
    assert job["dataset"]["first_baskets"][0] == preview["first_baskets"][0]
    # So few baskets give no finding, and the hint's advice is one click away.
    job = next_job(page, service, lambda: press(page, "Try it"))
    expect_rules(page, service.rows(job, "rules")[:50])

    page.go_back()
    page.go_back()
    other = next_job(page, service, lambda: press(page, "These are my baskets"))
    assert other["dataset"]["first_baskets"][0] == asked["error"]["previews"][0]["first_baskets"][0]
    follow(page, "Library")
    expect(page.locator(f"a[href$='{other['id']}']")).to_be_visible()
    expect(page.locator(f"a[href$='{asked['id']}']")).to_have_count(0)


def test_an_unreadable_file_gets_its_reason_and_a_way_out(service, page):
    page.goto(service.url)
    job = next_job(page, service, lambda: drop(page, "broken.json", '[["tea", "jam"], ["tea"'))
    expect(page.get_by_role("alert")).to_contain_text(job["error"]["title"])
    follow(page.get_by_role("alert"), "Choose another file")
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()


def test_money_a_catalogue_and_another_month_are_added(service, page):
    dataset = service.upload(EXAMPLES / "invoices-march.csv", item_column="StockCode")
    march = service.mine(dataset, where="Store!=Harbour", max_length=2)
    visit(page, service, march)
    page.get_by_role("checkbox", name="Shortlist").first.check()
    follow(page, "say which column is the money")
    returns = march["dataset"]["dropped"]["returns"]["count"]
    expect(page.locator("dt:has-text('Returns') + dd")).to_contain_text(f"{returns} first at row")
    expect(page.get_by_role("cell", name="30000", exact=True)).to_be_visible()

    page.get_by_label("Label column").select_option("Description")
    expect(page.get_by_label("Money column")).to_have_value("UnitPrice")
    page.get_by_label("The price of one").check()
    next_job(page, service, lambda: press(page, "Use these"))
    follow(page, "Data")
    page.get_by_label("Catalogue file").set_input_files(EXAMPLES / "catalog.csv")
    next_job(page, service, lambda: press(page, "Add the catalogue"))
    follow(page, "Data")
    page.get_by_label("Sales files").set_input_files(EXAMPLES / "invoices-april.csv")
    job = next_job(page, service, lambda: press(page, "Add the files"))

    assert job["dataset"]["transactions"] > march["dataset"]["transactions"]
    assert job["parameters"] == march["parameters"]
    assert "Aisle" in [column["name"] for column in job["dataset"]["columns"]]
    rules = service.rows(job, "rules")
    assert {"value", "antecedent_labels"} <= rules[0].keys()
    expect_rules(page, rules[:50])
    expect(page.get_by_role("link", name="Shortlist (1)")).to_be_visible()
    expect(page.locator("main header")).to_contain_text("with labels, money, a catalogue")


def test_a_gap_can_be_left_out_and_doubtful_dates_are_asked_about(service, page):
    rows = (
        f"{n},{1 + n % 3}/{1 + n % 2}/2024,{8 + n % 8:02}:30,{item}\n"
        for n in range(200)
        for item in (["tea", "jam"] if n % 5 < 2 else ["rye", "NONE"])
    )
    content = "".join(["order,day,time,item\n", *rows])
    visit(page, service, service.mine(content, transaction_column="order", item_column="item"))
    job = next_job(page, service, lambda: press(page, "Leave it out"))
    assert job["parameters"]["where"] == ["item!=NONE"]
    expect(page.get_by_text("is read as an item")).to_have_count(0)

    follow(page, "Compare")
    splits = page.get_by_label("Split by").get_by_role("option")
    expect(splits).to_have_text(["time, by hour"])
    page.get_by_label("Order of day and month").select_option("day_first")
    next_job(page, service, lambda: press(page, "Read them so"))
    follow(page, "Compare")
    expect(splits).to_contain_text(["day, by month", "day, by weekday", "time, by hour"])

    follow(page, "Ask again")
    press(page, "Add a condition")
    page.get_by_label("Column").last.select_option("time")
    page.get_by_label("Value").last.fill("12:00")
    job = next_job(page, service, lambda: press(page, "Find them"))
    assert job["result"]["transactions"] == 100
    follow(page, "Recommend")
    assert next_job(page, service, lambda: press(page, "Evaluate"))["status"] == "succeeded"


def test_only_what_can_be_money_is_offered(service, page):
    lines = "".join(f"{n},{n % 7},A,{n % 3}\n{n},{n % 7},B,5\n" for n in range(30))
    job = service.mine(
        f"Bon,Kunde,Artikel,Preis\n{lines}", transaction_column="Bon", item_column="Artikel"
    )
    visit(page, service, job, "data?to=money")
    money = page.get_by_label("Money column")
    expect(money.get_by_role("option")).to_have_text(["Choose a column", "Preis"])
    expect(money).to_have_value("Preis")
    next_job(page, service, lambda: press(page, "Use these"))
    follow(page, "Library")
    expect(page.locator(f"a[href$='{job['dataset_id']}']")).to_contain_text("an earlier version")


def test_the_item_column_tells_its_items_from_their_spellings(service, page):
    job = service.mine(
        "order,item\n1,Tea\n1,jam\n2,tea\n", transaction_column="order", item_column="item"
    )
    visit(page, service, job, "data")
    expect(page.get_by_role("row", name="2 items in 3 spellings")).to_be_visible()


def test_a_refusal_progress_a_cancel_and_an_outage_show(start_service, page):
    service = start_service(workers=0, max_upload_bytes=1000)
    page.goto(service.url)
    drop(page, "large.csv", "tea,jam\n" * 500_000)
    expect(page.get_by_role("alert")).to_contain_text("too large")
    drop(page, "baskets.csv", "tea,jam\ntea\n")
    expect(page.get_by_role("status")).to_have_text("Waiting for a worker")
    expect(page.get_by_text("No worker is ready yet")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    assert shown_job(page, service)["status"] == "cancelled"

    # The library follows what is under way.
    queued = service.submit([["rye"]], wait=0).json()
    follow(page, "Library")
    entry = page.locator(f"a[href$='{queued['id']}']")
    expect(entry).to_contain_text("queued")
    service.client.post(queued["links"]["cancel"])
    expect(entry).to_contain_text("cancelled")

    service.api.stop()
    follow(page, "New file")
    expect(page.get_by_role("alert")).to_contain_text("Basketry does not answer")
