import io
import json
import math
import random

import pandas as pd
import pytest

from tests.results.readers import problem, read_pages

NUMBERS = ["count", "consequent_count", "support", "confidence", "lift", "leverage", "conviction"]
LENGTHS = ["length", "antecedent_length", "consequent_length"]


def items(rule, side=""):
    return rule[side] if side else rule["antecedent"] + rule["consequent"]


def value(rule, name):
    if name in LENGTHS:
        return len(items(rule, name.removesuffix("length").rstrip("_")))
    return math.inf if rule[name] is None else rule[name]


@pytest.mark.parametrize("seed", range(25))
def test_filters_and_sorting_match_plain_python(service, small_job, seed):
    rng = random.Random(seed)
    expected = service.rows(small_job, "rules", measures="all")
    # Bounds that one rule meets exactly.
    model, query = rng.choice(expected), {"measures": "all"}
    for name in rng.sample(NUMBERS + LENGTHS, rng.randint(0, 2)):
        bound = query[f"min_{name}"] = min(value(model, name), 1000)
        expected = [rule for rule in expected if value(rule, name) >= bound]
    for name in rng.sample([*LENGTHS, "p_value"], rng.randint(0, 1)):
        bound = query[f"max_{name}"] = value(model, name)
        expected = [rule for rule in expected if value(rule, name) <= bound]
    for side in rng.sample(["", "antecedent", "consequent"], rng.randint(0, 1)):
        wanted = query[f"{side}_contains".lstrip("_")] = items(model, side)[-2:]
        expected = [rule for rule in expected if set(wanted) <= set(items(rule, side))]
    keys = [rng.choice(["", "-"]) + name for name in rng.sample(NUMBERS + LENGTHS, seed % 3)]
    for key in reversed(keys):
        expected.sort(key=lambda rule: value(rule, key.lstrip("-")), reverse=key[0] == "-")

    assert model in expected
    assert service.rows(small_job, "rules", **query, sort=keys) == expected
    limit = len(expected) // rng.randint(1, 5) + rng.randint(0, 1) or 1
    assert read_pages(service, small_job, "rules", **query, sort=keys, limit=limit) == expected


def test_itemsets_are_filtered_and_sorted(service, small_job):
    everything = service.rows(small_job)
    kept = [row for row in everything if "b" in row["items"] and 2 <= len(row["items"]) <= 3]
    expected = sorted(kept, key=lambda row: (-len(row["items"]), row["count"]))
    query = {"contains": "b", "min_length": 2, "max_length": 3, "sort": "-length,count"}
    assert len(expected) > 10
    assert read_pages(service, small_job, "itemsets", **query, limit=4) == expected


def test_a_large_result_is_sorted_across_chunks_with_ties_in_the_default_order(service, large_job):
    def download(**query):
        content = service.download(large_job, "rules.csv", **query)
        return pd.read_csv(io.BytesIO(content), engine="pyarrow")

    everything = download()
    assert len(everything) == 3**12 - 2 * 2**12 + 1
    expected = everything.sort_values(
        "confidence", ascending=False, kind="stable", ignore_index=True
    )
    assert download(sort="-confidence").equals(expected)


@pytest.mark.parametrize("sort", ["", "-lift", "count"])
def test_pages_cross_chunks(service, large_job, sort):
    query = {"consequent_contains": "a", "max_consequent_length": 2, "sort": sort}
    expected = service.rows(large_job, "rules", **query)
    assert len(expected) == 2**11 - 1 + 11 * (2**10 - 1)
    assert read_pages(service, large_job, "rules", **query, limit=4000) == expected


def test_bounds_hold_exactly_on_the_boundary(service):
    # In floating point, 0.07 * 100 > 7, and supports divided by one another miss 0.7 and 3.5.
    baskets = ["ab"] * 7 + ["a"] * 3 + ["b"] * 13 + ["c"] * 77
    job = service.mine(baskets, min_count=1, min_confidence=0.5)
    bounds = {"min_support": 0.07, "min_confidence": 0.7, "min_lift": 3.5, "min_leverage": 0.05}
    assert len(service.rows(job, "rules", **bounds)) == 1
    for name, bound in bounds.items():
        assert service.rows(job, "rules", **{name: math.nextafter(bound, 9)}) == []


def test_no_rule_is_lost_from_the_download_or_the_pages(service):
    job = service.mine(["abcde"] * 2, min_count=2, min_confidence=1)
    rules = service.rules(job)
    assert len(rules) == 180
    assert read_pages(service, job, "rules") == list(rules.values())
    assert read_pages(service, job, "rules", limit=60, sort="-lift") == list(rules.values())


def test_a_rare_item_gives_no_rows_and_a_misspelt_one_the_nearest_names(service):
    job = service.mine([["green tea"], ["green tea", "saffron"]], min_count=2)
    assert read_pages(service, job, "itemsets", contains="saffron") == []
    for name, nearest in (("Green Tea", "green tea"), ("safron", "saffron")):
        error = problem(service, job, "itemsets.csv", contains=name)
        assert (error["code"], error["nearest"]) == ("unknown_item", [nearest])


@pytest.mark.parametrize(
    ("name", "query", "advice"),
    [
        ("rules", {"sort": "-lfit"}, "Did you mean lift?"),
        ("rules.csv", {"measures": "lift,cosin"}, "Did you mean cosine?"),
        ("itemsets.jsonl", {"sort": "-lift"}, "count, support, length"),
        ("itemsets", {"min_lift": 2}, "min_lift"),
        ("rules.parquet", {"min_confidence_change": 0}, "confidence_change"),
        ("rules", {"min_confidence": 50}, "min_confidence"),
        ("rules", {"min_lift": "nan"}, "min_lift"),
        ("rules", {"limit": 0}, "limit"),
        ("rules", {"cursor": "é?"}, "next_cursor"),
    ],
)
def test_a_bad_query_is_refused_with_advice(service, small_job, name, query, advice):
    assert advice in problem(service, small_job, name, **query)["detail"]


def test_a_cursor_belongs_to_its_query(service, small_job, large_job):
    cursor = json.loads(service.download(small_job, "rules", sort="-lift"))["next_cursor"]
    assert service.download(
        small_job, "rules", sort="-lift", cursor=cursor, measures="all", limit=1
    )
    for job, query in (
        (small_job, {"sort": "lift"}),
        (small_job, {"sort": "-lift", "min_count": 4}),
        (large_job, {"sort": "-lift"}),
    ):
        assert problem(service, job, "rules", **query, cursor=cursor)["code"] == "invalid_cursor"
