import io
from math import ceil, comb

import pyarrow.parquet as pq
import pytest
from scipy import stats

from tests.datasets.common import LONG, SALES, ready
from tests.results.comparing import ask_to_compare, compared
from tests.results.conftest import random_baskets
from tests.results.readers import DOWNLOADS, assert_download_holds, read_pages

BEFORE = random_baskets(3, 80, "abcde")
AFTER = random_baskets(4, 50, "abcdx")  # No e, so some confidences are undefined.


@pytest.fixture(scope="module")
def comparison(service):
    job = service.mine(BEFORE, min_count=3, min_confidence=0.3)
    return compared(service, job, dataset_id=service.upload(AFTER)["id"], p_adjust="bonferroni")


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def family_size(items):
    """What a fall is corrected for, as docs/comparisons.md defines it."""
    length, both = len(items), BEFORE + AFTER
    sets_per_basket = sum(comb(len(set(basket)), length) for basket in AFTER) / len(AFTER)
    return 2 ** (length - 1) * (2**length - 2) * sets_per_basket * len(both) / count(both, items)


def test_each_rule_has_both_sides_and_a_corrected_test(service, comparison):
    rules = service.rows(comparison, "rules", measures="leverage")
    tested = [rule for rule in rules if count(AFTER, rule["antecedent"])]
    assert 0 < len(tested) < len(rules)
    for rule in tested:
        table = []
        for prefix, baskets in (("", BEFORE), ("other_", AFTER)):
            left, right = count(baskets, rule["antecedent"]), count(baskets, rule["consequent"])
            both, total = count(baskets, rule["antecedent"] + rule["consequent"]), len(baskets)
            assert rule[f"{prefix}support"] == both / total
            assert rule[f"{prefix}confidence"] == both / left
            assert rule[f"{prefix}leverage"] == (both * total - left * right) / total**2
            table.append([both, left - both])
        p_value = stats.fisher_exact(table).pvalue
        change = rule["other_confidence"] - rule["confidence"]
        assert rule["confidence_change"] == pytest.approx(change)
        assert rule["change_p_value"] == pytest.approx(p_value)
        factor = len(tested)
        if change < 0:
            (hits, misses), (other_hits, other_misses) = table
            needed = max(3, ceil(0.3 * (hits + misses)))
            total = hits + misses + other_hits + other_misses
            passing = stats.hypergeom.sf(needed - 1, total, hits + other_hits, hits + misses)
            family = family_size(rule["antecedent"] + rule["consequent"])
            factor = max(factor, 2 * min(family, factor / passing))
        assert rule["adjusted_change_p_value"] == pytest.approx(min(p_value * factor, 1))


@pytest.mark.parametrize("sort", ["confidence_change", "-confidence_change"])
def test_an_undefined_value_sorts_last_and_passes_no_bound(service, comparison, sort):
    rules = read_pages(service, comparison, "rules", sort=sort, limit=5)
    defined = service.rows(comparison, "rules", sort=sort, min_other_confidence=0)
    changes = [rule["confidence_change"] for rule in defined]
    assert changes == sorted(changes, reverse=sort[0] == "-")
    assert rules[: len(defined)] == defined
    undefined = {(r["other_confidence"], r["change_p_value"]) for r in rules[len(defined) :]}
    assert undefined == {(None, None)}


@pytest.mark.parametrize("name", DOWNLOADS[5:])
def test_a_comparison_has_every_download(service, comparison, name):
    expected = service.rows(comparison, "rules", measures="all")
    assert_download_holds(service, comparison, name, expected, measures="all")


def test_missing_items_are_counted_and_marked(service, comparison):
    assert comparison["result"]["missing_items"] == 1
    assert "lacks 1 of the rules' 5 items: 'e'" in comparison["result"]["hints"][0]
    for rule in service.rows(comparison, "rules"):
        assert rule["other_lacks_item"] == ("e" in rule["antecedent"] + rule["consequent"])


def test_a_side_that_shares_no_item_fails(service, small_job):
    other = service.upload([["tea", "jam"], ["tea"]])
    detail = compared(service, small_job, "failed", dataset_id=other["id"])["error"]["detail"]
    assert "shares no item" in detail
    assert "'tea', 'jam'" in detail


