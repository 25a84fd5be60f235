import pytest
from playwright.sync_api import expect

from harness.service import EXAMPLES

expect.set_options(timeout=30_000)

_REPORT_VIOLATIONS = (
    "addEventListener('securitypolicyviolation', (e) => reportError(e.violatedDirective))"
)


@pytest.fixture
def page(page):
    """An error in a script, or anything that the security policy blocks, fails the test."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.add_init_script(_REPORT_VIOLATIONS)
    yield page
    assert not faults


@pytest.fixture(scope="session")
def sales(service):
    """The findings of the example: two months, with labels, money and a catalogue."""
    parts = [("file", "invoices-march"), ("file", "invoices-april"), ("catalog", "catalog")]
    files = [
        (part, (f"{name}.csv", (EXAMPLES / f"{name}.csv").read_bytes())) for part, name in parts
    ]
    options = {"price_column": "UnitPrice"}
    return service.wait(service.client.post("/v1/jobs", data=options, files=files).json())
