"""What a user does on the workbench, and what they read off it."""

import re

from playwright.sync_api import expect


def visit(page, service, job, view="rules"):
    page.goto(f"{service.url}/#/jobs/{job['id']}/{view}")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def pick(scope, box, typed):
    """Types into an item search, and takes the first item offered."""
    search = scope.get_by_role("combobox", name=box)
    search.fill(typed)
    search.press("Enter")


def drop(page, name, content):
    """Drops a file on the first page."""
    expect(page.get_by_text("Drop a sales export here")).to_be_visible()
    script = """([name, content]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([content], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [name, content])


def shown_job(page, service):
    return service.get({"id": re.search(r"#/jobs/(\w+)", page.url)[1]})


def next_job(page, service, action):
    """The job that an action leads to, once it has ended and the page shows that."""
    before = page.url.partition("?")[0]
    action()
    page.wait_for_url(lambda url: "#/jobs/" in url and url.partition("?")[0] != before)
    job = service.wait(shown_job(page, service))
    expect(page.locator("main[aria-busy], .progress")).to_have_count(0)
    return job


def rule_pattern(rule):
    """A pattern for a rule's text on the page."""
    left, right = (
        r"\s*".join(map(re.escape, rule.get(f"{side}_labels") or rule[side]))
        for side in ("antecedent", "consequent")
    )
    return re.compile(rf"^{left}\s*→{right}\s*$")


def expect_rules(page, rules):
    """The table has these rules, in this order."""
    assert rules
    expect(page.locator("main a.rule")).to_have_text([rule_pattern(rule) for rule in rules])


def code_of(service, job, label):
    items = service.client.get(job["links"]["items"], params={"search": label}).json()["results"]
    [code] = [item["item"] for item in items if item["label"] == label]
    return code