@pytest.mark.parametrize(("names", "counts"), [("folded", [1, 1, 2]), ("exact", [0, 0, 0])])
def test_names_match_as_the_other_side_was_read(service, names, counts):
    baskets = [["Tea", "jam"], ["tea ", "jam"], ["Tea", "tea"]]
    job = service.mine(baskets, names="exact", min_count=1, min_confidence=0)
    other = service.upload([["TEA", "jam"], ["TEA"], ["jam"]], names=names)
    rules = service.rules(compared(service, job, dataset_id=other["id"]))
    sides = [("Tea", "jam"), ("tea", "jam"), ("Tea", "tea")]
    assert [rules[frozenset([a]), frozenset([b])]["other_count"] for a, b in sides] == counts


def test_some_rules_can_be_recounted_alone(service, small_job):
    other = {"dataset_id": service.upload(AFTER)["id"], "p_adjust": "none"}
    every = compared(service, small_job, **other)
    some = service.rows(
        compared(service, small_job, contains=["A", "b"], max_length=3, **other), "rules"
    )
    assert [] != some == service.rows(every, "rules", contains=["a", "b"], max_length=3)

    none = compared(service, small_job, max_length=1, **other)["result"]
    assert (none["rules"], len(none["hints"])) == (0, 1)
    unknown = compared(service, small_job, "failed", contains=["z"], **other)
    assert unknown["error"]["code"] == "unknown_item"


def test_findings_and_a_recommender_s_rules_keep_their_own_columns(service):
    findings = service.mine(["ab"] * 30 + ["c"] * 30)
    path = f"/v1/datasets/{findings['dataset_id']}/recommender?wait=60"
    other = service.upload(["ab", "ab", "b", "a"])
    for job, column in ((findings, "excess"), (service.client.post(path).json(), "weight")):
        comparison = compared(service, job, dataset_id=other["id"])
        rules, rows = service.rows(job, "rules"), service.rows(comparison, "rules")
        assert [row[column] for row in rows] == [rule[column] for rule in rules]
        assert {row["other_confidence"] for row in rows} == {2 / 3}
        for reported in (job, comparison):
            assert b'<table id="rules"' in service.download(reported, "report")


def test_many_rules_keep_their_order_and_counts(service, large_job):
    comparison = compared(service, large_job, dataset_id=large_job["dataset_id"])
    own = pq.read_table(io.BytesIO(service.download(large_job, "rules.parquet")))
    both = pq.read_table(io.BytesIO(service.download(comparison, "rules.parquet")))
    assert both.select(own.column_names).equals(own)
    for name in ("count", "antecedent_count", "consequent_count"):
        assert both[f"other_{name}"].equals(own[name])
    assert both["change_p_value"].null_count == len(own)
    assert "none is left to test" in comparison["result"]["hints"][0]


def test_a_request_says_what_to_compare_with(service):
    dataset = ready(service, SALES, **LONG)
    job = service.mine(dataset, min_count=1, min_confidence=0)
    assert "segment_by" in ask_to_compare(service, job).json()["detail"]
    for segment_by, cause in (
        ("shops", "shop"),
        ("shop:month", "date"),
        ("day:fortnight", "weekday"),
    ):
        assert cause in compared(service, job, "failed", segment_by=segment_by)["error"]["detail"]

    narrow = service.mine(dataset, where="shop=York", min_count=1, min_confidence=0)
    whole = compared(service, narrow)["result"]
    assert whole["other_transactions"] == 3
    assert any("shop=York" in hint for hint in whole["hints"])


def test_too_many_segments_or_rows_are_refused(service):
    def orders(count, items):
        lines = (f"{n},{item}\n" for n in range(count) for item in (items if n == 0 else "a"))
        return ready(service, "order,code\n" + "".join(lines), **LONG)

    job = service.mine(orders(10_001, "ab"), min_count=1, min_confidence=0)
    error = compared(service, job, "failed", segment_by="order")["error"]
    assert (error["code"], error["limit"]) == ("limit_exceeded", "segments")
    assert "segment_by=order makes 10,001 segments" in error["detail"]

    job = service.mine(orders(5000, "abcdefgh"), min_count=1, min_confidence=0)
    error = compared(service, job, "failed", segment_by="order")["error"]
    assert error["limit"] == "BASKETRY_MAX_RULES"
    assert "6,050 rules in 5,000 segments" in error["detail"]
