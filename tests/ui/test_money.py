"""The page never guesses whether a column is the price of one or a line's total."""

import pytest
from playwright.sync_api import expect

from tests.ui.steps import next_job, press, visit


@pytest.mark.parametrize(
    ("separator", "sales", "choice", "role"),
    [
        (",", "7.50", "The total of the line", "value_column"),
        (";", "7,50", "The price of one", "price_column"),
    ],
)
def test_the_user_chooses_from_a_line_worked_out_both_ways(
    service, page, separator, sales, choice, role
):
    rows = [("Order", "Item", "Quantity", "Sales", "Cost")]
    for order in range(20):
        rows += [(order, "jam", 1, order + 1, 1), (order, "tea", 3 + order, sales, 2)]
    content = "\n".join(separator.join(map(str, row)) for row in rows)
    columns = {"transaction_column": "Order", "item_column": "Item", "quantity_column": "Quantity"}
    visit(page, service, service.mine(content, min_confidence=0.5, **columns), "data")

    page.get_by_label("Money column").select_option("Sales")
    choices = page.get_by_role("radiogroup", name="That money is")
    expect(page.get_by_text(f"A line of tea has Quantity 3 and Sales {sales}.")).to_be_visible()
    expect(choices.locator("small")).to_have_text(
        [
            "That line is worth 3 \N{MULTIPLICATION SIGN} 7.50 = 22.50.",
            "That line is worth 7.50, so one costs 2.50.",
        ]
    )
    expect(choices.get_by_role("radio", checked=True)).to_have_count(0)
    press(page, "Use these")
    expect(choices.locator("input:invalid").first).to_be_focused()

    # What was said of one column does not hold for another.
    choices.get_by_label(choice).check()
    page.get_by_label("Money column").select_option("Cost")
    expect(choices).to_contain_text("3 \N{MULTIPLICATION SIGN} 2.00 = 6.00")
    expect(choices.get_by_role("radio", checked=True)).to_have_count(0)

    page.get_by_label("Money column").select_option("Sales")
    choices.get_by_label(choice).check()
    job = next_job(page, service, lambda: press(page, "Use these"))
    assert job["dataset"]["read_as"][role] == "Sales"
