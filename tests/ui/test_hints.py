"""Hints, problems and questions: their buttons come from their data, never from their sentences."""

from playwright.sync_api import expect

from tests.ui.steps import drop, follow, next_job, press, visit

COLUMNS = {"transaction_column": "order", "item_column": "item"}


def rewrite_hints(page, rewrite):
    """Passes each object with hints in the API's answers through `rewrite`."""

    def visit_objects(value):
        if isinstance(value, dict):
            if "hints" in value:
                rewrite(value)
            for member in value.values():
                visit_objects(member)

    def handle(route):
        response = route.fetch()
        body = response.json()
        visit_objects(body)
        route.fulfill(response=response, json=body)

    page.route("**/v1/jobs/*", handle)
    page.route("**/v1/datasets/*", handle)


def test_rewording_a_hint_removes_no_button(service, page):
    def reword(answer):
        answer["hints"] = ["Reworded." for _ in answer["hints"]]

    rewrite_hints(page, reword)
    lines = "".join(f"{n},{item}\n" for n in range(20) for item in ("tea", "jam", "NONE"))
    dataset = service.upload(f"order,item\n{lines}", **COLUMNS)
    job = service.mine(dataset, min_count=50, where="item!=jam")
    visit(page, service, job, "itemsets")
    expect(page.get_by_text("the commonest combination is in 20 baskets")).to_be_visible()
    job = next_job(page, service, lambda: press(page, "Try it"))
    assert job["parameters"]["min_count"] == 20
    job = next_job(page, service, lambda: press(page, "Leave it out"))
    assert job["parameters"]["where"] == ["item!=jam", "item!=NONE"]
    expect(page.get_by_text("Reworded.")).to_have_count(0)


def test_a_hint_of_an_unknown_code_shows_its_sentence_and_its_button(service, page):
    def replace(answer):
        answer["hints"] = ["An old hint on max_length=3.", "A new hint."]
        answer["hint_details"] = [
            {"code": "other", "values": {}, "change": None},
            {"code": "new", "values": {}, "change": {"max_length": None}},
        ]

    rewrite_hints(page, replace)
    visit(page, service, service.mine([["tea", "jam"]] * 3, min_count=1, max_length=1), "itemsets")
    expect(page.get_by_text("An old hint on “Most items together” set to 3.")).to_be_visible()
    expect(page.get_by_role("button", name="Try it")).to_have_count(1)
    job = next_job(page, service, lambda: press(page, "Try it"))
    assert job["result"]["itemsets"] == 3


def test_a_total_and_a_time_zone_are_set_from_their_hints(service, page):
    lines = "".join(
        f"{n},{item},{1 + n % 4},{2 * (1 + n % 4)},2024-03-{1 + n % 20:02}T02:00:00Z\n"
        for n in range(40)
        for item in ("tea", "jam")
    )
    money = {"quantity_column": "quantity", "price_column": "sales"}
    job = service.mine(f"order,item,quantity,sales,at\n{lines}", **money, **COLUMNS)
    visit(page, service, job)
    job = next_job(page, service, lambda: press(page, "Use it as the total"))
    assert job["dataset"]["read_as"]["value_column"] == "sales"
    assert not job["dataset"]["read_as"].get("price_column")

    follow(page, "Data")
    page.locator(".message").get_by_label("Time zone").fill("America/New_York")
    job = next_job(page, service, lambda: press(page, "Use this time zone"))
    [dates] = [column for column in job["dataset"]["columns"] if column["name"] == "at"]
    assert dates["first"].startswith("2024-02-29")
    follow(page, "Compare")
    periods = ["month", "quarter", "weekday", "week", "day"]
    splits = page.get_by_label("Split by").get_by_role("option")
    expect(splits).to_contain_text([f"at, by {period}" for period in periods])


def test_the_decimal_mark_is_asked_about_when_money_is_named(service, page):
    lines = "".join(f"{n};tea;1,659\n{n};jam;2,250\n" for n in range(20))
    visit(page, service, service.mine(f"order;item;price\n{lines}", **COLUMNS), "data?to=money")
    press(page, "Use these")
    expect(page.get_by_text("Some numbers can be read in two ways")).to_be_visible()
    comma = page.locator("section", has=page.get_by_text("1,659 is 1.659")).last
    job = next_job(page, service, lambda: press(comma, "Read it this way"))
    assert job["dataset"]["read_as"]["decimal_mark"] == "comma"
    follow(page, "Data")
    expect(page.locator("dt:has-text('Decimal mark') + dd")).to_have_text("Comma, as in 1,50")


def test_sales_that_were_taken_for_returns_are_kept(service, page):
    lines = "".join(
        f"{n},{item},{-1 if n > 4 else 1}\n"
        for n in range(30)
        for item in (f"tea {n % 2}", f"jam {n % 3}")
    )
    page.goto(service.url)
    next_job(page, service, lambda: drop(page, "stock.csv", f"order_id,item,quantity\n{lines}"))
    follow(page, "Data")
    job = next_job(page, service, lambda: press(page, "Keep them"))
    assert job["dataset"]["transactions"] == 30


def test_a_problem_has_a_button_for_its_way_out(start_service, page):
    service = start_service(max_itemsets=20)
    submitted = service.submit([list("abcdefgh"), ["a", "b"]], min_count=1)
    visit(page, service, submitted.json())
    expect(page.get_by_role("alert")).to_contain_text("“Fewest baskets” set to 2")
    job = next_job(page, service, lambda: press(page, "Try it"))
    assert job["result"]["itemsets"] == 3


def test_items_and_customers_are_not_taken_for_what_they_are_not(service, page):
    products = [
        ["t1,tea,Drinks", "j1,jam,Food", "b1,bag,Packing"],
        ["t2,tea,Drinks", "j2,honey,Food"],
    ]
    header = "order,customer,item,name,aisle\n"
    lines = [f"{n},{f'C{n}' * (n > 5)},{line}\n" for n in range(40) for line in products[n % 2]]
    options = {"label_column": "name", "customer_column": "customer", **COLUMNS}
    dataset = service.upload(header + "".join(lines), **options)
    job = service.mine(dataset, exclude_items="b1", chance="independent")
    visit(page, service, job)
    expect(page.locator("a.rule", has_text="honey")).to_contain_text("tea (t2)")
    page.locator("a.rule").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("counts as one customer: 3 baskets")
    page.keyboard.press("Escape")

    # A file that is sent from the form is the one that it then compares with.
    follow(page, "Compare")
    page.get_by_text("Another data set").click()
    follow(page, "Send its file first")
    other = service.upload(f"{header}a,C1,t1,tea,Drinks\na,C1,j1,jam,Food\n", **options)
    page.go_back()
    expect(page.get_by_role("combobox", name="Data set")).to_have_value(other["id"])
    press(page, "Compare")
    expect(page.get_by_text("The compared data lacks")).to_contain_text("“honey”")

    job = service.mine(dataset, exclude_items="b1", level="aisle")
    assert "Left out of the baskets" not in service.client.get(job["links"]["report"]).text
    visit(page, service, job)
    expect(page.get_by_text("“bag” is a product")).to_be_visible()
    expect(page.locator("main header")).not_to_contain_text("without")
    job = next_job(page, service, lambda: press(page, "Leave out its lines"))
    assert job["parameters"]["where"] == ["item!=b1"]
    assert not job["parameters"].get("exclude_items")
