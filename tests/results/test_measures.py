import math

import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules
from scipy import stats

from tests.results.in_memory import all_rows, mine

A, B = frozenset("a"), frozenset("b")
IN_MLXTEND = [
    "support",
    "confidence",
    "lift",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
]


def test_measures_agree_with_mlxtend_and_scipy_on_groceries(service, shared_data):
    job = service.mine(shared_data / "real/groceries.csv", min_support=0.002, min_confidence=0.3)
    total = job["result"]["transactions"]
    supports = [(count / total, items) for items, count in service.itemsets(job).items()]
    theirs = association_rules(
        pd.DataFrame(supports, columns=["support", "itemsets"]), total, min_threshold=0.3 - 1e-9
    )
    rules = service.rules(job, measures="all")
    assert len(rules) == len(theirs) > 3000

    ours = pd.DataFrame(
        rules[sides] for sides in zip(theirs.antecedents, theirs.consequents, strict=True)
    )
    for name in IN_MLXTEND:
        assert ours[name].fillna(math.inf).tolist() == pytest.approx(theirs[name].tolist()), name
    cosine = theirs.support / (theirs["antecedent support"] * theirs["consequent support"]) ** 0.5
    assert ours.cosine.tolist() == pytest.approx(cosine.tolist())
    tail = stats.hypergeom.sf(
        ours["count"] - 1, total, ours.antecedent_count, ours.consequent_count
    )
    assert ours.p_value.tolist() == pytest.approx(tail.tolist(), rel=1e-9, abs=0)


def test_infinite_conviction_is_null_in_json_and_inf_in_csv(service):
    job = service.mine(["ab", "ab", "b", "c"], min_count=1, min_confidence=0.5)
    rules = service.rules(job, measures="conviction")
    assert rules[A, B]["conviction"] is None
    assert rules[B, A]["conviction"] == 1.5
    assert service.rules(job, min_conviction=1e300).keys() == {(A, B)}
    lines = service.download(job, "rules.csv", measures="conviction", sort="conviction").split()
    assert [line.rpartition(b",")[2] for line in lines] == [b"conviction", b"1.5", b"inf"]


def test_measures_do_not_overflow():
    table = mine(["ab"] * 50_000 + ["c"] * 50_000, min_count=2, min_confidence=1).table("rules")
    rules = all_rows(table, measures="all")
    assert [(rule["lift"], rule["leverage"], rule["cosine"]) for rule in rules] == [
        (2, 0.25, 1)
    ] * 2


def test_edge_values_where_a_side_is_in_every_transaction(service):
    job = service.mine(["ab", "b"], min_count=1, min_confidence=0)
    rules = service.rules(job, measures="all")
    names = ["lift", "leverage", "conviction", "zhangs_metric", "certainty", "p_value"]
    assert [rules[A, B][name] for name in names] == [1, 0, None, 0, 0, 1]
    assert [rules[B, A][name] for name in names] == [1, 0, 1, 0, 0, 1]
