"""What the results show where the data says who bought."""

import csv
import re

import pandas as pd
from playwright.sync_api import expect

from harness.service import EXAMPLES
from tests.ui.steps import code_of, follow, next_job, pick, press, visit

FILE = EXAMPLES / "loyalty-sales.csv"


def first_cell(scope, title):
    return scope.locator(f"[data-title='{title}']").first


def test_rules_items_and_offers_know_their_customers(service, page):
    job = service.mine(FILE, price_column="UnitPrice", customer_column="CustomerID")
    rule, panel = service.rows(job, "rules")[0], page.get_by_role("dialog")
    buyers = pd.read_csv(FILE).groupby("StockCode").CustomerID.agg(set)
    visit(page, service, job)
    expect(first_cell(page, "By chance")).to_have_text(f"{rule['expected']:.0f}")
    expect(first_cell(page, "Customers")).to_have_text(str(rule["customers"]))
    expect(first_cell(page, "Extra money")).to_have_text(f"{rule['excess_value']:,.2f}")

    page.locator("a.rule").first.click()
    press(panel, "Customers")
    with page.expect_download() as download:
        follow(panel, "As CSV")
    listed = {row["id"] for row in csv.DictReader(download.value.path().read_text().splitlines())}
    left, right = buyers[rule["antecedent"]], buyers[rule["consequent"]]
    assert set() != listed == set.intersection(*left) - set.union(*right)

    visit(page, service, job, "items")
    page.get_by_role("link", name="Came back").click()
    query = {"sort": "-repeat_customers", "measures": "all"}
    item = service.client.get(job["links"]["items"], params=query).json()["results"][0]
    expect(first_cell(page, "Came back")).to_have_text(str(item["repeat_customers"]))
    page.locator("a.rule").first.click()
    press(panel, "Bought later")
    expect(panel).to_contain_text(f"What its {len(buyers[item['item']])} customers bought")

    # What is never to be suggested is built in, whether it is typed before or after.
    visit(page, service, job, "recommend")
    page.get_by_role("combobox", name="Never suggest").fill("bananas")
    page.get_by_label("for personal offers").check()
    built = next_job(page, service, lambda: press(page, "Build a recommender"))
    service.client.put("/v1/names/offers", json={"id": built["id"]})
    page.reload()
    pick(page, "Never suggest", "eggs")
    with page.expect_response("**/v1/names/offers"):
        press(page, "Build it again without them")
        # Leaving the view does not stop it.
        page.evaluate("location.hash = '#/library'")
    rebuilt = service.get({"id": "offers"})
    visit(page, service, rebuilt, "recommend")
    never = [code_of(service, job, label) for label in ("bananas", "eggs")]
    assert rebuilt["parameters"]["exclude_items"] == never

    customer = page.get_by_label("Customer", exact=True)
    customer.fill("C1003")
    customer.press("Enter")
    asked = {"customer": "C1003", "limit": 10, "fallback": "popular"}
    [offers] = service.client.post("/v1/jobs/offers/recommendations", json=asked).json()["results"]
    expect(page.locator(".suggestions strong")).to_have_text([each["label"] for each in offers])
    customer.fill("nobody")
    customer.press("Enter")
    expect(page.get_by_text(re.compile("^No basket is known"))).to_be_visible()
    service.client.delete("/v1/names/offers")
