import errno
import io
import json
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from basketry.errors import StorageFullError
from basketry.results import sorting
from tests.results.in_memory import all_rows, mine, paged_rows
from tests.results.readers import problem, read_pages

NUMBERS = ["count", "consequent_count", "support", "confidence", "lift", "leverage", "conviction"]
LENGTHS = ["length", "antecedent_length", "consequent_length"]


def items(rule, side=""):
    return rule[side] if side else rule["antecedent"] + rule["consequent"]


def value(rule, name):
    if name in LENGTHS:
        return len(items(rule, name.removesuffix("length").rstrip("_")))
    return math.inf if rule[name] is None else rule[name]


def at_most_per_item(rows, most, items_of=items):
    kept, uses = [], Counter()
    for row in rows:
        if all(uses[item] < most for item in items_of(row)):
            kept.append(row)
            uses.update(items_of(row))
    return kept


@pytest.mark.parametrize("seed", range(30))
def test_filters_and_sorting_match_plain_python(small_rules, seed):
    rng = random.Random(seed)
    expected = all_rows(small_rules, measures="all")
    # Bounds that one rule meets exactly.
    model, query = rng.choice(expected), {"measures": "all"}
    for name in rng.sample(NUMBERS + LENGTHS, rng.randint(0, 2)):
        bound = query[f"min_{name}"] = min(value(model, name), 1000)
        expected = [rule for rule in expected if value(rule, name) >= bound]
    for name in rng.sample([*NUMBERS[:-1], *LENGTHS, "p_value"], rng.randint(0, 2)):
        bound = query[f"max_{name}"] = value(model, name)
        expected = [rule for rule in expected if value(rule, name) <= bound]
    for side in rng.sample(["", "antecedent", "consequent"], rng.randint(0, 1)):
        wanted = query[f"{side}_contains".lstrip("_")] = items(model, side)[-2:]
        expected = [rule for rule in expected if set(wanted) <= set(items(rule, side))]
    others = sorted(set("abcdefg").difference(items(model)))
    unwanted = query["excludes"] = rng.sample(others, min(len(others), rng.randint(0, 2)))
    expected = [rule for rule in expected if set(unwanted).isdisjoint(items(rule))]
    keys = [rng.choice(["", "-"]) + name for name in rng.sample(NUMBERS + LENGTHS, seed % 3)]
    for key in reversed(keys):
        expected.sort(key=lambda rule: value(rule, key.lstrip("-")), reverse=key[0] == "-")

    assert model in expected
    if seed % 2:
        query["max_per_item"] = rng.randint(1, 6)
        expected = at_most_per_item(expected, query["max_per_item"])
    assert all_rows(small_rules, **query, sort=keys) == expected
    limit = len(expected) // rng.randint(1, 5) + rng.randint(0, 1) or 1
    assert paged_rows(small_rules, **query, sort=keys, limit=limit) == expected


def test_itemsets_are_filtered_and_sorted(service, small_job):
    everything = service.rows(small_job)
    kept = [row for row in everything if "b" in row["items"] and 2 <= len(row["items"]) <= 3]
    expected = sorted(kept, key=lambda row: (-len(row["items"]), row["count"]))
    query = {"contains": "b", "min_length": 2, "max_length": 3, "sort": "-length,count"}
    assert len(expected) > 10
    assert read_pages(service, small_job, "itemsets", **query, limit=4) == expected
    assert service.rows(small_job, **query, max_per_item=5) == at_most_per_item(
        expected, 5, lambda row: row["items"]
    )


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


@pytest.mark.parametrize(
    ("sort", "most"), [("", 9000), ("-lift,length", 9000), ("-lift", 600), ("length", 50)]
)
def test_max_per_item_counts_across_chunks(large_rules, sort, most):
    query = {"max_consequent_length": 1, "sort": sort}
    expected = at_most_per_item(all_rows(large_rules, **query), most)
    assert most < len(expected) < 24_000
    pages = paged_rows(large_rules, **query, max_per_item=most, limit=10_000)
    assert pages == expected


