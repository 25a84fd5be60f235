"""A four-line file that stands for hundreds of millions of transactions, through the service."""

import pytest

from tests.recommending.common import build, suggested

MANY = 100_000_000
FILE = f'items,times\n"tea,jam",{2 * MANY}\n"tea,oats",{MANY}\nrye,{MANY}\n'


@pytest.fixture(scope="module")
def dataset(service):
    return service.upload(FILE, items_column="items", weight_column="times")


@pytest.mark.parametrize(
    "way",
    [{}, {"shards": 2}, {"algorithm": "dhp"}, {"algorithm": "vbm", "as_published": True}],
    ids=str,
)
def test_itemsets_and_rules_count_the_weights(service, dataset, way):
    job = service.mine(dataset, min_support=0.5, min_confidence=0.9, **way)
    assert (job["result"]["transactions"], job["result"]["min_count"]) == (4 * MANY, 2 * MANY)
    assert service.itemsets(job) == {
        frozenset(["tea"]): 3 * MANY,
        frozenset(["jam"]): 2 * MANY,
        frozenset(["tea", "jam"]): 2 * MANY,
    }
    [rule] = service.rows(job, "rules")
    assert (rule["antecedent"], rule["consequent"], rule["count"]) == (["jam"], ["tea"], 2 * MANY)
    assert (rule["support"], rule["lift"]) == pytest.approx((1 / 2, 4 / 3))


def test_the_ladder_counts_the_weights(service, dataset):
    path = f"/v1/datasets/{dataset['id']}/ladder"
    ladder = service.client.post(path, params={"wait": 60}, json={"seconds": 60}).json()["result"]
    itemsets = {rung["min_count"]: rung["itemsets"] for rung in ladder["rungs"]}
    assert ladder["transactions"] == 4 * MANY
    assert [itemsets[count] for count in (3 * MANY, 2 * MANY, MANY, 1)] == [1, 3, 6, 6]


def test_the_recommender_counts_the_weights(service, dataset):
    job = build(service, dataset)
    assert job["result"]["transactions"] == 4 * MANY
    rule = service.rules(job)[frozenset(["tea"]), frozenset(["jam"])]
    assert (rule["count"], rule["antecedent_count"]) == (2 * MANY, 3 * MANY)
    assert (rule["support"], rule["weight"]) == pytest.approx((1 / 2, 2 / 3))
    assert suggested(service, job, ["tea"])[0][:2] == ["jam", "oats"]
