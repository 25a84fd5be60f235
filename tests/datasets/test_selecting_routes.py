"""`basket_by`, a repeated `level` and `add_items`, through HTTP."""

from tests.datasets.common import LONG, SALES, ready


def test_a_job_links_to_its_regrouped_baskets(service):
    sales = ready(service, SALES, **LONG)
    asked = {"basket_by": ["shop"], "level": ["shop", "name"], "add_items": ["shop"]}
    job = service.mine(sales, min_count=1, **asked)
    assert {name: job["parameters"][name] for name in asked} == asked
    receipts = service.client.get(job["links"]["transactions"]).json()["results"]
    assert [(row["id"], row["items"][-1]) for row in receipts] == [
        ("Bath", "shop=Bath"),
        ("York", "shop=York"),
    ]
    assert "York \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} Jam" in receipts[1]["items"]
    assert "all the lines that share <bdi>shop" in service.client.get(job["links"]["report"]).text
    assert service.mine(sales, min_count=1, level="name")["parameters"]["level"] == "name"