def test_a_sample_is_spread_evenly_over_the_filtered_rows(service, large_job):
    query = {"max_consequent_length": 1, "contains": "a"}
    rows = service.rows(large_job, "rules", **query)
    expected = [rows[step * len(rows) // 50] for step in range(50)]
    query |= {"sample": True, "limit": 50}
    page = json.loads(service.download(large_job, "rules", **query))
    assert page == {"results": expected, "total": len(rows), "next_cursor": None}
    page = json.loads(service.download(large_job, "rules", **query, sort="-lift"))
    assert page["results"] == sorted(expected, key=lambda rule: -rule["lift"])
    for few in (1, 10**6):
        query = {"max_length": 2, "min_count": few}
        assert read_pages(service, large_job, "rules", **query, sample=True, limit=500) == (
            service.rows(large_job, "rules", **query)
        )


def test_every_least_has_its_greatest(client):
    for table in ("itemsets", "rules"):
        route = client.get("/openapi.json").json()["paths"][f"/v1/jobs/{{job_id}}/{table}"]["get"]
        names = {parameter["name"] for parameter in route["parameters"]} - {"max_per_item"}
        least, greatest = ({n[4:] for n in names if n.startswith(end)} for end in ("min_", "max_"))
        assert least == greatest > {"count", "value", "length"}


def test_a_share_can_be_written_as_a_percentage(service, small_job):
    rules = service.rows(small_job, "rules", min_confidence=0.75)
    assert 0 < len(rules) < small_job["result"]["rules"]
    for written in ("75%", "0,75"):
        assert service.rows(small_job, "rules", min_confidence=written) == rules


def test_bounds_hold_exactly_on_the_boundary():
    # In floating point, 0.07 * 100 > 7, and supports divided by one another miss 0.7 and 3.5.
    baskets = ["ab"] * 7 + ["a"] * 3 + ["b"] * 13 + ["c"] * 77
    table = mine(baskets, min_count=1, min_confidence=0.5).table("rules")
    bounds = {"min_support": 0.07, "min_confidence": 0.7, "min_lift": 3.5, "min_leverage": 0.05}
    assert len(all_rows(table, **bounds)) == 1
    for name, bound in bounds.items():
        assert all_rows(table, **{name: math.nextafter(bound, 9)}) == []


def test_no_rule_is_lost_from_the_download_or_the_pages(service):
    job = service.mine(["abcde"] * 2, min_count=2, min_confidence=1)
    rules = service.rules(job)
    assert len(rules) == 180
    assert read_pages(service, job, "rules") == list(rules.values())
    assert read_pages(service, job, "rules", limit=60, sort="-lift") == list(rules.values())


def test_a_rare_item_gives_no_rows_and_a_misspelt_one_the_nearest_names(service):
    job = service.mine([["green tea"], ["green tea", "saffron"]], min_count=2)
    assert read_pages(service, job, "itemsets", contains="saffron") == []
    for name, nearest in (("gren tea", "green tea"), ("safron", "saffron")):
        error = problem(service, job, "itemsets.csv", contains=name)
        assert (error["code"], error["nearest"]) == ("unknown_item", [nearest])


@pytest.mark.parametrize(
    ("name", "query", "advice"),
    [
        ("rules", {"sort": "-lfit"}, "Did you mean 'lift'?"),
        ("rules.csv", {"measures": "lift,cosin"}, "Did you mean 'cosine'?"),
        ("itemsets.jsonl", {"sort": "-lift"}, "count, support, length"),
        ("itemsets", {"min_lift": 2}, "min_lift"),
        ("rules.parquet", {"min_confidence_change": 0}, "confidence_change"),
        ("rules", {"min_confidence": 50}, "min_confidence"),
        ("rules", {"min_lift": "nan"}, "min_lift"),
        ("rules", {"limit": 0}, "limit"),
        ("rules", {"min_lift": [1, 2]}, "more than once"),
        ("rules.csv", {"cursor": "a"}, "'cursor' is not a query parameter"),
        ("rules", {"sort": "-value"}, "Rows have it if the data set was read with value_column"),
        ("rules", {"segment": "France"}, "segment_by"),
        ("itemsets", {"excludes": "teapot"}, "teapot"),
        ("itemsets", {"max_per_item": 0}, "max_per_item"),
        ("itemsets", {"sample": True, "cursor": "abc"}, "sample"),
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


@pytest.mark.parametrize("seed", range(8))
def test_buckets_give_the_order_of_a_stable_sort(seed, monkeypatch):
    monkeypatch.setattr(sorting, "BUCKET_ROWS", 3 * sorting.ROWS_PER_SAMPLE)
    rng = np.random.default_rng(seed)
    values = [-np.inf, -1, -0.0, 0.0, np.inf, *rng.random(seed**3)]
    ranks = np.vstack([rng.choice(values, (1 + seed % 3, 5000)), np.arange(5000)])
    batches = [
        (pa.record_batch({"row": part[-1]}), part) for part in np.array_split(ranks, 7, axis=1)
    ]
    ordered = pa.Table.from_batches(sorting.external_sort(batches, ranks[:, ::97]))
    assert ordered["row"].to_pylist() == np.lexsort(ranks[::-1]).tolist()


def test_a_sort_that_finds_no_room_for_its_file_says_so(monkeypatch):
    class FullDisk(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sorting, "SpooledTemporaryFile", lambda _: FullDisk())
    with pytest.raises(StorageFullError, match="without sort"):
        next(
            sorting.external_sort(
                [(pa.record_batch({"count": [1]}), np.zeros((2, 1)))], np.empty((2, 0))
            )
        )
