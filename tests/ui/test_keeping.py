"""What the user has told the page is kept, and a problem has its way out beside it."""

from playwright.sync_api import expect

import basketry
from harness.service import EXAMPLES
from tests.ui.steps import drop, follow, next_job, pick, press, visit

MARCH, APRIL, CATALOG = (
    EXAMPLES / f"{name}.csv" for name in ("invoices-march", "invoices-april", "catalog")
)


def choose(page, action, *files):
    """Presses a button that asks for files, and chooses these."""
    with page.expect_file_chooser() as chooser:
        press(page, action)
    chooser.value.set_files(files)


def test_typed_items_and_every_setting_reach_the_job(service, page, sales):
    settings = {"top_rules": 20, "min_confidence": 0.125, "min_lift": 1.1, "min_length": 2}
    job = service.mine({"id": sales["dataset_id"]}, level=["Department", "Aisle"], **settings)
    items = [row["item"] for row in service.client.get(job["links"]["items"]).json()["results"]]
    visit(page, service, job, "ask")
    expect(page.locator("main header")).to_contain_text("confidence from 12.5%")
    without = page.get_by_role("combobox", name="Without these items")
    without.fill("fresh")
    press(page, "Find them")
    expect(page.get_by_role("alert")).to_contain_text("Several items match “fresh”")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("Fresh")
    without.fill(items[0].lower())
    page.get_by_label("Allowing for").first.select_option("Store")
    press(page, "And another")
    page.get_by_label("Allowing for, 2").select_option("InvoiceDate:month")
    page.get_by_label("Strongest by").select_option("excess_value")
    again = next_job(
        page, service, lambda: page.get_by_role("button", name="Find them").dblclick(delay=50)
    )
    assert again["parameters"] == job["parameters"] | {
        "exclude_items": [items[0]],
        "given": ["Store", "InvoiceDate:month"],
        "rank_by": "excess_value",
    }
    newest = service.client.get("/v1/jobs", params={"dataset_id": job["dataset_id"]}).json()
    assert [each["id"] for each in newest["results"][:2]] == [again["id"], job["id"]]

    follow(page, "How it ran")
    line = page.locator("code", has_text=".mine(").inner_text()
    assert eval(line, {"basketry": basketry}).parameters == again["parameters"]

    # The picker follows the form's level, and not the job's.
    follow(page, "Ask again")
    expect(page.locator("select[name=level]")).to_have_count(2)
    for level in page.locator("select[name=level]").all():
        level.select_option("")
    press(page.locator(".tag"), "Remove")
    pick(page, "With these items", "scones")
    expect(page.locator(".tag")).to_contain_text("scones")
    page.get_by_label("Make one basket of each").select_option("InvoiceDate:day")
    page.get_by_label("Add as further items").select_option("Aisle")
    asked = next_job(page, service, lambda: press(page, "Find them"))["parameters"]
    assert (asked["basket_by"], asked["add_items"]) == (["InvoiceDate:day"], ["Aisle"])


def test_the_ladder_follows_the_form(service, page):
    lines = [f"{n},Hull,{item}" for n in range(400) for item in ("tea", "jam", "bag")]
    # One large basket gives 10^18 combinations.
    lines += [f"york,York,item {number}" for number in range(60)]
    job = service.mine("\n".join(["order,shop,item", *lines]), transaction_column="order")
    visit(page, service, job, "ask")
    page.get_by_text("Everything above thresholds").click()
    words, count = page.locator("output"), page.locator("[name=min_count]:enabled")
    expect(words).to_contain_text(": 7 combinations")
    pick(page, "Without these items", "bag")
    expect(words).to_contain_text(": 3 combinations")
    assert int(count.input_value()) >= 10
    page.get_by_label("Add as further items").select_option("shop")
    expect(words).to_contain_text(": 7 combinations")

    press(page, "Add a condition")
    page.get_by_label("Value").fill("York")
    page.get_by_label("Value").blur()
    expect(page.get_by_text("too many combinations to count quickly")).to_be_visible()
    page.get_by_label("Add as further items").select_option("")
    expect(words).to_contain_text("1 basket (100%): over 10,000,000 combinations")
    expect(count).to_have_value("1")
    expect(page.locator(".ytick")).to_have_count(8)
    count.fill("2")
    expect(words).to_contain_text("2 baskets: at least 0")


