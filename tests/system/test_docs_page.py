import json

from harness.service import EXAMPLES


def execute(page, operation, file=None, **parameters):
    """Fills an operation's form in, presses Execute, and reads the answer off the page."""
    block = page.locator(f"[id$='-{operation}'].opblock")
    block.locator(".opblock-summary-control").click()
    block.locator(".opblock-body .try-out__btn").first.wait_for()
    if (button := block.get_by_role("button", name="Try it out")).count():
        button.click()
    if file:
        block.locator("input[type=file]").first.set_input_files(file)
    for name, value in parameters.items():
        block.locator(f"[data-param-name={name}] input").fill(value)
    block.get_by_role("button", name="Execute").click()
    answer = block.locator(".live-responses-table .response")
    status = int(answer.locator(".response-col_status").inner_text())
    return status, json.loads(answer.locator(".highlight-code code").inner_text())


def test_a_file_is_uploaded_on_the_docs_page_and_its_result_read(service, page):
    page.goto(f"{service.url}/docs")
    status, job = execute(page, "create_job", file=EXAMPLES / "baskets.csv")
    assert status == 202
    assert service.wait(job)["result"]["itemsets"] == 1000

    status, shown = execute(page, "list_itemsets", job_id=job["id"])
    assert status == 200
    assert shown["total"] == 1000
    assert shown["results"] == service.rows(job)[: len(shown["results"])]
