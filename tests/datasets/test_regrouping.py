"""`basket_by` and a repeated `level`, against pandas and with every kind of job."""

import numpy as np
import pandas as pd
import pytest

from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.jobs.in_memory import run_job
from basketry.jobs.kinds import kinds
from basketry.results.items import ItemPageQuery
from tests.datasets.in_memory import item_page, ready, transaction_rows
from tests.results.in_memory import RUN, all_rows

JOINT = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
READ = {
    "transaction_column": "receipt",
    "item_column": "product",
    "value_column": "paid",
    "customer_column": "who",
    "date_column": "when",
}


def shop(seed, receipts=300):
    """The type `t0` is in two aisles, and one product has no type."""
    random = np.random.default_rng(seed)
    receipt = np.repeat(np.arange(receipts), random.integers(1, 6, receipts))
    product = random.integers(0, 30, len(receipt))
    hours = pd.to_timedelta(random.integers(0, 24 * 90, receipts), "h")
    who = random.choice(["", *(f"c{number}" for number in range(40))], receipts)
    return pd.DataFrame(
        {
            "receipt": receipt.astype(str),
            "product": [f"p{number}" for number in product],
            "type": [{28: "t0", 29: ""}.get(number, f"t{number // 3}") for number in product],
            "aisle": [f"a{number // 9}" for number in product],
            "who": who[receipt],
            "store": random.choice(["north", "south"], receipts)[receipt],
            "when": (pd.Timestamp("2024-01-01") + hours)[receipt].astype(str),
            "paid": random.integers(1, 900, len(receipt)) / 100,
        }
    )


def read(frame):
    return ready(frame.to_csv(index=False), **READ)


def job(kind, dataset=None, source=None, **parameters):
    return run_job(kind, kinds()[kind].parameters(**parameters), RUN, dataset, source)