def test_reading_again_keeps_files_options_thresholds_and_names(service, page, tmp_path):
    files = [("file", (MARCH.name, MARCH.read_bytes()))]
    files += [("catalog", (CATALOG.name, CATALOG.read_bytes()))]
    fields = {"price_column": "UnitPrice", "label_column": ["Description", "Aisle"], "min_count": 9}
    march = service.wait(service.client.post("/v1/jobs", data=fields, files=files).json())
    for name, target in ("basket-job", march["id"]), ("basket-data", march["dataset_id"]):
        service.client.put(f"/v1/names/{name}", json={"id": target})

    # April has a further column, and one price that is no number.
    header, *rows = APRIL.read_text().splitlines()
    rows[0] = rows[0].rpartition(",")[0] + ",tbc"
    april = tmp_path / "april.csv"
    april.write_text("\n".join([f"{header},Till", *(f"{row},1" for row in rows)]))
    visit(page, service, march, "data")
    expect(page.get_by_label("Label column, 2")).to_have_value("Aisle")
    page.get_by_label("Sales files").set_input_files(april)
    press(page, "Add the files")
    expect(page.get_by_role("alert")).to_contain_text("“Columns to leave out”")
    press(page, "Leave out “Till”")
    expect(page.get_by_role("alert")).to_contain_text("leave those lines out with a condition")
    without_tbc = "Read only lines where UnitPrice is not tbc"
    both = next_job(page, service, lambda: press(page, without_tbc))
    assert (both["filename"], both["names"]) == (f"{MARCH.name}, april.csv", ["basket-job"])
    datasets = service.client.get("/v1/datasets", params={"limit": 2}).json()["results"]
    assert [each["names"] for each in datasets] == [["basket-data"], []]
    assert datasets[1]["id"] == march["dataset_id"]

    follow(page, "Data")
    page.get_by_text("Read it another way").click()
    expect(page.get_by_label("Item column", exact=True)).to_have_value("StockCode")
    page.get_by_label("Keep returned items").check()
    choose(page, "Read it again", MARCH)
    expect(page.get_by_role("alert")).to_contain_text("It also needs “catalog.csv”")
    choose(page, "Read it again", CATALOG)
    again = next_job(page, service, lambda: press(page, without_tbc))
    assert again["parameters"] == march["parameters"]
    assert again["dataset"]["read_as"] == both["dataset"]["read_as"] | {
        "keep_returns": True,
        "where": ["UnitPrice!=tbc"],
    }
    assert again["dataset"]["transactions"] >= both["dataset"]["transactions"]

    follow(page, "Data")
    expect(page.get_by_text("How it was read")).to_be_visible()
    follow(page, "Name or delete")
    expect(page.locator(".library-entry .chip")).to_have_text(["basket-data"])
    for name in "basket-job", "basket-data":
        service.client.delete(f"/v1/names/{name}")


def test_money_customers_and_a_lookup_get_past_their_problems(service, page, tmp_path):
    lines = [f"{n},c{n % 9},tea {n % 2},1.5,{2 + n % 3}\n{n},c{n % 9},jam,3,1\n" for n in range(40)]
    content = "".join(["order_id,who,item,preis,x7\n", *lines, "40,c1,rye,tbc,1\n"])
    page.goto(service.url)
    next_job(page, service, lambda: drop(page, "shop.csv", content))
    follow(page, "Data")
    page.get_by_label("Money column").select_option("preis")
    page.locator("select[name=quantity_column]").select_option("x7")
    page.get_by_label("The price of one").check()
    press(page, "Use these")
    job = next_job(page, service, lambda: press(page, "Read only lines where preis is not tbc"))
    money = {"price_column": "preis", "quantity_column": "x7"}
    assert money.items() <= job["dataset"]["read_as"].items()

    follow(page, "Data")
    page.get_by_label("Customer column").select_option("who")
    next_job(page, service, lambda: press(page, "Use these columns"))
    follow(page, "Data")
    (homes := tmp_path / "homes.csv").write_text("who,kids\nc1,2\nc2,0\n")
    page.get_by_label("Table file").set_input_files(homes)
    homes.unlink()
    press(page, "Add the table")
    expect(page.get_by_role("alert")).to_contain_text("Your browser cannot read “homes.csv”")
    homes.write_text("who,kids\nc1,2\nc2,0\n")
    page.get_by_label("Table file").set_input_files([])
    page.get_by_label("Table file").set_input_files(homes)
    next_job(page, service, lambda: press(page, "Add the table"))

    follow(page, "Data")
    page.get_by_text("Read it another way").click()
    page.get_by_label("Item column", exact=True).fill("itme")
    press(page, "Read it again")
    expect(page.get_by_role("alert")).to_contain_text("itme")
    page.get_by_label("Item column", exact=True).fill("item")
    profile = next_job(page, service, lambda: press(page, "Read it again"))["dataset"]
    assert profile["read_as"]["customer_column"] == "who"
    assert [lookup["columns"] for lookup in profile["lookups"]] == [["kids"]]
    follow(page, "Library")
    titles = page.locator(".group[aria-label='shop.csv'] > :first-child strong")
    expect(titles).to_have_text(["shop.csv", *["shop.csv (an earlier version)"] * 4])
