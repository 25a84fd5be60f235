import re
from importlib import import_module

import pytest
from playwright.sync_api import expect

from app.settings import Settings
from basketry.errors import BasketryError, LaunchError
from basketry.jobs.kinds.ladder import LadderParameters
from basketry.mining.parameters import MiningParameters
from harness.service import ROOT


@pytest.fixture(scope="module")
def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [operation for methods in paths.values() for operation in methods.values()]


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_a_page_needs_no_other_site(client, path):
    addresses = re.findall(r'(?:src|href)="([^"#]+)"', client.get(path).text)
    assert addresses
    # They are relative, so that they also hold under a proxy's prefix.
    assert not [address for address in addresses if address.startswith("/") or ":" in address]
    assert all(client.get(address).is_success for address in addresses)


def test_after_reset_the_docs_page_sends_no_made_up_file(service, page):
    dataset = service.upload([["tea", "jam"], ["tea"]])
    page.goto(f"{service.url}/docs")
    block = page.locator("[id$='-create_job'].opblock")
    block.locator(".opblock-summary-control").click()
    dataset_id = block.locator("[data-property-name=dataset_id] input[type=text]")
    dataset_id.fill("a slip")
    block.get_by_role("button", name="Reset").click()
    expect(dataset_id).to_have_value("")
    dataset_id.fill(dataset["id"])
    # The page takes a field's text only after a pause.
    page.wait_for_timeout(1000)
    with page.expect_response("**/v1/jobs*") as answer:
        block.get_by_role("button", name="Execute").click()
    assert answer.value.status == 202, answer.value.text()


def test_operations_have_readable_ids_and_problems(operations):
    ids = [operation["operationId"] for operation in operations]
    assert len(set(ids)) == len(ids)
    assert {"create_job", "get_job", "cancel_job", "create_dataset"} <= set(ids)
    for operation in operations:
        assert operation["description"]
        assert list(operation["responses"]["422"]["content"]) == ["application/problem+json"]


def test_every_parameter_and_field_is_explained(operations):
    for operation in operations:
        for parameter in operation.get("parameters", []):
            assert parameter.get("description"), (operation["operationId"], parameter["name"])
        for body in operation.get("requestBody", {}).get("content", {}).values():
            for name, field in body["schema"].get("properties", {}).items():
                assert field.get("description"), (operation["operationId"], name)


def test_the_docs_list_exactly_the_settings():
    documented = re.findall(r"^\| `BASKETRY_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.M)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def test_the_docs_list_every_parameter_and_error_code():
    import_module("app.api.application")
    errors = [error for error in BasketryError.__subclasses__() if error is not LaunchError]
    names = [*MiningParameters.model_fields, *LadderParameters.model_fields]
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in (*names, *(e.code for e in errors)) if f"`{name}`" not in page] == []