def items(dataset, **fields):
    query = ItemPageQuery(**fields)
    return item_page(SelectedLines(dataset.built.lines, query), query)["results"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("level", [[], ["aisle", "type"], ["store", "type"]])
@pytest.mark.parametrize(
    "basket_by", [[], ["who"], ["who", "when:month"], ["receipt", "aisle"], ["type"]]
)
def test_transactions_are_those_of_pandas(seed, level, basket_by):
    frame = shop(seed)
    rows = transaction_rows(
        read(frame), where=["paid>1"], basket_by=basket_by, level=level, max_basket_size=15
    )
    keys, parts = basket_by or ["receipt"], level or ["product"]
    frame["when:month"] = frame["when"].str[:7]
    frame = frame[(frame.paid > 1) & (frame[keys + parts] != "").all(axis=1)]
    frame = frame.assign(item=frame[parts].agg(JOINT.join, axis=1))
    expected = {
        " | ".join(key): (sorted(set(lines.item)), pytest.approx(lines.paid.sum()))
        for key, lines in frame.groupby(keys)
        if lines.item.nunique() <= 15
    }
    assert len(rows) == len(expected)
    assert {row["id"]: (row["items"], row["value"]) for row in rows} == expected


def test_a_level_that_merges_names_has_a_hint():
    dataset = read(shop(0))

    def hints(**parameters):
        found = job("mining", dataset, top_k=5, **parameters).description.result.hints
        return [hint for hint in found if hint.code == "level_merges_names"]

    [hint] = hints(level="type")
    assert hint.values == {"parent": "aisle", "names": 1, "examples": ["t0"]}
    assert not hints(**hint.change)
    assert not hints(level="type", where=["aisle!=a3"])
    assert not hints(level="aisle")
    assert kinds()["mining"].parameters(level=["type"]).level == "type"


def test_spellings_are_one_customer_and_unknown_ones_are_left_out():
    text = "receipt,product,who\n1,a,Ann\n2,b,ANN\n3,c,Ann\n4,a,NA\n5,b,\n6,a,Bob\n"
    dataset = ready(
        text, transaction_column="receipt", item_column="product", customer_column="who"
    )
    rows = transaction_rows(dataset, basket_by=["who"])
    assert [(row["id"], row["items"]) for row in rows] == [("Ann", ["a", "b", "c"]), ("Bob", ["a"])]
    assert transaction_rows(dataset, basket_by=["who"], where=["product=z"]) == []
    with pytest.raises(InvalidParameterError, match="No item is left"):
        job("mining", dataset, basket_by=["who"], where=["product=z"])


def test_a_value_is_known_only_where_the_lines_agree():
    dataset = read(shop(1))
    for refused in (
        lambda: transaction_rows(dataset, basket_by=["who"], columns=["store"]),
        lambda: items(dataset, basket_by=["who"], measures=["repeat_days"]),
        lambda: items(dataset, basket_by=["store"], measures=["customers"]),
        lambda: job("sequences", dataset, basket_by=["who"]),
        lambda: job("recommender", dataset, basket_by=["when:day"], personal=True),
        lambda: job("mining", dataset, basket_by=["who"], given=["when:month"]),
    ):
        with pytest.raises(InvalidParameterError, match="basket_by joins lines that differ"):
            refused()
    assert "repeat_days" not in items(dataset, basket_by=["who"], measures=["all"])[0]
    job("mining", dataset, basket_by=["who", "when:month"], given=["when:quarter"])
    job("recommender", dataset, basket_by=["who"], personal=True)
    daily, plain = (
        all_rows(job("sequences", dataset, min_count=2, basket_by=by).table("sequences"))
        for by in (["who", "when:day"], [])
    )
    assert daily
    assert daily == plain


def test_weighted_transactions_are_not_joined():
    text = "receipt,product,who,n\n1,a,x,2\n2,b,x,3\n"
    dataset = ready(text, transaction_column="receipt", item_column="product", weight_column="n")
    with pytest.raises(InvalidParameterError, match="weighted"):
        transaction_rows(dataset, basket_by=["who"])


def test_no_basket_that_made_the_rules_tests_them():
    frame = shop(2)
    dataset, known = read(frame), frame[frame.who != ""]
    source = job("recommender", dataset, basket_by=["who"], where=["when<2024-01-10"])
    early = set(known.who[known.when < "2024-01-10"])
    for other in (None, read(frame[::-1])):
        result = job("evaluation", other, source, keep_where=False).description.result
        assert result.left_out == len(early)
        assert result.baskets + result.too_small == known.who.nunique() - len(early)

    whole = job("recommender", dataset, basket_by=["who"])
    result = job("evaluation", source=whole, hold_out=0.25).description.result
    assert result.learnt_from + result.baskets + result.too_small == known.who.nunique()
    with pytest.raises(InvalidParameterError, match="basket_by must be that of the job"):
        job("evaluation", source=whole, hold_out=0.25, basket_by=["store"])


def test_a_comparison_is_that_of_a_file_with_those_transactions():
    frame = shop(3).query("who != ''")
    joined = frame.assign(receipt=frame.who + frame.store)
    asked = {"min_count": 8, "min_confidence": 0, "max_length": 2}
    regrouped = job("mining", read(frame), basket_by=["who", "store"], **asked)
    plain = job(
        "mining", ready(joined.to_csv(index=False), **READ | {"date_column": None}), **asked
    )
    for other in ({"where": ["store=north"]}, {"segment_by": "store"}):
        found, expected = (
            pd.DataFrame(all_rows(job("comparison", source=each, **other).table("comparison")))
            for each in (regrouped, plain)
        )
        assert found.change_p_value.notna().any()
        pd.testing.assert_frame_equal(found, expected)


def test_baskets_that_cannot_be_paired_are_not_tested():
    asked = {"min_count": 3, "min_confidence": 0, "max_length": 2}
    source = job("mining", read(shop(4)), basket_by=["who", "aisle"], **asked)
    compared = job("comparison", source=source, where=["store=north"])
    assert "change_not_testable" in [hint.code for hint in compared.description.result.hints]
    assert {row["change_p_value"] for row in all_rows(compared.table("comparison"))} == {None}
