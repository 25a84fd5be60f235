"""Rules for a colleague: the filter `only`, and a workbook in plain words."""

import io
import json
import random

import openpyxl
import pytest

from basketry.results.paging import page_json
from basketry.results.query import RulePageQuery
from basketry.results.view import View
from tests.datasets.common import LONG, SALES, ready
from tests.results.conftest import random_baskets
from tests.results.in_memory import all_rows, mine


def sides(rule):
    return json.dumps([rule["antecedent"], rule["consequent"]])


@pytest.mark.parametrize("seed", range(3))
def test_only_the_named_rules_are_kept(small_rules, seed):
    rules = all_rows(small_rules, sort="-lift")
    chosen = random.Random(seed).sample(rules, 8)
    # Neither the order of a side, nor its case, nor a repeat matters.
    named = [sides(r | {"antecedent": r["antecedent"][::-1] * 2}).upper() for r in chosen]
    kept = all_rows(small_rules, sort="-lift", only=named)
    assert kept == [rule for rule in rules if rule in chosen]


def test_a_rule_s_id_names_it_in_any_job(small_rules):
    query = RulePageQuery(sort=["-lift"], limit=10_000, show_ids=True)
    page = json.loads(page_json(View(small_rules, query), query))
    rules = dict(zip(page["ids"], page["results"], strict=True))
    assert len(rules) == page["total"]
    # The same baskets with one more item, which gives every item another code.
    other = mine([["0"], *random_baskets(1)], min_count=1, min_confidence=0.3).table("rules")
    chosen = page["ids"][:200:20]
    kept = all_rows(other, only=[*chosen[1:], sides(rules[chosen[0]]), "0" * 16])
    assert sorted(map(sides, kept)) == sorted(sides(rules[each]) for each in chosen)


def test_a_rule_that_the_job_lacks_is_passed_over():
    table = mine(["ab", "ab", "c"], min_count=2, min_confidence=1).table("rules")
    named = ['[["c"],["a"]]', '[["a","b"],[]]', '[["b"],["a"]]']
    assert list(map(sides, all_rows(table, only=named))) == ['[["b"], ["a"]]']


@pytest.mark.parametrize(
    ("only", "code"),
    [
        ("a", "invalid_parameter"),
        ('[["a"]]', "invalid_parameter"),
        ('[["a"],["?"]]', "unknown_item"),
    ],
)
def test_what_is_no_rule_is_refused(service, small_job, only, code):
    response = service.client.get(small_job["links"]["rules"], params={"only": only})
    assert (response.status_code, response.json()["code"]) == (422, code)


def test_a_readable_workbook_leads_with_labels_under_plain_headings(service):
    dataset = ready(service, SALES, label_column="name", **LONG)
    job = service.mine(dataset, min_count=1, min_confidence=1)

    def sheet(rows):
        content = service.download(job, f"{rows}.xlsx", readable=True, contains="C3", min_length=2)
        return list(openpyxl.load_workbook(io.BytesIO(content)).active.values)

    assert sheet("itemsets") == [
        ("Items", "Baskets", "Share of baskets", "Items: codes"),
        ("Tea + Crème", 1, pytest.approx(1 / 3), "A1 + C3"),
    ]
    headings, rule = sheet("rules")
    assert headings[:3] == ("Baskets with these", "Also have these", "Baskets")
    assert (rule[:3], rule[-2:]) == (("Crème", "Tea", 1), ("C3", "A1"))
    assert service.client.get(job["links"]["rules"] + ".jsonl?readable=true").status_code == 422
