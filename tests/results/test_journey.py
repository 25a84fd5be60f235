"""Figures of The Complete Journey that were computed with pandas."""

import pytest

from harness.data import JOURNEY_OPTIONS, JOURNEY_WHERE
from tests.datasets.common import page, ready

CATEGORIES = {"where": JOURNEY_WHERE, "level": "product_category"}
DIAPERS = "DIAPERS & DISPOSABLES"


@pytest.fixture(scope="module")
def journey(service, shared_data):
    folder = shared_data / "real" / "complete_journey"
    return ready(
        service,
        folder / "transactions.parquet",
        catalog=folder / "products.parquet",
        **JOURNEY_OPTIONS,
    )


def test_the_measures_of_categories(service, journey):
    rows = page(service, journey, "items", measures="all", limit=1000, **CATEGORIES)["results"]
    items = {row.pop("item"): row for row in rows}
    assert items["BEEF"] == {
        "label": None,
        "count": 20_640,
        "value": 176_614.54,
        "basket_value": 1_378_997.99,
        "attached_value": 1_202_383.45,
        "alone": 254,
        "customers": 2011,
        "repeat_customers": 1721,
        "repeat_days": 13,
    }
    assert items[DIAPERS]["repeat_days"] == 16


def test_what_follows_diapers(service, journey):
    path = f"{journey['links']['self']}/sequences?wait=60"
    job = service.client.post(path, data=CATEGORIES).json()
    asked = {"antecedent_contains": DIAPERS, "consequent_contains": "BABY FOODS"}
    [row] = page(service, job, "rules", **asked)["results"]
    names = ["count", "antecedent_count", "consequent_count", "reverse_count", "median_days"]
    assert [row[name] for name in names] == [158, 480, 409, 158, 6]
