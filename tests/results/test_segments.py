"""Comparisons within a data set and its descendants, with and without segments, against pandas."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from harness.retail import RETAIL_OPTIONS, RETAIL_RULES
from tests.datasets.common import ready
from tests.results.comparing import compared

OPTIONS = {"transaction_column": "order", "item_column": "code", "price_column": "price"}
FILTERS = {
    "shop=Bath": lambda lines: lines.shop == "Bath",
    "shop!=Bath": lambda lines: lines.shop != "Bath",
    "day<2024-04-01": lambda lines: lines.day < "2024-04-01",
    "day>=2024-03-01": lambda lines: lines.day >= "2024-03-01",
    # These leave a transaction only some of its lines.
    "qty>1": lambda lines: lines.qty > 1,
    "till!=2": lambda lines: lines.till != 2,
}
SEGMENTS = {
    "shop": lambda lines: lines.shop,
    "day:week": lambda lines: pd.to_datetime(lines.day).dt.to_period("W").dt.start_time.astype(str),
    "day:month": lambda lines: lines.day.str[:7],
}


def random_sales(rng):
    orders = pd.DataFrame({"order": range(rng.choice([40, 130, 600]))})
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 150, len(orders)), "D")
    orders["day"] = days.strftime("%Y-%m-%d")
    orders["shop"] = rng.choice(["Bath", "York", "Ely"], len(orders), p=[0.6, 0.36, 0.04])
    lines = orders.loc[orders.index.repeat(rng.integers(1, 8, len(orders)))].reset_index(drop=True)
    lines["code"] = rng.choice(list("abcdef"), len(lines), p=[0.3, 0.25, 0.2, 0.1, 0.1, 0.05])
    lines["aisle"] = lines.code.map(dict(zip("abcdef", "xxyzwy", strict=True)))
    for name, end in (("till", 4), ("qty", 5), ("cents", 3000)):
        lines[name] = rng.integers(1, end, len(lines))
    return lines.assign(price=lines.cents / 100)


def selected(lines, where, level, most):
    """The lines, and a table of transactions by items that has their money in cents."""
    for condition in where:
        lines = lines[FILTERS[condition](lines)]
    lines = lines[lines.groupby("order")[level].transform("nunique") <= most]
    money = (lines.qty * lines.cents).groupby([lines.order, lines[level]]).sum()
    return lines, money.unstack().reindex(columns=list("abcdefwxyz"))


def column_of(condition):
    return re.match("[a-z]+", condition)[0]


def holding(baskets, items):
    return baskets[items][baskets[items].notna().all(axis=1)]


@cache
def change_p_value(*cells):
    hits, trials, other_hits, other_trials = cells
    table = [[hits, trials - hits], [other_hits, other_trials - other_hits]]
    return stats.fisher_exact(table).pvalue if trials and other_trials else None


def expected_row(rule, own, other):
    left, right = rule["antecedent"], rule["consequent"]
    both, outside = holding(other, left + right), own.drop(other.index, errors="ignore")
    tested = (len(holding(side, s)) for side in (outside, other) for s in (left + right, left))
    return {
        "other_count": len(both),
        "other_antecedent_count": len(holding(other, left)),
        "other_consequent_count": len(holding(other, right)),
        "other_support": len(both) / len(other),
        "other_value": both.to_numpy().sum() / 100,
        "other_consequent_value": both[right].to_numpy().sum() / 100,
        "other_lacks_item": bool(other[left + right].isna().all().any()),
        "change_p_value": pytest.approx(change_p_value(*tested)),
    }


@pytest.mark.parametrize("seed", range(16))
def test_every_row_is_as_pandas_and_scipy_have_it(service, seed):
    rng = np.random.default_rng(seed)
    sales = random_sales(rng)
    own_where, where = (rng.choice(list(FILTERS), rng.integers(2)).tolist() for _ in range(2))
    level, most = rng.choice(["code", "code", "aisle"]), rng.choice([3, 9])
    segment_by = [*SEGMENTS, None][seed % 4]
    # Half are mined before the later orders are added, of which half are compared backwards.
    early = sales[sales.order < sales.order.max() * 0.7] if seed >= 8 else sales
    datasets = [(ready(service, early.to_csv(index=False), **OPTIONS), early)] * 2
    request = {"where": where or ([] if segment_by or seed >= 8 else ["day>=2024-03-01"])}
    if seed >= 8:
        later = sales.drop(early.index).to_csv(index=False)
        datasets[seed < 12] = ready(service, later, base=datasets[0][0]), sales
        request["dataset_id"] = datasets[1][0]["id"]
    selection = {"where": own_where, "max_basket_size": most}
    selection |= {"level": level} if level != "code" else {}
    job = service.mine(datasets[0][0], min_count=2, min_confidence=0.3, max_length=3, **selection)
    rules = service.rows(job, "rules")
    comparison = compared(service, job, segment_by=segment_by, p_adjust="fdr", **request)

    _, own = selected(datasets[0][1], own_where, level, most)
    other_where = own_where
    if any(request.values()):
        replaced = {"day", *(column_of(text) for text in request["where"])} - {"qty", "till"}
        kept = [text for text in own_where if column_of(text) not in replaced]
        other_where = list(dict.fromkeys(kept + request["where"]))
    assert comparison["result"]["other_where"] == other_where
    lines, other = selected(datasets[1][1], other_where, level, most)
    parts = {None: other}
    if segment_by:
        parts = dict(list(other.groupby(SEGMENTS[segment_by](lines).groupby(lines.order).first())))
    rows = service.rows(comparison, "rules")
    assert len(rows) == len(rules) * len(parts) > 0
    for number in rng.permutation(len(rows))[:25]:
        row, rule = rows[number], rules[number // len(parts)]
        segment, part = list(parts.items())[number % len(parts)]
        expected = rule | expected_row(rule, own, part)
        if segment_by:
            expected |= {"segment": segment, "other_transactions": len(part)}
        assert {name: row[name] for name in expected} == expected

    tested = [row for row in rows if row["change_p_value"] is not None]
    adjusted = stats.false_discovery_control([row["change_p_value"] for row in tested])
    found = np.array([row["adjusted_change_p_value"] for row in tested])
    # Luck is allowed for only on baskets that did not make the rules.
    if other.index.isin(own.index).all():
        assert found == pytest.approx(adjusted)
    assert (found >= adjusted - 1e-9).all()
    result = comparison["result"]
    assert result["other_transactions"] == len(other)
    assert result["shared_transactions"] == len(own.index.intersection(other.index))


def test_online_retail_by_money_and_by_country(service, shared_data):
    dataset = ready(service, shared_data / "real" / "OnlineRetail_full.csv.gz", **RETAIL_OPTIONS)
    job = service.mine(dataset, **RETAIL_RULES)
    first, second, *_ = service.rows(job, "rules", sort="-value")
    assert (first["antecedent"], first["consequent"]) == (["22386"], ["85099B"])
    assert (first["count"], first["value"], first["consequent_value"]) == (825, 65095.62, 36034.66)
    assert (second["antecedent"], second["consequent"]) == (["22910"], ["22086"])
    assert second["value"] == 59998.23

    comparison = compared(service, job, segment_by="Country")
    assert comparison["result"]["segments"] == 38
    rule = {"antecedent_contains": "22386", "consequent_contains": "85099B", "max_length": 2}
    columns = "other_transactions", "other_antecedent_count", "other_count", "change_p_value"
    for segment, expected in (
        ("United Kingdom", [17901, 1159, 785, 1.0]),
        ("France", [382, 15, 6, 0.02694]),
        ("Germany", [443, 16, 15, 0.02839]),
    ):
        (row,) = service.rows(comparison, "rules", segment=segment, **rule)
        assert [row[name] for name in columns] == pytest.approx(expected, abs=1e-5)
        assert (row["antecedent_labels"], row["value"]) == (["JUMBO BAG PINK POLKADOT"], 65095.62)
