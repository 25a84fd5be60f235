from playwright.sync_api import expect

from tests.ui.steps import press, visit


def test_a_page_that_is_cut_short_leads_on_to_the_rest(service, page):
    # Five of these baskets, which is what the page asks for, are more than one answer holds.
    basket = [f"{item:04} {'x' * 200}" for item in range(5000)]
    job = service.mine([basket] * 6, max_length=1, min_count=1)
    visit(page, service, job, "data")
    expect(page.get_by_text("4 of 6")).to_be_visible()
    press(page, "Show more")
    expect(page.locator("small.key")).to_have_text(list("123456"))
