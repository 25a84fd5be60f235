from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.datasets.common import ready
from tests.recommending.common import ask, build, suggested

OPTIONS = {"transaction_column": "order", "item_column": "item"}
NEEDS = ["cola", "crisps", "pasta", "sauce", "tea", "milk"]


def sales(seed, *, by_meal):
    """A basket has one of three brands of each thing that it needs.

    Either needs come in pairs, or each customer has two needs of their own and meets one at a time.
    """
    rng, lines = np.random.default_rng(seed), []
    own = [rng.choice(6, 2, replace=False) for _ in range(100)]
    for order in range(1500):
        who = rng.integers(100)
        needs = 2 * rng.integers(3) + np.arange(2) if by_meal else rng.choice(own[who], 1)
        lines += [(order, who, f"{NEEDS[n]} {rng.integers(3)}", NEEDS[n]) for n in needs]
    lines = pd.DataFrame(lines, columns=["order", "who", "item", "need"])
    return lines.assign(brand=lines.item.str[-1])


def upload(service, lines, **options):
    return ready(service, lines.to_csv(index=False), **OPTIONS, **options)


@pytest.mark.parametrize("by_meal", [True, False])
def test_the_other_brands_replace_an_item(service, by_meal):
    lines = sales(1, by_meal=by_meal)
    options = {} if by_meal else {"customer_column": "who"}
    job = build(service, upload(service, lines, **options), goal="substitutes")
    for need, brand in product(NEEDS, range(3)):
        [found] = suggested(service, job, [f"{need} {brand}"], limit=2)
        assert set(found) == {f"{need} {other}" for other in range(3) if other != brand}
    assert suggested(service, job, ["tea 0"], exclude=["tea 1"], limit=1) == [["tea 2"]]

    orders, buyers = (lines.groupby("item")[name].agg(set) for name in ("order", "who"))
    for rule in service.rows(job, "rules"):
        [item], [other] = rule["antecedent"], rule["consequent"]
        assert rule["count"] == len(orders[item] & orders[other])
        assert rule.get("customers") == (None if by_meal else len(buyers[item] & buyers[other]))
    assert b"What can replace what" in service.download(job, "report")


def test_items_that_keep_the_same_company_but_are_bought_together_are_no_substitutes(service):
    baskets = [["gin", "tonic", "ice"]] * 40 + [["rum", "ice"]] * 40 + [["bread", "jam"]] * 200
    job = build(service, baskets, goal="substitutes")
    assert suggested(service, job, ["gin"], ["jam"]) == [["rum"], []]
    without = build(service, baskets, goal="substitutes", exclude_items=["rum"])["result"]
    assert [hint["code"] for hint in without["hint_details"]] == ["no_substitutes"]


@pytest.mark.parametrize(("goal", "column"), [("complements", "brand"), ("substitutes", "need")])
def test_within_keeps_to_a_column(service, goal, column):
    lines = sales(2, by_meal=True)
    value = lines.groupby("item")[column].first()
    rules = service.rows(build(service, upload(service, lines), goal=goal, within=column), "rules")
    assert all(value[r["antecedent"][0]] == value[r["consequent"][0]] for r in rules)
    assert len(Counter(rule["antecedent"][0] for rule in rules)) == 18


def test_a_weight_is_as_many_baskets(service):
    baskets = {("gin", "ice"): 40, ("rum", "ice"): 30, ("gin", "rum"): 2, ("bread", "jam"): 90}
    lines = [(n, item, times) for n, (b, times) in enumerate(baskets.items()) for item in b]
    weighted = upload(
        service, pd.DataFrame(lines, columns=["order", "item", "n"]), weight_column="n"
    )
    one, other = (
        service.rows(build(service, source, goal="substitutes"), "rules")
        for source in (weighted, list(Counter(baskets).elements()))
    )
    assert [] != one == other


def test_substitutes_are_not_evaluated_and_avoiding_pairs_are_not_recommended(service):
    baskets = [["tea", "jam"]] * 60 + [["coffee", "cake"]] * 60
    avoiding = service.mine(baskets, top_rules=5, direction="negative")
    response = ask(service, avoiding, baskets=[["tea"]])
    assert response.status_code == 422
    assert "goal=substitutes" in response.json()["detail"]
    for job in (avoiding, build(service, baskets, goal="substitutes")):
        path = f"/v1/jobs/{job['id']}/evaluations"
        assert service.client.post(path, json={"hold_out": 0.2}).status_code == 422
