import pytest
from scipy import stats

from tests.results.conftest import random_baskets
from tests.results.readers import DOWNLOADS, assert_download_holds, problem, read_pages

BEFORE = random_baskets(3, 80, "abcde")
AFTER = random_baskets(4, 50, "abcdx")  # No e, so some confidences are undefined.


@pytest.fixture(scope="module")
def comparison(service):
    job = service.mine(BEFORE, min_count=3, min_confidence=0.3)
    request = {"dataset_id": service.upload(AFTER)["id"], "p_adjust": "bonferroni"}
    return service.wait(
        service.client.post(f"/v1/jobs/{job['id']}/comparisons", json=request).json()
    )


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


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
        assert rule["adjusted_change_p_value"] == pytest.approx(min(p_value * len(tested), 1))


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


def test_a_comparison_has_no_report(service, comparison):
    assert "mining job" in problem(service, comparison, "report", status=409)["detail"]
